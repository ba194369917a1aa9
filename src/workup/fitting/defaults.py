"""The constants that shape what a fit chooses, each with its reason.

Those that define one belief, planner or calibrator stand beside it.
"""

# Folds. More of them train on more cases, which matters only while the cases are few.
# Many columns make each fold slow.
N_FOLDS, N_FOLDS_IF_MANY, MANY_CASES, MANY_COLUMNS = 5, 3, 1500, 150
# From this many on, one fold holds out enough, and a trained belief no longer overfits. A larger
# table is sampled, and one case in so many is held out.
CASES_FOR_ONE_FOLD, MAX_FOLD_CASES, ONE_FOLD_IN = 6000, 20_000, 4

# The pool's weights. Scoring a case takes time in proportion to the classes.
WEIGHING_CASES_TIMES_CLASSES, MIN_WEIGHING_CASES = 2000, 300
WEIGHING_STEPS = 8  # most policies have stopped by then
WEIGHT_PARTS = 10  # mixes are tried in tenths, and then averaged
NATS_PER_BRIER = 4  # the evidence in a unit of Brier score; few cases then leave the mix even
MIN_WEIGHT = 0.15  # a member this light costs more time than it adds accuracy

# The calibrator also sees so many held-out cases with these numbers of results, taken at random.
CASES_WITH_MANY_RESULTS, MANY_RESULTS = 300, (20, 60)

# Boosted trees. With fewer cases they do not win, and with more classes they take too long.
MIN_CASES_FOR_BOOSTING, MAX_CLASSES_FOR_BOOSTING = 1000, 10
MIN_COLUMNS_FOR_BAGGING = 80  # with fewer cases; on narrower tables the beliefs do as well
MIN_STEPS_TO_JUDGE_TREES = 100  # on fewer long paths, a win could be chance
MIN_WIN_FOR_TREES = 0.01  # of the log loss: they slow every replay

# The frontier's reach. Unless the budget calls for more, it ends at this mean number of tests.
FRONTIER_MEAN_TESTS, FRONTIER_MEAN_TESTS_IF_MANY_COLUMNS = 12, 8
PILOT_CASES = 40  # enough to find that end roughly
# Held-out cases are replayed up to this many steps in all, which bounds the time of a fit.
MAX_FRONTIER_STEPS, MIN_FRONTIER_CASES = 17_000, 1200
# On so many of its own cases, the final belief's spend is checked against that of the folds.
OWN_CASES, OWN_CASES_IF_MANY_COLUMNS = 600, 150
MAX_DISAGREEMENT = 0.35  # between the two, as a share of the higher; past it, a point is dropped
# Neighbouring points differ by this factor in spend, so little budget is unused. The first may
# spend this share of the lowest price.
SPEND_STEP, MIN_SPEND_SHARE = 1.025, 0.02
TOP_OF_A_GAP = 0.7  # of the rate above it, for a threshold in a wide gap between rates
SMALL_CAPS = 3  # tried beside the thresholds; each needs a replay of its own
# A frontier runs on past the likely point: to this multiple of a mean budget, or to tests that
# repay this share of their price.
BUDGET_OVERSHOOT, MIN_PAYBACK = 1.5, 0.25
BUDGET_USED = 0.9  # a stored point that spends this share of a new budget will do for it

# The choice of a point. The loss that a policy expects is far less noisy than the one it incurs,
# so it counts this many times as much.
EXPECTED_LOSS_WEIGHT = 3
# At a price for errors, the best threshold is usually near that at which a test just pays. One that
# is e times as high or low must win by this many standard errors, so noise cannot choose it.
PULL_TO_BREAK_EVEN = 0.75
SMALL_CHANGE = 1.5  # a factor on the losses, within which a policy's stopping rule is carried over
CLEARLY_DEARER = 1.03  # a ratio of spend + errors
# A point is also judged at these multiples of its threshold, to keep it from a cliff's edge.
THRESHOLD_BLUR = (0.8, 0.9, 1, 1.1, 1.25)
RIVAL_MARGIN = 0.5  # standard errors by which another planner or gain must beat the plain one
BLIND_ADVANTAGE = 10  # greedy ordering cannot see a plan that beats every single test by this

# Rounds. Each point of their frontier is a replay of its own, so there are few, on few cases.
CASES_FOR_ROUNDS = 500
ROUND_FRONTIER_TESTS = (0.5, 1.5, 3, 6, 10)  # its points, by what one test at a time would order
# At a price for errors they end with these, by how many times a test must repay its price.
ROUND_PAYBACKS = (2.8, 2, 1.4, 1, 0.7)
USUAL_ROUND_PAYBACK = 1.4  # a belief overrates results that are bought together
ROUND_BISECTIONS = 5  # further points, beside the one that a mean budget, or no budget, picks
