"""The estimator, its advice, the replay loop, and all that is chosen out of fold."""
