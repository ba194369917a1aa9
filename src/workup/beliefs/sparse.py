"""Learn which columns depend on each other directly, by the graphical lasso."""

import warnings

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.limits import MAX_SPARSE_COLUMNS
from workup.errors import InputError

COVARIANCES = ("diagonal", "full", "sparse")
_PENALTIES = (4, 2.8, 2, 1.4, 1)  # in units of sqrt(log(columns) / cases)
_NO_EDGE = 1e-4


def sparse_precision(covariance: Floats, n_cases: float) -> Floats:
    """A sparse (columns, columns) inverse, with the penalty chosen by the extended BIC."""
    from sklearn.covariance import graphical_lasso  # only fitting needs it
    from sklearn.exceptions import ConvergenceWarning

    size = len(covariance)
    if size > MAX_SPARSE_COLUMNS:
        raise InputError(
            f'covariance="sparse" takes at most {MAX_SPARSE_COLUMNS} columns, not {size}.'
        )
    unit = np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    correlation = covariance / unit
    candidates = [np.eye(size)]
    for penalty in _PENALTIES if size > 1 else ():
        alpha = penalty * np.sqrt(np.log(size) / n_cases)
        try:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                candidates.append(graphical_lasso(correlation, alpha, tol=1e-3, max_iter=50)[1])
        except FloatingPointError:  # nearly collinear columns; weaker penalties fail too
            break

    def criterion(precision: Floats) -> float:
        sign, log_det = np.linalg.slogdet(precision)
        edges = np.count_nonzero(np.triu(precision, 1))
        fit = n_cases * (np.sum(correlation * precision) - log_det)
        return float(fit + edges * (np.log(n_cases) + 2 * np.log(size))) if sign > 0 else np.inf

    return np.asarray(min(candidates, key=criterion) / unit)


def partial_correlations(precision: Floats) -> Floats:
    """The graph: zero where two columns are independent given the class and all the others."""
    partial = -precision / np.sqrt(np.outer(np.diag(precision), np.diag(precision)))
    np.fill_diagonal(partial, 1)
    return np.where(np.abs(partial) < _NO_EDGE, 0.0, partial)
