"""Replay the candidates that a goal needs on the folds, and draw their frontiers."""

from dataclasses import replace

import numpy as np

from workup.diagnosis.calibrator import Calibrator
from workup.fitting.points import Scoreboard, with_better_caps
from workup.fitting.round_frontier import frontier_of_rounds
from workup.fitting.selector import Aim
from workup.fitting.sweep import FoldReplays, Sweep
from workup.planners.gain_estimator import GainEstimator
from workup.planners.lookahead import MIN_ADVANTAGE, Lookahead
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.policy.trajectories import Trajectories
from workup.problem.pricing import MONEY_DECIMALS

_SMALL_CAPS = 3  # tried beside the thresholds; each needs a replay of its own


class Trials:
    """Tries operating points on the folds, and keeps the `scoreboards`."""

    def __init__(self, sweep: Sweep, calibrators: list[Calibrator], goal: Goal) -> None:
        self.sweep, self._calibrators, self.goal = sweep, calibrators, goal
        self.scoreboards: list[Scoreboard] = []

    def for_goal(self, goal: Goal) -> "Trials":
        return Trials(self.sweep, self._calibrators, goal)

    def scored(self, point: OperatingPoint) -> Scoreboard:
        replay = self.sweep.replays if self.goal.rounds is None else self.sweep.replays_as_is
        return self._kept(replay(self.goal, point))

    def reach(self, point: OperatingPoint) -> Scoreboard:
        """A scoreboard that holds this point. A cap alone can order past a frontier's end."""
        board = next((board for board in self.scoreboards if board.holds(point)), None)
        return board or self._kept(self.sweep.replays_as_is(self.goal, point))

    def _kept(self, replays: FoldReplays) -> Scoreboard:
        goal = self.goal
        pairs = zip(replays.held_out, self._calibrators, strict=True)
        reported = Trajectories.joined([each.reported(how, goal.losses) for each, how in pairs])
        n_classes = len(goal.task.labels)
        patients = np.sum([r.cases.patients_by_class(n_classes) for r in replays.held_out], axis=0)
        self.scoreboards.append(Scoreboard(replays.point, goal, reported, replays.own, patients))
        return self.scoreboards[-1]


def draw_frontiers(trials: Trials) -> tuple[Frontier, ...]:
    """The first is the one for any budget; the others keep room under a cap or price the errors."""
    sweep, goal, scored = trials.sweep, trials.goal, trials.scored
    if goal.rounds is not None:
        return (frontier_of_rounds(sweep, goal, lambda point: scored(point).at_the_end()),)
    if goal.planner == "reflex":
        return (scored(replace(THOROUGH, planner="reflex")).by_threshold(),)
    lookahead = Lookahead(GainEstimator(sweep.beliefs[0], goal.rules, goal.losses, THOROUGH.gain))
    planner = goal.planner
    if planner == "auto":
        planner = "lookahead" if lookahead.advantages.max() > MIN_ADVANTAGE else "greedy"
    plain = replace(THOROUGH, planner=planner)
    first = scored(plain).by_threshold()
    caps = [scored(replace(plain, cap=cap)).at_the_end() for cap in _caps_to_try(goal, first)]

    others = [replace(plain, keeps_room=True)] * goal.rules.is_knapsack
    if Aim.of(goal) is Aim.LEAST_TOTAL:
        priced = replace(plain, break_even=1 / goal.losses.scale, keeps_room=True)
        if others or goal.losses.never_pay(goal.rules.optional_prices, priced.break_even).any():
            others.append(priced)
        if goal.planner == "lookahead" or (goal.planner == "auto" and lookahead.is_thorough):
            others.append(replace(priced, planner="lookahead", gain="risk"))
    return with_better_caps(first, caps), *(scored(point).by_threshold() for point in others)


def _caps_to_try(goal: Goal, by_threshold: Frontier) -> list[float]:
    """The mean budget, and a few small spends.

    All cases start alike, so at first a threshold buys for many of them at once, or for none.
    """
    rules = goal.rules
    start = rules.buy_all(rules.start(), rules.required)
    prices, base = rules.chain_prices(start)[0], start.spent[0]
    if (cheapest := prices[prices > 0].min(initial=np.inf)) == np.inf:
        return []
    spends = by_threshold.own_cost - base
    first = spends[spends > 1e-9 * cheapest].min(initial=spends[-1])
    # In units of the cheapest test: 1, 2 and 3, or as many steps up to the first threshold's spend.
    steps = np.geomspace(1, max(first / cheapest, 1), _SMALL_CAPS + 1)[:-1]
    steps = np.maximum(np.floor(steps + 1e-9), 1 + np.arange(len(steps)))
    if goal.trades_spend_for_errors:  # a cap can then pay only within that first step
        steps = steps[cheapest * steps < first]
    caps = np.unique(np.round([*(base + cheapest * steps), goal.spend_limit], MONEY_DECIMALS))
    return [
        cap for cap in caps.tolist() if cap < min(rules.max_cost, by_threshold.spend[-1] * 1.001)
    ]
