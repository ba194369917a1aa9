"""A study whose specimens each have a number for every marker."""

from collections.abc import Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from workup._utils.arrays import Array, Floats
from workup._utils.checks import Keyed, amount
from workup._utils.limits import MAX_MARKERS, MAX_SPECIMENS, at_most
from workup.data.frames import CaseTable, as_table
from workup.data.names import Names
from workup.data.values import fold
from workup.errors import InputError, about, listed
from workup.study import files
from workup.study.base import BaseStudy
from workup.study.design import ClassSettings, Specimen, new_specimen
from workup.study.markers.results import marker_values, recorded
from workup.study.markers.state import MarkerState
from workup.study.posterior import ErrorEstimate
from workup.study.settings import Choices, as_classes


class MarkerStudy(BaseStudy):
    """Plan a study of continuous markers: which class to collect next, and how many specimens.

    It keeps the optimal Bayesian classifier for normal classes (Dalton and Dougherty, 2013), on
    the markers' normal scores, and weighs a grid of priors by the specimens. The first table names
    the markers and the classes.

    Parameters
    ----------
    prevalence, prevalence_worth, loss, costs, random_state
        As for `Study`.
    floor : float or {class: share}, optional
        Each class's least share of the specimens. By default there is none.
    earlier : (X, y), optional
        An earlier table of the same markers. Its cases are not specimens of this study.
    discount : float
        What one earlier case is worth.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True, as_frame=True)
    >>> study = MarkerStudy(prevalence={0: 0.3, 1: 0.4})
    >>> study.add_table(X[["alcohol", "ash"]][::6], y[::6])
    >>> study.forecast(60).error < study.error
    True
    >>> study.needed(accuracy=0.99).specimens is None
    True
    """

    def __init__(
        self,
        prevalence: Any = None,
        *,
        prevalence_worth: float | None = None,
        loss: Any = None,
        costs: Any = None,
        floor: Any = None,
        earlier: tuple[Any, Any] | None = None,
        discount: float = 0.5,
        random_state: int = 0,
    ) -> None:
        if not 0 < amount(discount, "discount") <= 1:
            raise InputError(f"discount must be above 0 and at most 1, not {discount!r}.")
        by_class = {"prevalence": prevalence, "loss": loss, "costs": costs, "floor": floor}
        self._settings = _plain(by_class | {"prevalence_worth": prevalence_worth})
        self._discount, self._seed = float(discount), _plain(random_state)
        self._markers: list[str] = []
        self._earlier: list[Specimen] = []
        self._keep([])
        if earlier is not None:
            if not isinstance(earlier, tuple | list) or len(earlier) != 2:
                raise InputError("earlier must be a pair: a table of markers, and its classes.")
            with about("The earlier table"):
                self.add_table(*earlier)
            self._earlier = self._entries
            self._keep([])

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(self._markers)

    @property
    def counts(self) -> dict[Any, int]:
        """Each class's specimens."""
        labels = [specimen.label for specimen in self.specimens]
        return {label: labels.count(label) for label in self._labels()}

    @property
    def classes_(self) -> Array:
        """The order of the columns of `predict_proba`."""
        return np.asarray(pd.Index(self._labels()))

    @property
    def least_error(self) -> float | None:
        """The error to expect after unlimited specimens, or None if the pilot cannot tell."""
        if not (state := self._state).tells_classes_apart:
            return None
        return float(state.prospects(None).losses(state.design.loss).mean())

    def estimate_error(self) -> ErrorEstimate:
        """The `error` of the classifier, and the `rmse` of that figure."""
        state = self._state
        losses = state.prospects(0 * state.sizes.astype(int)).losses(state.design.loss)
        return ErrorEstimate(float(losses.mean()), float(losses.std()))

    def predict_proba(self, X: Any) -> Floats:
        """Each case's class probabilities at the prevalence. Results may be missing."""
        table = as_table(pd.DataFrame([X]) if isinstance(X, Mapping | pd.Series) else X)
        state = self._state
        rows = [{name: recorded(name, row[name]) for name in row} for row in self._rows(table)]
        return state.class_probs(marker_values(rows, self._markers))

    def predict(self, X: Any) -> Array:
        """The class of least expected loss."""
        risks = self.predict_proba(X) @ self._state.design.loss
        return np.asarray(self.classes_[risks.argmin(axis=1)])

    def add(self, label: Any, results: Any, *, drawn: str = "chosen", note: str = "") -> Specimen:
        """Record a specimen by ``{marker: result}``. A marker that is left out is missing.

        ``drawn="random"`` says that it came from the population, its class not chosen.
        """
        if not isinstance(results, Keyed):
            raise InputError(f"Give a specimen's results as {{marker: result}}, not {results!r}.")
        markers = self._markers or _checked([str(name) for name, _ in results.items()])
        specimen = _specimen(
            markers, self._next_number(), self._spelled([label])[0], results, drawn, note
        )
        self._markers = markers
        self._keep([*self._entries, specimen])
        return specimen

    def add_table(self, X: Any, y: Any, *, drawn: str = "chosen") -> None:
        """Record every row of a table of markers, or none if one is faulty.

        `y` has their classes in the same order, or names the column that does.
        """
        table = as_table(X)
        if isinstance(y, str):
            y = table.column(Names(table.names).require(y, "column"))
            table = as_table(table.frame.drop(columns=y.name))
        if np.ndim(y) != 1 or len(y) != len(table) or not len(table):
            raise InputError(f"Give a class for each of the table's {len(table)} rows.")
        at_most(MAX_SPECIMENS, len(table), "specimens", "This is a tool for small studies.")
        before, labels, new = (self._markers, self._entries), self._spelled(list(y)), []
        try:
            self._markers = self._markers or _checked(list(table.names))
            for place, (label, row) in enumerate(zip(labels, self._rows(table), strict=True)):
                with about(f"Specimen {place + 1} of the table"):
                    number = self._next_number() + place
                    new.append(_specimen(self._markers, number, label, row, drawn, ""))
            self._keep([*self._entries, *new])
            if len(self._labels()) > 1:  # or else the other classes may be in the next table
                _ = self._state
        except InputError:
            self._markers = before[0]
            self._keep(before[1])
            raise

    def __repr__(self) -> str:
        return f"<MarkerStudy: {len(self._markers)} markers, specimens {self.counts}>"

    @cached_property
    def _state(self) -> MarkerState:
        classes, given = as_classes(self._labels()), self._settings
        floor = 0 if given["floor"] is None else given["floor"]
        terms = ClassSettings(classes, **given | {"floor": floor}, random_state=self._seed)
        return MarkerState(terms, self._markers, self.specimens, self._earlier, self._discount)

    def _labels(self) -> list[Any]:
        labels = {specimen.label for specimen in (*self._earlier, *self.specimens)}
        return sorted(labels, key=lambda label: (isinstance(label, str), label))

    def _spelled(self, labels: list[Any]) -> list[Any]:
        """As the study spells them. Once it has its classes, another is taken for a slip."""
        labels = [label.item() if isinstance(label, np.generic) else label for label in labels]
        if empty := [n for n, label in enumerate(labels, 1) if pd.isna(label) or label == ""]:
            raise InputError(f"Specimen {empty[0]} has no class. Fill it in or remove it.")
        try:
            classes = self._state.design.classes
        except InputError:
            first: dict[str, Any] = {}
            every = [first.setdefault(fold(str(each)), each) for each in (*self._labels(), *labels)]
            return every[len(every) - len(labels) :]
        return [classes.values[classes.index(label)] for label in labels]

    def _rows(self, table: CaseTable) -> list[dict[str, Any]]:
        """Each row's cells by marker. Other columns are passed over."""
        found = Names(table.names).match(self._markers)
        if not table.named and len(table.names) == len(self._markers):
            found = {name: place for place, name in enumerate(self._markers)}
        if absent := [name for name in self._markers if name not in found]:
            raise InputError(f"The table has no column for the marker {listed(absent)}.")
        columns = (_cells(table, found[name]) for name in self._markers)
        return [dict(zip(self._markers, row, strict=True)) for row in zip(*columns, strict=True)]

    def _content(self) -> dict[str, Any]:
        earlier = [specimen.entry() for specimen in self._earlier]
        own = {"markers": self._markers, "discount": self._discount, "earlier": earlier}
        return {"version": 2, "seed": self._seed, **self._settings, **own}

    @classmethod
    def _restored(cls, stored: files.AnyStoredStudy) -> Self:
        if not isinstance(stored, files.StoredMarkerStudy):
            raise InputError("This is a study of bins. Study.load opens it.")
        settings = stored.model_dump(exclude={"seed", "markers", "earlier", "specimens"})
        study = cls(**settings, random_state=stored.seed)
        study._markers = _checked(stored.markers) if stored.markers else []
        checked = partial(_specimen, study._markers)
        study._earlier = stored.entries(checked, "earlier")
        study._keep(stored.entries(checked))
        return study


def _cells(table: CaseTable, position: int) -> list[Any]:
    """With the word, such as `neg`, that the reader of its file turned into 0."""
    cells, zeros = table.column(position), table.reading(table.names[position]).zeros
    return [zeros[0] if zeros and cell == 0 else cell for cell in cells.astype(object).fillna("")]


def _checked(markers: list[str]) -> list[str]:
    if not markers:
        raise InputError("A study needs at least one marker.")
    at_most(MAX_MARKERS, len(markers), "markers", "Keep those that you expect to matter.")
    return Choices(markers, "marker").texts


def _specimen(
    markers: Sequence[str], number: int, label: Any, results: Any, drawn: str, note: str
) -> Specimen:
    given = Choices(markers, "marker").given(results, "The specimen")
    values = {name: recorded(name, given.get(place)) for place, name in enumerate(markers)}
    if set(values.values()) == {None}:
        raise InputError("It has no result for any marker. Fill one in or remove it.")
    return new_specimen(number, label, None, values, drawn, note)


def _plain(setting: Any) -> Any:
    """A copy that a file can hold. A class is found by its text."""
    if isinstance(setting, Mapping | pd.Series):
        return {str(key): _plain(value) for key, value in setting.items()}
    if isinstance(setting, list | tuple | np.ndarray):
        return [_plain(value) for value in setting]
    return setting.item() if isinstance(setting, np.generic) else setting
