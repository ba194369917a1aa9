"""The columns, classes and prices that a model is fitted for, and its training cases."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Floats, Ints
from workup._utils.checks import amount
from workup._utils.limits import MAX_PRICED_COLUMNS
from workup.data.dictionary import matched, readings_of
from workup.data.frames import CaseTable, as_table
from workup.data.names import Names
from workup.data.oddities import point_out_long_form
from workup.data.schema import Schema
from workup.errors import InputError, listed, notify
from workup.problem.labels import Labels
from workup.problem.menu import Menu, as_menu
from workup.problem.ordering import OrderingRules
from workup.problem.repeats import digests, with_repeats

_RARELY = 0.2  # of the cases


@dataclass(frozen=True)
class Cases:
    """Encoded cases: `values` (cases, columns), class indices, and patient numbers if any."""

    values: Floats
    truth: Ints
    groups: Ints | None = None
    grouped: bool = False  # by the user; otherwise `groups` only joins repeated rows

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def patients(self) -> Ints:
        """Without `groups`, each case is a patient of its own."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def take(self, rows: Ints) -> "Cases":
        groups = None if self.groups is None else self.groups[rows]
        return Cases(self.values[rows], self.truth[rows], groups, self.grouped)

    def sample(self, most: int, seed: int) -> "Cases":
        if len(self) <= most:
            return self
        return self.take(
            np.sort(np.random.default_rng(seed).choice(len(self), most, replace=False))
        )


@dataclass(frozen=True, eq=False)
class Task:
    schema: Schema
    labels: Labels
    menu: Menu
    class_counts: Ints
    grouped: bool = False  # whether its training cases came with their patients
    digests: Ints | None = None  # of its training rows. No file holds them.

    @classmethod
    def of(cls, settings: Mapping[str, Any], X: Any, y: Any) -> "Task":
        """For an estimator's arguments."""
        task = cls.learn(X, y, settings["menu"], settings["dictionary"])
        return task.well_recorded(settings["min_coverage"])

    @classmethod
    def learn(cls, X: Any, y: Any, menu: Any, dictionary: Any = None) -> "Task":
        """`dictionary` has the checked rows of one. Without a `menu`, identifiers are left out."""
        table = as_table(X)
        if not len(table) or not table.names:
            raise InputError(f"The table has {len(table)} cases and {len(table.names)} columns.")
        table = table.described(matched(readings_of(dictionary or ()), table.names))
        labels = Labels.learn(y)
        truth = _one_for_each(len(table), "y", labels.encode(y))
        ignored = [name for name in table.names if table.reading(name).kind == "ignore"]
        prices = _matched(menu, table.names, ignored)
        priced = _revealed(prices)
        if len(priced) > MAX_PRICED_COLUMNS:
            raise InputError(
                f"{len(priced)} columns are priced, and the limit is {MAX_PRICED_COLUMNS}; "
                "drop some."
            )
        schema = Schema.learn(table, priced)
        point_out_long_form(table.frame, truth)
        if menu is None and 0 < len(found := schema.identifiers(table, truth)) < len(priced):
            notify(
                f"Left out as an identifier: column {listed(found)}. "
                "If it is a result, name it in a price list."
            )
            schema = replace(
                schema, columns=tuple(c for c in schema.columns if c.name not in found)
            )
            prices = _matched(None, schema.names)
        for column in schema.columns:
            if column.categories == ():
                notify(
                    f"Column {column.name!r} has another word in nearly every row, like an "
                    "identifier. Nothing is learned from it."
                )
        return cls(schema, labels, prices, np.bincount(truth))

    @cached_property
    def shares(self) -> Floats:
        """(classes,): of the training cases."""
        return np.asarray(self.class_counts / self.class_counts.sum())

    @cached_property
    def priced(self) -> Collection[str]:
        """The columns that this menu can reveal."""
        return _revealed(self.menu)

    def with_menu(self, menu: Any) -> "Task":
        if menu is not None:
            menu = as_menu(menu)
            inputs = Names(self.schema.inputs)
            found = (inputs.find(name) for name in _revealed(menu))
            named = {self.schema.inputs[position] for position in found if position is not None}
            if left_out := sorted(named - set(self.schema.names)):
                raise InputError(
                    f"Column {listed(left_out)} was left out when the model was fitted, so it "
                    "cannot be priced now. Fit again with this price list."
                )
        return replace(self, menu=_matched(menu, self.schema.names))

    def well_recorded(self, min_coverage: Any) -> "Task":
        """Without the paid tests that are on record for a smaller share of the training cases.

        If that is None, rare ones are only pointed out. Those that others need are kept.
        """
        least = _RARELY if min_coverage is None else amount(min_coverage, "min_coverage")
        if least > 1:
            raise InputError(f"min_coverage is a share, such as 0.25, not {least:g}.")
        n_cases = self.class_counts.sum()
        recorded = {c.name: (n_cases - c.gaps) / n_cases for c in self.schema.columns}
        tests, rules = self.menu.tests, OrderingRules(self.menu, self.schema.names)
        coverage = [max(recorded[name] for name in test.reveals) for test in tests]
        wanted = [i for i, test in enumerate(tests) if test.required or coverage[i] >= least]
        kept = {*rules.in_buying_order(wanted), *np.flatnonzero(rules.intake).tolist()}
        # A test with no result at all is never ordered, so it needs no pointing out.
        harmless = {i for i, share in enumerate(coverage) if not share and min_coverage is None}
        if not (rare := sorted({*range(len(tests))} - kept - harmless)):
            return self
        named = ", ".join(f"{tests[i].name!r} ({coverage[i]:.0%})" for i in rare[:8])
        named += f" and {len(rare) - 8} more" * (len(rare) > 8)
        if min_coverage is None:
            notify(
                f"Few training cases have a result for test {named}. Little is known of it, and "
                "a replay pays for it in vain. min_coverage (--min-coverage) can leave it out."
            )
            return self
        if not kept:
            raise InputError(f"min_coverage={least:g} leaves no test: {named}.")
        notify(f"Left out, as on record for under {100 * least:g}% of the cases: test {named}.")
        return replace(self, menu=Menu([tests[index] for index in sorted(kept)]))

    def encode(self, X: Any, singly: bool = True) -> Floats:
        """(cases, columns) floats: a number, a category's position, or NaN.

        A column that this menu cannot reveal is all NaN. `singly` is as in `Schema.checked`.
        """
        return self.schema.encode(X, self.priced, singly)

    def cases(self, X: Any, y: Any, groups: Any = None) -> Cases:
        values, truth = self.encode(X), self.labels.encode(y)
        patients = None if groups is None else pd.factorize(pd.Series(np.ravel(groups)))[0]
        for what, given, vector in (("y", y, truth), ("groups", groups, patients)):
            if vector is not None:
                _one_for_each(len(values), what, vector)
                _check_index(X, what, given)
        if patients is not None and patients.min() < 0:
            raise InputError(f"The group is missing for the case at position {patients.argmin()}.")
        return Cases(values, truth, with_repeats(values, patients), groups is not None)

    def remembering(self, cases: Cases) -> "Task":
        """With what later checks need to know of its training cases."""
        if not cases.grouped and (n_repeats := len(cases) - len(np.unique(cases.patients))):
            notify(
                f"{n_repeats:,} rows repeat an earlier one exactly, so they count as one patient "
                "with it: they stay together in every fold."
            )
        return replace(self, grouped=cases.grouped, digests=np.unique(digests(cases.values)))


def _one_for_each(n_cases: int, what: str, vector: Ints) -> Ints:
    if len(vector) != n_cases:
        raise InputError(
            f"Found inconsistent numbers of samples: X has {n_cases} cases "
            f"but {what} has {len(vector)}."
        )
    return vector


def _check_index(X: Any, what: str, given: Any) -> None:
    frame = X.frame if isinstance(X, CaseTable) and X.named else X
    if not isinstance(frame, pd.DataFrame) or not isinstance(given, pd.Series | pd.DataFrame):
        return
    if not frame.index.equals(given.index) and set(frame.index) == set(given.index):
        notify(
            f"The index of {what} has the labels of X's in another order. They are paired by "
            f"position; to pair them by label, pass {what}.loc[X.index]."
        )


def _revealed(menu: Menu) -> dict[str, None]:
    return dict.fromkeys(name for test in menu.tests for name in test.reveals)


def _matched(menu: Any, columns: tuple[str, ...], ignored: Collection[str] = ()) -> Menu:
    """The menu with its columns spelled as the table spells them."""
    if menu is None:
        return Menu({name: 1.0 for name in columns if name not in ignored})
    names = Names(columns)
    what = "column in the price list:"
    spelled = Menu(
        [
            replace(test, reveals=tuple(columns[names.require(n, what)] for n in test.reveals))
            for test in as_menu(menu).tests
        ]
    )
    priced = _revealed(spelled)
    if both := [name for name in ignored if name in priced]:
        raise InputError(
            f"The price list names column {listed(both)}, whose kind in the dictionary is "
            "'ignore'. Change one or the other."
        )
    if unpriced := [name for name in columns if name not in priced and name not in ignored]:
        notify(f"Left out for want of a price: column {listed(unpriced)}.")
    return spelled
