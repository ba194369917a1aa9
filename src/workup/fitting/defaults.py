"""The constants that shape what a fit chooses, each with its reason.

Those that define one belief, planner or calibrator stand beside it.
"""

# Folds. More of them train on more cases, which matters only while the cases are few.
# Many columns make each fold slow.
N_FOLDS, N_FOLDS_IF_MANY, MANY_CASES, MANY_COLUMNS = 5, 3, 1500, 150
# From this many on, one fold holds out enough, and a trained belief no longer overfits. A larger
# table is sampled, and one case in so many is held out.
CASES_FOR_ONE_FOLD, MAX_FOLD_CASES, ONE_FOLD_IN = 6000, 20_000, 4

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
OWN_CASES, OWN_CASES_IF_MANY_COLUMNS = 450, 150
# A frontier runs on past the likely point: to this multiple of a mean budget, or to tests that
# repay this share of their price.
BUDGET_OVERSHOOT, MIN_PAYBACK = 1.5, 0.25
CASES_FOR_ROUNDS = 500  # each point of a frontier of rounds is a replay of its own
