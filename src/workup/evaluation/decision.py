"""The one decision of a report: its outcome, the reason, and what to do next."""

from collections.abc import Iterator
from dataclasses import dataclass

from workup.errors import listed
from workup.evaluation import claims
from workup.evaluation.assumption import more_cases
from workup.evaluation.findings import Conclusion, Findings, Per1000
from workup.evaluation.metrics import Z_95, Estimate
from workup.evaluation.phrases import errs, less_than, with_interval
from workup.evaluation.rivals import FixedPanel
from workup.evaluation.runs import Evaluation, RivalRun, StrategyRuns
from workup.policy.fitted import FittedPolicy, terms_in_force
from workup.policy.goal import Goal
from workup.policy.objective import Objective
from workup.policy.trail import NamedRounds, Outcomes
from workup.problem.terms import FLOORS

_SUBGROUP_GAP = 0.05
POWER = (1 + 0.84 / Z_95) ** 2  # times the cases at which an interval would just clear its mark


@dataclass(frozen=True)
class Contest:
    """The policy against one simpler rival, in what the policy aims at."""

    rival: str  # as a sentence names it
    lead: Estimate  # the policy's figure less the rival's, for 1,000 cases
    measure: str | None  # what its cost counts; None if it is a number of wrong diagnoses
    margin: float  # in the same unit
    error: float  # what one more error for each case would add
    meets_terms: bool | None  # False if clearly not, and None if it falls short but not clearly
    misses_more: bool

    @property
    def as_good(self) -> bool:
        return bool(self.meets_terms) and self.lead.low > -self.margin

    @property
    def beaten(self) -> bool:
        return not self.as_good and (self.meets_terms is False or self.lead.high < 0)

    @property
    def closeness(self) -> tuple[bool, float]:
        """Highest for the rival that comes closest to the policy, or does best."""
        return self.meets_terms is not False, self.lead.value

    def __str__(self) -> str:
        if self.meets_terms is False:
            return f"{self.rival.capitalize()} clearly fails your requirements."
        if self.measure is None:
            return f"The policy {errs(self.lead, self.rival)}."
        return f"Counting {self.measure}, the policy costs {less_than(self.rival, self.lead)}."


def contests(
    fitted: FittedPolicy, evaluation: Evaluation, found: Findings, margin: float
) -> dict[str, Contest]:
    """By rival, the simplest first. `margin` is a share of the cases, each a wrong diagnosis."""
    goal = fitted.goal

    def meets_terms(outcomes: Outcomes) -> bool | None:
        met = True
        for term in terms_in_force(fitted):
            here = claims.observed(term, evaluation.sample, outcomes, len(goal.task.labels))
            if claims.holds(term, here) is False:
                return False
            # Without a certificate, the policy too meets its terms only on average.
            slack = 0 if fitted.certificate else margin * (1 if term.kind in FLOORS else -1)
            met &= here is not None and term.meets(here.value + slack)
        return met or None

    def contest(name: str, rival: RivalRun) -> Contest:
        lead = found.comparison.rivals[name].difference.per_1000
        (figure, measure), unit = _aimed_at(goal, lead), goal.losses.scale
        if (terms := terms_in_force(fitted)) and not goal.losses.priced:
            objective = Objective(goal, terms)
            if not objective.counts_errors:
                figure, measure = _total_within_terms(objective, evaluation, name)
                unit = goal.losses.refer_cost or float(goal.rules.tariff.cost.sum())
        worse = (lead.misses or lead.errors).value < 0
        scale = 1000 * margin * unit, 1000 * unit
        what = str(rival.kind.alternative)
        return Contest(what, figure, measure, *scale, meets_terms(rival.outcomes), worse)

    rivals = evaluation.run.rivals.items()
    return {name: contest(name, rival) for name, rival in rivals if rival.kind.alternative}


def _aimed_at(goal: Goal, figures: Per1000) -> tuple[Estimate, str | None]:
    """The figure that the policy keeps low, and what that counts."""
    if figures.total and goal.trades_spend_for_errors:
        waits = goal.rounds is not None and goal.rounds.wait_cost > 0
        parts = ["tests", *["referrals"] * bool(goal.losses.refer_cost), "errors"]
        *first, last = parts + ["waiting"] * waits
        return figures.total, f"{', '.join(first)} and {last}"
    if figures.loss and goal.losses.priced:
        return figures.loss, "errors and referrals" if goal.losses.refer_cost else "errors alone"
    return figures.errors, None


def _total_within_terms(
    objective: Objective, evaluation: Evaluation, rival: str
) -> tuple[Estimate, str]:
    def lead(runs: StrategyRuns) -> Estimate:
        sample, both = evaluation.sample, (runs.policy, runs.outcomes_of(rival))
        ours, theirs = (objective.totals(sample.truth, each) for each in both)
        return sample.average(ours - theirs).times(1000)

    measure = "tests" + " and referrals" * bool(objective.goal.losses.refer_cost)
    measure += ", and the errors that you did not limit" * bool(objective.unlimited.any())
    return evaluation.estimated(lead, bool(objective.unlimited.any())), measure


def about_a_fit(
    evaluation: Evaluation, found: Findings, contests: dict[str, Contest], skill: bool
) -> Conclusion:
    if not skill:
        return Conclusion(
            "unusable",
            "The policy is not clearly better than guessing.",
            "Allow it to spend more (--mean-cost), or put a higher price on errors (--error-cost). "
            "If that does not help, you "
            "need better tests.",
        )
    if FixedPanel.name not in contests:
        return Conclusion(
            "undecided",
            "The policy is better than guessing, but it has not been compared with simpler rules.",
            "Fit again with --report or --json, which makes that comparison.",
        )
    for name, contest in contests.items():
        if contest.as_good:
            stages = evaluation.run.rivals[name].usual_stages
            which = f"{contest.rival.capitalize()} ({tests_of(stages)})"
            rank = "does better than" if contest.lead.low > 0 else "does about as well as"
            step = "Validate that rule on new cases, and then use it in place of the policy."
            step += " The policy's certificate does not cover it." * bool(found.certificate)
            leeway = (contest.lead.low + contest.margin) / contest.error
            reason = f"{which} {rank} the policy. {contest}"
            if found.terms:
                nearly = "" if found.certificate else ", to within the margin"
                reason += f" On these cases the simpler rule also meets your requirements{nearly}."
            return Conclusion("simpler", reason, step, leeway, name)
    if not (open_ := [contest for contest in contests.values() if not contest.beaten]):
        closest = max(contests.values(), key=lambda contest: contest.closeness)
        leads = [-c.lead.high / c.error for c in contests.values() if c.meets_terms is not False]
        return Conclusion(
            "policy",
            f"The policy is clearly better than every simpler rule. {closest}",
            "Validate it on new cases from the site that will use it.",
            min(leads, default=None),
        )
    factor = max(_to_settle(c.lead, 0, -c.margin) for c in open_)
    needed, step = more_cases(found.gaps, len(evaluation.cases), factor, "Collect more cases.")
    closest = max(open_, key=lambda contest: contest.closeness)
    meanwhile = "Until then, the simpler rule is the safer choice."
    if found.certificate:
        meanwhile = "Until then, only the policy has a certificate."
    elif closest.misses_more or not closest.meets_terms:
        harm = "misses more ill patients" if found.healthy_is_known else "makes more errors"
        if found.comparison.policy.referred.value and not found.terms:
            harm += ", if referred cases count by the diagnosis that they would have got"
        harm = harm if closest.misses_more else "falls short of your requirements"
        meanwhile = f"On these cases the simpler rule {harm}."
    return Conclusion(
        "undecided",
        f"These cases cannot tell whether the policy is better than {closest.rival}. {closest} "
        f"{needed}",
        f"{step} {meanwhile}",
    )


def tests_of(stages: NamedRounds) -> str:
    first = listed(stages[0], 30) or "no tests"
    return f"{first}; if still in doubt, add {listed(stages[1], 30)}" if stages[1:] else first


def about_unmet_terms(
    fitted: FittedPolicy, evaluation: Evaluation, found: Findings
) -> Conclusion | None:
    """An uncertified policy is not advised while it clearly fails a term in cross-validation."""
    for term, here in claims.of_the_policy(fitted, evaluation):
        if here and claims.holds(term, here) is False:
            return Conclusion(
                "undecided",
                f"The policy does not meet your requirement of {claims.named(term, found.healthy)}"
                f": cross-validation gives {with_interval(here)}.",
                "Ask for less, allow more spending or more referrals, or fit on more cases.",
            )
    return None


def about_giveaways(found: Findings) -> Conclusion | None:
    """No figure can be trusted while a column may be the diagnosis under another name."""
    warnings = [warning for warning in found.warnings if warning.kind == "giveaway"]
    if not (columns := [name for warning in warnings for name in warning.columns or ()]):
        return None
    return Conclusion(
        "undecided",
        f"The diagnosis can be read almost directly from {listed(columns)}. If that is filled in "
        "only after the diagnosis is made, these figures say nothing about new patients.",
        "Leave it out and fit again. If it is a real test, whose result comes before the "
        "diagnosis, confirm that (--confirm).",
    )


def weak_subgroups(
    found: Findings, sensitivity: Estimate | None, specificity: Estimate | None
) -> Iterator[str]:
    """A sentence for each subgroup whose whole interval is well below the figure for all cases."""
    for row in found.details.subgroups if found.details else ():
        pairs = [
            ("sensitivity", row.sensitivity, sensitivity),
            ("specificity", row.specificity, specificity),
            ("accuracy", row.accuracy, found.comparison.policy.accuracy),
        ]
        if not found.healthy_is_known:
            pairs[:0] = [
                (f"sensitivity for {str(each.label)!r}", own, each.sensitivity)
                for each, own in zip(found.classes, row.by_class, strict=True)
            ]
        for measure, own, everyone in pairs:
            if own and everyone and own.high < everyone.value - _SUBGROUP_GAP:
                yield (
                    f"The policy does clearly worse where {row.column} is {row.level}: {measure} "
                    f"{with_interval(own)}, against {everyone.value:.1%} for all cases. "
                    "Use it with care for those patients."
                )
                break


def _to_settle(estimate: Estimate, below: float, above: float) -> float:
    """Times the cases, for an interval at this value to lie `below` or `above` its marks."""
    room = max(below - estimate.value, estimate.value - above, 1e-9)
    factor = POWER * ((estimate.high - estimate.low) / 2 / room) ** 2
    return max(factor, 1.5)
