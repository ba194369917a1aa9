"""Priors as people state them. Each is a pseudo-count for every bin."""

from collections.abc import Mapping
from functools import reduce
from numbers import Real
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.checks import amount
from workup.errors import InputError
from workup.study.bins import Bins
from workup.study.settings import (
    Choices,
    as_shares,
    bin_count,
    numbers,
    pseudo_count,
    pseudo_counts,
)


def flat_prior(bins: int | Mapping[str, Any], worth: float | None = None) -> Floats:
    """Every bin alike, worth one case a bin unless told. `bins` is a number, or the columns."""
    n_bins = Bins.of(bins).count if isinstance(bins, Mapping) else bin_count(bins)
    return np.full(n_bins, 1.0 if worth is None else pseudo_count(worth, "worth") / n_bins)


def shares_prior(shares: Any, worth: float, columns: Mapping[str, Any] | None = None) -> Floats:
    """A guess at the shares, held as firmly as if it came from `worth` cases.

    `shares` is the share of positives (bin 1 of two), or a share for every bin. With `columns`
    it is ``{column: {level: share}}`` or ``{column: [share, ...]}``. Columns are then taken as
    independent, and levels that go unstated split what remains.

    >>> shares_prior(0.7, worth=10).round(6)
    array([3., 7.])
    """
    strength = pseudo_count(worth, "worth")
    if columns is None:
        if isinstance(shares, Real):
            return strength * _shares(Choices(range(2), "bin"), {1: shares}, "the prior")
        n_bins = bin_count(len(numbers(shares, "The shares")))
        return strength * _shares(Choices(range(n_bins), "bin"), shares, "the prior")
    bins = Bins.of(columns)
    given = bins.names.given(shares, "shares")
    margins = [
        _shares(column.levels, given.get(index, {}), f"the prior of {column.name!r}")
        for index, column in enumerate(bins.columns)
    ]
    return np.asarray(strength * reduce(np.kron, margins))


def table_prior(counts: Any, discount: float, base: Any = 1.0) -> Floats:
    """An earlier study's count in each bin, each case worth `discount`.

    They are added to `base`: a pseudo-count for every bin, or another prior.

    >>> table_prior([10, 4, 0], discount=0.5)
    array([6., 3., 1.])
    """
    earlier = numbers(counts, "The counts")
    bin_count(len(earlier))
    if earlier.min() < 0:
        raise InputError(f"A count cannot be negative, as {earlier.min():g} is.")
    if amount(discount, "discount") > 1:
        raise InputError(f"discount is an earlier case's weight, from 0 to 1, not {discount!r}.")
    start = pseudo_counts(np.atleast_1d(base), "base")
    if len(start) not in (1, len(earlier)):
        raise InputError(f"base has {len(start)} numbers, but there are {len(earlier)} bins.")
    return np.asarray(start + discount * earlier)


def zipf(bins: int, exponent: float = 1.0) -> Floats:
    """Bin chances that fall as ``rank ** -exponent``. Reverse them for the other class."""
    weights = np.arange(1.0, bin_count(bins) + 1) ** -amount(exponent, "exponent")
    return np.asarray(weights / weights.sum())


def _shares(levels: Choices, shares: Any, what: str) -> Floats:
    if not isinstance(shares, Mapping):
        shares = numbers(shares, f"The shares in {what}")
        if len(shares) != len(levels):
            raise InputError(f"Give {len(levels)} shares in {what}, not {len(shares)}.")
        shares = levels.keyed(shares)
    return as_shares(levels, shares, what, len(levels))
