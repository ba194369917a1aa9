"""The constants that shape what a fit chooses, each with its reason.

Those that define one belief, planner or calibrator stand beside it.
"""

# Folds. More of them train on more cases, which matters only while the cases are few.
N_FOLDS, N_FOLDS_IF_MANY, MANY_CASES = 5, 3, 1500
# Above this, one fold of a sample holds out enough cases: one in so many.
MAX_FOLD_CASES, ONE_FOLD_IN = 20_000, 4

# The pool's weights. Scoring a case takes time in proportion to the classes.
WEIGHING_CASES_TIMES_CLASSES, MIN_WEIGHING_CASES = 2000, 300
WEIGHING_STEPS = 8  # most policies have stopped by then
WEIGHT_PARTS = 10  # mixes are tried in tenths, and then averaged
NATS_PER_BRIER = 4  # the evidence in a unit of Brier score; few cases then leave the mix even
MIN_WEIGHT = 0.15  # a member this light costs more time than it adds accuracy

# Boosted trees. With fewer cases they do not win, and with more classes they take too long.
MIN_CASES_FOR_TREES, MAX_CLASSES_FOR_TREES = 1000, 10
MIN_STEPS_TO_JUDGE_TREES = 100  # on fewer long paths, a win could be chance
MIN_WIN_FOR_TREES = 0.01  # of the log loss: they slow every replay

# The frontier's reach. Unless the budget calls for more, it ends at this mean number of tests.
FRONTIER_MEAN_TESTS = 12
PILOT_CASES = 40  # enough to find that end roughly
# Held-out cases are replayed up to this many steps in all, which bounds the time of a fit.
MAX_FRONTIER_STEPS, MIN_FRONTIER_CASES = 17_000, 1200
OWN_CASES = 200  # on which the final belief's spend is checked against that of the folds
# Neighbouring points differ by this factor in spend, over this range, so little budget is unused.
SPEND_STEP, SPEND_RANGE = 1.025, 1000
# A frontier runs on past the likely point: to this multiple of a mean budget, or to tests that
# repay this share of their price.
BUDGET_OVERSHOOT, MIN_PAYBACK = 1.5, 0.25

# The choice of a point. The loss that a policy expects is far less noisy than the one it incurs,
# so it counts this many times as much.
EXPECTED_LOSS_WEIGHT = 3
RIVAL_MARGIN = 0.5  # standard errors by which another planner or gain must beat the plain one
BLIND_ADVANTAGE = 10  # greedy ordering cannot see a plan that beats every single test by this
