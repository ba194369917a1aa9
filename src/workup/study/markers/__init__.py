"""A study of continuous markers, with the Gaussian form of the optimal Bayesian classifier."""
