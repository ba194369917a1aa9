"""Plan a small study: the optimal Bayesian classifier, and which class of specimen to collect."""

import lazy_loader

# Imported on first use, so that recording a specimen does not wait for scikit-learn.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
