"""Check what a user says about the classes: priors, prevalence, losses, prices and floors."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import Keyed, amount, one_of
from workup._utils.limits import MAX_COUNT, MAX_STUDY_BINS, MAX_STUDY_CLASSES, MIN_COUNT, at_most
from workup.data.names import Names
from workup.data.values import number_text, parse_number
from workup.errors import InputError, listed
from workup.study.posterior import Prevalence

_SUM_SLACK = 1.001e-3  # three thirds may be typed as 0.333


class Choices:
    """Classes, or a column's levels. Letter case is forgiven, and "1" finds 1."""

    def __init__(self, values: Iterable[Any], what: str) -> None:
        self.values = [v.item() if isinstance(v, np.generic) else v for v in values]
        self.texts = [_text(value) for value in self.values]
        if len(set(self.texts)) < len(self.texts):
            raise InputError(f"A {what} is named twice among {listed(self.texts)}.")
        self._what, self._names = what, Names(self.texts)

    def __len__(self) -> int:
        return len(self.values)

    def index(self, value: object) -> int:
        text = _text(value)
        if self._names.find(text) is None:
            number = parse_number(text) if isinstance(value, str) else value
            if isinstance(number, Real | np.bool_) and number in self.values:
                return self.values.index(number)
        return self._names.require(text, self._what)

    def given(self, setting: Any, what: str) -> dict[int, Any]:
        """By position, from a mapping by name or a list in this order."""
        if isinstance(setting, list | tuple | np.ndarray) and len(setting) == len(self):
            return dict(enumerate(setting))
        if not isinstance(setting, Keyed):
            raise InputError(
                f"{what} must be {{name: value}}, or {len(self)} values in order, not {setting!r}."
            )
        given = {self.index(name): value for name, value in setting.items()}
        if len(given) < len(setting):
            names = listed(name for name, _ in setting.items())
            raise InputError(f"{what} names a {self._what} twice, among {names}.")
        return given

    def each(self, setting: Any, what: str) -> list[Any]:
        given = self.given(setting, what)
        if absent := [text for index, text in enumerate(self.texts) if index not in given]:
            raise InputError(f"{what} has no entry for {listed(absent)}; give one for each class.")
        return [given[index] for index in range(len(self))]

    def keyed(self, values: Any) -> dict[Any, Any]:
        return dict(zip(self.values, np.asarray(values).tolist(), strict=True))


def _text(value: object) -> str:
    return number_text(float(value)) if isinstance(value, float | np.floating) else str(value)


def as_classes(labels: Iterable[Any]) -> Choices:
    classes = Choices(labels, "class")
    if len(classes) < 2:
        raise InputError(f"At least two classes are needed; got {len(classes)} class.")
    at_most(MAX_STUDY_CLASSES, len(classes), "classes", "Merge similar classes.")
    return classes


def whole(value: object, what: str, least: int = 0) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(f"{what} must be a whole number of at least {least}, not {value!r}.")
    return int(value)


def bin_count(value: object) -> int:
    n_bins = whole(value, "The number of bins", 2)
    at_most(MAX_STUDY_BINS, n_bins, "bins", "Use fewer columns, levels or cut points.")
    return n_bins


def pseudo_count(value: Any, what: str) -> float:
    return float(pseudo_counts([value], what)[0])


def pseudo_counts(values: Any, what: str) -> Floats:
    counts = numbers(values, what)
    if len(wrong := counts[(counts < MIN_COUNT) | (counts > MAX_COUNT)]):
        raise InputError(
            f"{what} must be positive (from {MIN_COUNT:g} to {MAX_COUNT:g}), not {wrong[0]:g}."
        )
    return counts


def numbers(values: Any, what: str) -> Floats:
    try:
        array = np.asarray(values)
    except ValueError:  # ragged
        array = np.array(None)
    if array.dtype.kind == "O" and array.ndim == 1 and all(isinstance(v, Real) for v in array):
        array = array.astype(float)
    if array.ndim != 1 or array.dtype.kind not in "iuf" or not np.isfinite(array).all():
        raise InputError(f"{what} must be a list of finite numbers, not {str(values)[:60]}.")
    return array.astype(float)


def as_alpha(classes: Choices, prior: Any, n_bins: int | None) -> Floats:
    """(classes, bins). A single number stands for that pseudo-count in every bin."""
    by_class = isinstance(prior, Mapping) or (np.iterable(prior) and any(map(np.iterable, prior)))
    given = classes.each(prior, "prior") if by_class else [prior] * len(classes)
    rows = []
    for text, row in zip(classes.texts, given, strict=True):
        what = f"The prior of {text!r}"
        rows.append(pseudo_counts([row] * (n_bins or 1) if isinstance(row, Real) else row, what))
        n_bins = n_bins or bin_count(len(rows[0]))
        if len(rows[-1]) != n_bins:
            raise InputError(f"{what} has {len(rows[-1])} numbers, but there are {n_bins} bins.")
    return np.array(rows)


def as_shares(choices: Choices, setting: Any, what: str, max_unstated: int) -> Floats:
    """Shares that sum to 1. Those left unstated split what remains."""
    given = {i: amount(v, f"A share in {what}") for i, v in choices.given(setting, what).items()}
    unstated = len(choices) - len(given)
    if unstated > max_unstated:
        choices.each(setting, what)
    rest = (1 - sum(given.values())) / max(unstated, 1)
    shares = np.array([given.get(index, rest) for index in range(len(choices))])
    if shares.min() < MIN_COUNT or abs(shares.sum() - 1) > _SUM_SLACK:
        stated = ", ".join(f"{choices.texts[index]}={share:g}" for index, share in given.items())
        raise InputError(f"The shares in {what} must each be above 0 and sum to 1; got {stated}.")
    return shares if abs(shares.sum() - 1) < 1e-12 else np.asarray(shares / shares.sum())


def as_prevalence(classes: Choices, shares: Any, worth: Any) -> Prevalence:
    """Without shares, every mix of classes is as likely as any other."""
    worth = None if worth is None else pseudo_count(worth, "prevalence_worth")
    if shares is None:
        return Prevalence(np.full(len(classes), 1 / len(classes)), worth or float(len(classes)))
    return Prevalence(as_shares(classes, shares, "prevalence", 1), worth)


def as_loss(classes: Choices, loss: Any) -> Floats:
    """From a matrix, ``{truth: loss}`` or ``{truth: {decision: loss}}``; 1 where unstated."""
    size = len(classes)
    matrix = 1 - np.eye(size)
    if isinstance(loss, Mapping):
        for truth, row in classes.given(loss, "loss").items():
            if isinstance(row, Mapping):
                for decision, value in classes.given(row, "loss").items():
                    matrix[truth, decision] = amount(value, "A loss")
            else:
                matrix[truth] *= amount(row, "A loss")
    elif loss is not None:
        rows = [numbers(row, "A row of loss") for row in loss] if np.iterable(loss) else []
        if [len(row) for row in rows] != [size] * size:
            raise InputError(f"loss must be {size} by {size}: truth in rows, decisions in columns.")
        matrix = np.array([[amount(value, "A loss") for value in row] for row in rows])
    return matrix


def as_costs(classes: Choices, costs: Any) -> Floats:
    given = {} if costs is None else classes.given(costs, "costs")
    prices = np.array([amount(given.get(index, 1), "A cost") for index in range(len(classes))])
    if not prices.all():
        raise InputError("A specimen's cost must be above 0, or a budget would never run out.")
    return prices


def as_floor(classes: Choices, floor: Any) -> Floats:
    if np.iterable(floor):
        given = classes.given(floor, "floor")
    else:
        given = dict.fromkeys(range(len(classes)), floor)
    shares = np.array([amount(given.get(index, 0), "floor") for index in range(len(classes))])
    if shares.sum() > 1 + 1e-9:
        raise InputError(
            f"The minimum shares (floor) sum to {shares.sum():g}. Keep it to 1 or less."
        )
    return shares


def as_decisions(classes: Choices, rule: Any, counts: Floats) -> Ints:
    """A rule's class for each bin. The histogram rule gives a tie to the first class."""
    if isinstance(rule, str) and rule == "histogram":
        return np.asarray(counts.argmax(axis=0))
    if isinstance(rule, str) or not np.iterable(rule) or len(list(rule)) != counts.shape[1]:
        raise InputError(
            f"A rule is 'histogram', or a list with a class for each of the {counts.shape[1]} bins."
        )
    return np.array([classes.index(label) for label in rule])


def is_random(drawn: object) -> bool:
    return one_of(drawn, ("chosen", "random"), "way of drawing") == "random"
