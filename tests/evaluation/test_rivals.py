from dataclasses import dataclass, replace

import numpy as np
import pytest
from samples import clinic, clinic_menu

from workup import Cascade, validate, write_report
from workup.cascade.base import fitted_policy
from workup.evaluation import validation
from workup.evaluation.fixed_panel.models import SimpleRules
from workup.evaluation.fixed_panel.rival import FixedPanels
from workup.evaluation.rivals import RIVALS, Rival
from workup.evaluation.strategies import Replayed, Training
from workup.policy.trail import Outcomes

pytestmark = pytest.mark.filterwarnings("ignore::workup.Notice")


@pytest.fixture(scope="module")
def model():
    quick = {"belief": "gaussian", "planner": "greedy", "random_state": 0}
    return Cascade(clinic_menu(), error_cost=200, **quick).fit(*clinic(120))


@pytest.mark.parametrize("kind", [Replayed, *RIVALS])
def test_a_strategy_reads_neither_the_labels_nor_the_other_cases(model, kind):
    fitted = fitted_policy(model)
    past, new = (fitted.goal.task.cases(*clinic(120, seed)) for seed in (0, 1))
    panels = FixedPanels(fitted.goal, past, 0)
    simple = SimpleRules.fit(panels, fitted.settings, past, spend=10)
    strategy = kind.fit(Training(fitted, past, panels, simple))
    rows = np.arange(40)
    few = strategy.outcomes(replace(new.take(rows), truth=np.zeros(40, int)))
    for name, expected in vars(strategy.outcomes(new).take(rows)).items():
        np.testing.assert_allclose(getattr(few, name), expected, atol=1e-12)


@dataclass(frozen=True)
class CommonestClass(Rival):
    name = "commonest_class"
    alternative = "naming the commonest class"

    training: Training

    @classmethod
    def fit(cls, training):
        return None if training.cases is None else cls(training)

    def outcomes(self, cases):
        truth, nothing = self.training.cases.truth, np.zeros(len(cases))
        probs = np.tile(np.bincount(truth) / len(truth), (len(cases), 1))
        verdicts = self.training.model.losses.diagnose(probs)
        return Outcomes(*verdicts, nothing, nothing, probs, nothing, nothing)


def test_a_new_rival_is_one_class(model, monkeypatch, tmp_path):
    monkeypatch.setattr(validation, "RIVALS", (CommonestClass, *RIVALS))
    X, y = clinic(60, seed=1)
    result = validate(model, X, y)
    assert result["rivals"]["commonest_class"]["accuracy"]["value"] == pytest.approx(
        (y == "well").mean()
    )
    assert "commonest_class" in result["net_benefit"]
    write_report(result, tmp_path / "report.html")
    assert "Commonest class" in (tmp_path / "report.html").read_text(encoding="utf-8")
