"""Diagnosis on a budget.

Public are the names in ``__all__`` here, in `workup.study` and in `workup.plots`. All else is
private.
"""

import lazy_loader

__version__ = "0.1.0"

# Imported on first use, so that `workup --help` does not wait for pandas and scikit-learn.
__getattr__, _, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = [name for name in _names if name not in ("plots", "study")]


def __dir__() -> list[str]:
    return sorted({*_names, "__version__"})
