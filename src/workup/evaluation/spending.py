"""What a model spends on some cases, at the prevalence of its goal."""

from workup.evaluation.metrics import Sample
from workup.policy.fitted import FittedPolicy
from workup.policy.trail import outcomes_of
from workup.problem.task import Cases


def sample_of(fitted: FittedPolicy, cases: Cases) -> Sample:
    """The cases' classes and patients, weighted to the goal's prevalence."""
    return Sample(cases.truth, fitted.goal.losses.case_weights(cases.truth), cases.patients)


def mean_spend(fitted: FittedPolicy, cases: Cases, seed: int) -> float:
    """What the policy spends on a sample of these cases."""
    few = cases.sample(1000, seed)
    return sample_of(fitted, few).mean(outcomes_of(fitted.policy(), few.values).cost)
