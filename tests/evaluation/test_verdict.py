import pytest

from workup.cascade.base import fitted_policy
from workup.evaluation.metrics import Estimate
from workup.evaluation.verdict import _about_the_certificate, _about_the_panel
from workup.policy.certificate import Certificate, Claim


@pytest.mark.parametrize(
    ("lead", "as_good", "claim"),
    [
        ((-30, -50, -10), False, "policy beats"),
        ((-30, -70, 10), True, "as far as these cases can tell"),
        ((30, 10, 50), True, "here better"),
    ],
)
def test_a_claim_needs_its_interval(model, lead, as_good, claim):
    own = dict.fromkeys(["spend", "tests", "misses", "referrals"], Estimate(0, 0, 0))
    panel = {"per_1000": own, "difference": {"per_1000": {"total": Estimate(*lead)}}}
    verdict, sentence = _about_the_panel(fitted_policy(model), panel, skill=True)
    assert (verdict, claim in sentence) == (as_good, True)


@pytest.mark.parametrize(
    ("accuracy", "state"),
    [
        ((0.95, 0.92, 0.97), "holds here"),
        ((0.92, 0.88, 0.95), "neither"),
        ((0.8, 0.7, 0.88), "not hold"),
    ],
)
def test_a_ceiling_is_checked_at_another_site(accuracy, state):
    certificate = Certificate(0.95, (Claim("error", None, 0.1, 2, 99),), 99, None)
    found = {
        "method": {"design": "new_cases"},
        "policy": {"accuracy_diagnosed": Estimate(*accuracy)},
    }
    (sentence,) = _about_the_certificate(certificate, None, found)
    assert state in sentence
