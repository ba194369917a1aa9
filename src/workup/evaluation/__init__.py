"""How a policy does on unseen cases: outer folds, rivals, intervals and the verdict."""
