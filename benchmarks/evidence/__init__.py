"""Whether certificates, intervals, probabilities and budgets keep their word."""
