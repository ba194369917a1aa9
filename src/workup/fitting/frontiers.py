"""Draw the frontiers that a budget needs, and keep lookahead only where it wins out of fold."""

from dataclasses import replace

import numpy as np

from workup.diagnosis.calibrator import Calibrator
from workup.fitting import defaults
from workup.fitting.budgets import budget_of
from workup.fitting.points import Scoreboard, with_better_caps
from workup.fitting.round_frontier import frontier_of_rounds
from workup.fitting.sweep import FoldReplays, Sweep
from workup.planners.gain_estimator import GainEstimator
from workup.planners.lookahead import KEY_ADVANTAGE, Lookahead
from workup.policy.frontier import THOROUGH, Frontier, OperatingPoint
from workup.policy.goal import Goal
from workup.policy.trajectories import Trajectories
from workup.problem.pricing import MONEY_DECIMALS


class Trials:
    """Tries operating points on the folds, and keeps the `scoreboards`."""

    def __init__(self, sweep: Sweep, calibrators: list[Calibrator], goal: Goal) -> None:
        self.sweep, self._calibrators, self.goal = sweep, calibrators, goal
        self.scoreboards: list[Scoreboard] = []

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
    budget = budget_of(goal)
    lookahead = Lookahead(GainEstimator(sweep.beliefs[0], goal.rules, goal.losses, THOROUGH.gain))
    if goal.rounds is not None:
        return (frontier_of_rounds(sweep, goal, lambda point: scored(point).at_the_end()),)

    def general(planner: str) -> list[Frontier]:
        point = replace(THOROUGH, planner=planner)
        by_threshold = scored(point).by_threshold()
        caps = [
            scored(replace(point, cap=c)).at_the_end() for c in _caps_to_try(goal, by_threshold)
        ]
        roomy = [replace(point, break_even=0.0)] if goal.rules.is_knapsack else []
        return [with_better_caps(by_threshold, caps), *(scored(p).by_threshold() for p in roomy)]

    def rivals(planner: str) -> list[Frontier]:
        points = budget.rivals(planner, lookahead.is_thorough)
        return [scored(point).by_threshold() for point in points]

    if goal.planner != "auto":
        return *general(goal.planner), *rivals(goal.planner)
    greedy = *general("greedy"), *rivals("auto")
    if (advantage := lookahead.advantages.max()) <= KEY_ADVANTAGE:
        return greedy
    ahead = general("lookahead")
    # Where greedy ordering is blind, its folds can only have kept up by luck.
    blind = advantage > defaults.BLIND_ADVANTAGE
    if budget.prefers(ahead[0], greedy[0], (-1 if blind else 1) * defaults.RIVAL_MARGIN):
        return *ahead, *(each for each in greedy if not blind or each.planner == "lookahead")
    return greedy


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
    steps = np.geomspace(1, max(first / cheapest, 1), defaults.SMALL_CAPS + 1)[:-1]
    steps = np.maximum(np.floor(steps + 1e-9), 1 + np.arange(len(steps)))
    caps = np.unique(np.round([*(base + cheapest * steps), goal.spend_limit], MONEY_DECIMALS))
    return [
        cap for cap in caps.tolist() if cap < min(rules.max_cost, by_threshold.spend[-1] * 1.001)
    ]
