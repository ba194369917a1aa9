"""Under a cap, keep a cheap order from shutting out a better use of the money.

Two plans fill what is left of the cap: one by gain for the price, starting with the planner's
choice, and one by gain alone. Where the second has no room for that choice and is worth more as a
whole, the tests outside it are passed over.
"""

import numpy as np

from workup._utils.arrays import Floats
from workup.beliefs.protocol import State
from workup.planners.gain_estimator import GainEstimator
from workup.planners.ranking import STOP, Ranking, rates
from workup.problem.ordering import OrderingRules, Orders

_MAX_PLAN = 12  # tests; while more than these fit, the cap is too far off to matter
_MIN_LEAD = 1.02
# A belief overrates n results together, by about n to this power.
_OVERRATING = 0.05


def keep_room(
    gain_estimator: GainEstimator, state: State, orders: Orders, ranking: Ranking, min_rate: Floats
) -> None:
    """Changes `ranking` in place. `min_rate` is (histories,): the least gain for its price."""
    rules, choice, every = gain_estimator.rules, ranking.best, np.arange(len(orders))
    gain_plan = _filled(rules, orders, ranking.gain, min_rate, by_rate=False)
    shuts_out = ~gain_plan.ordered[every, choice] & (ranking.best_rate > 0)
    shuts_out &= ~rules.orderable(gain_plan)[every, choice]
    if not len(rows := np.flatnonzero(shuts_out)):
        return
    now, gain_plan, choice, gain = (
        orders.take(rows),
        gain_plan.take(rows),
        choice[rows],
        ranking.gain[rows],
    )
    sequel, rate_plan = ranking.unlocks[rows, choice], rules.buy(now, choice)
    possible = rules.chain_prices(rate_plan)[np.arange(len(rows)), sequel] < np.inf
    rate_plan = rules.buy_chains(rate_plan, np.where(possible, sequel, STOP))
    # A plan that branches on a result can gain more than its likeliest tests would alone.
    bonus = ranking.rate[rows, choice] * (rate_plan.spent - now.spent)
    bonus = (bonus - (gain * (rate_plan.ordered & ~now.ordered)).sum(axis=1)).clip(0) * (
        sequel >= 0
    )
    rate_plan = _filled(rules, rate_plan, gain, min_rate[rows], by_rate=True)

    worth = gain_estimator.worth(state)[rows]

    def value(plan: Orders) -> Floats:
        """The workup ends with the plan, so the fall in risk counts as much as the gain."""
        columns = plan.tried & ~now.tried
        trust = columns.sum(axis=1).clip(1) ** -_OVERRATING
        together, saved = trust * np.array(gain_estimator.panel_gains(state, rows, columns))
        together = np.maximum(together, (gain * (plan.ordered & ~now.ordered)).max(axis=1))
        return np.asarray(
            (together + saved / worth) / 2 - min_rate[rows] * (plan.spent - now.spent)
        )

    wins = value(gain_plan) > _MIN_LEAD * (value(rate_plan) + bonus).clip(0)
    rows, rate = rows[wins], ranking.rate[rows[wins]]
    ranking.rate[rows] = ranking.merit[rows] = np.where(
        gain_plan.ordered[wins], rate, rate.clip(max=0)
    )


def _filled(
    rules: OrderingRules, orders: Orders, gain: Floats, min_rate: Floats, by_rate: bool
) -> Orders:
    """The orders after buying, in turn, the best test that fits and beats `min_rate`."""
    for _ in range(_MAX_PLAN):
        price = rules.chain_prices(orders)
        adds = (~orders.tried[:, rules.columns] & (rules.columns >= 0)).any(axis=2)
        net = gain - min_rate[:, None] * np.nan_to_num(price, posinf=0)
        net = np.where(adds & (price < np.inf), net, 0)
        # In single precision, so that rounding in the last digits cannot reorder equals.
        merit = np.where(net > 0, rates(gain, price) if by_rate else net, 0).astype(np.float32)
        if not merit.any():
            break
        orders = rules.buy_chains(orders, np.where(merit.any(axis=1), merit.argmax(axis=1), STOP))
    return orders
