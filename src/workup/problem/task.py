"""The columns, classes and prices that a model is fitted for, and its training cases."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Floats, Ints
from workup._utils.checks import amount
from workup._utils.limits import MAX_PRICED_COLUMNS
from workup.data.arguments import ColumnLike, Groups, TableLike
from workup.data.as_read import AsRead
from workup.data.dictionary import matched, readings_of
from workup.data.frames import as_table, check_pairing
from workup.data.names import Names
from workup.data.oddities import point_out_long_form
from workup.data.schema import Schema
from workup.errors import InputError, counted, listed, notify
from workup.problem.conditions import Conditions
from workup.problem.labels import Labels
from workup.problem.menu import Menu, MenuLike, as_menu
from workup.problem.ordering import OrderingRules
from workup.problem.patients import HOW_TO_SAY, patients_of
from workup.problem.repeats import digests, with_repeats
from workup.problem.rounds import Rounds
from workup.problem.settings import Settings
from workup.problem.sketch import hashed, sketch_of, visit_keys

_RARELY = 0.2  # of the cases


@dataclass(frozen=True, eq=False)
class Cases:
    """Encoded cases: `values` (cases, columns), class indices, and patient numbers if any."""

    values: Floats
    truth: Ints
    groups: Ints | None = None
    identifiers: Ints | None = None  # hashed. Without them, `groups` only joins repeated rows.
    # What a refit encodes its words and blanks from, in place of `values`. None without a table.
    as_read: AsRead | None = None
    original: "Cases | None" = None  # the same cases, before any result was drawn for them

    def __len__(self) -> int:
        return len(self.truth)

    @property
    def grouped(self) -> bool:
        return self.identifiers is not None

    @property
    def on_record(self) -> "Cases":
        return self if self.original is None else self.original

    @property
    def patients(self) -> Ints:
        """Without `groups`, each case is a patient of its own."""
        return np.arange(len(self)) if self.groups is None else self.groups

    def patients_by_class(self, n_classes: int) -> Ints:
        """(classes,): how many patients have a case of each."""
        pairs = np.unique(self.patients * n_classes + self.truth)
        return np.bincount(pairs % n_classes, minlength=n_classes)

    def take(self, rows: Ints) -> "Cases":
        groups = None if self.groups is None else self.groups[rows]
        identifiers = None if self.identifiers is None else self.identifiers[rows]
        as_read = self.as_read and self.as_read.take(rows)
        original = None if self.original is None else self.original.take(rows)
        return Cases(self.values[rows], self.truth[rows], groups, identifiers, as_read, original)

    def with_cells_of(self, others: "Cases", rows: Ints) -> "Cases":
        """`rows` is (cases, columns): which of the `others` gives each cell, or -1 to keep it."""
        values = np.where(rows < 0, self.values, np.take_along_axis(others.values, rows, 0))
        as_read = self.as_read and self.as_read.with_cells_of(_as_read(others), rows)
        return replace(self, values=values, as_read=as_read)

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
    grouped: bool = False  # whether some patient had several training cases
    patient_column: str | None = None  # that said so
    row_sketch: Bools | None = None
    patient_sketch: Bools | None = None
    digests: Ints | None = None  # of its training rows. No file holds them.

    @classmethod
    def with_cases(
        cls, settings: Settings, X: TableLike, y: ColumnLike, groups: Groups | None
    ) -> tuple["Task", Cases]:
        """For an estimator's arguments: the task, and its training cases."""
        patients = patients_of(table := as_table(X), groups)
        task = cls.learn(table, y, settings.menu, settings.dictionary, patients)
        if groups is None and task.patient_column in task.priced:
            raise InputError(
                f"Column {task.patient_column!r} names the patients, so it cannot be a test. Take "
                f"it off the price list. {HOW_TO_SAY}"
            )
        task = task.well_recorded(settings.min_coverage)
        cases = task.cases(table, y, patients)
        return task.remembering(cases), cases

    @classmethod
    def learn(
        cls,
        X: Any,
        y: Any,
        menu: MenuLike | None,
        dictionary: Sequence[Mapping[str, str]] | None = None,
        patients: pd.Series | Literal[False] = False,
    ) -> "Task":
        """`dictionary` has the checked rows of one. Without a `menu`, identifiers are left out."""
        table = as_table(X)
        if not len(table) or not table.names:
            raise InputError(f"The table has {len(table)} cases and {len(table.names)} columns.")
        table = table.described(matched(readings_of(dictionary or ()), table.names))
        labels = Labels.learn(y)
        truth = labels.encode(y)
        check_pairing(table, "y", y)
        ignored = [name for name in table.names if table.reading(name).kind == "ignore"]
        source = None if patients is False or patients.name is None else str(patients.name)
        prices = _matched(menu, table.names, ignored, source)
        priced = _revealed(prices)
        if len(priced) > MAX_PRICED_COLUMNS:
            raise InputError(
                f"{len(priced)} columns have a price, and the limit is {MAX_PRICED_COLUMNS}. "
                "Leave some out."
            )
        numbers = None if patients is False else pd.factorize(patients)[0]
        schema = Schema.learn(table, priced, numbers)
        point_out_long_form(table.frame, truth)
        if menu is None and 0 < len(found := schema.identifiers(table, truth, numbers)) < len(
            priced
        ):
            notify(
                f"A column that looks like an identifier is left out: {listed(found)}. If it is a "
                "test result, name it in a price list."
            )
            schema = replace(
                schema, columns=tuple(c for c in schema.columns if c.name not in found)
            )
            prices = _matched(None, schema.names)
        for column in schema.columns:
            if column.withheld and not column.categories:
                notify(
                    f"Column {column.name!r} looks like a name or another identifier of patients. "
                    "Nothing is learned from it, and none of it is stored."
                )
        return cls(schema, labels, prices, np.bincount(truth), patient_column=source).checked()

    def checked(self) -> "Task":
        """Itself, if the conditions of its price list make sense for its columns."""
        self.conditions.check_words(self.menu.tests, self.schema.columns)
        return self

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions.of(self.menu.tests, self.schema.columns, self.labels)

    def rules(self, max_cost: float | None = None, rounds: Rounds | None = None) -> OrderingRules:
        return OrderingRules(self.menu, self.schema.names, max_cost, rounds, self.conditions)

    @cached_property
    def shares(self) -> Floats:
        """(classes,): of the training cases."""
        return np.asarray(self.class_counts / self.class_counts.sum())

    @cached_property
    def priced(self) -> Collection[str]:
        """The columns that this menu can reveal."""
        return _revealed(self.menu)

    def with_menu(self, menu: MenuLike | None) -> "Task":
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
        return replace(self, menu=_matched(menu, self.schema.names)).checked()

    def well_recorded(self, min_coverage: float | None) -> "Task":
        """Without the paid tests that are on record for a smaller share of the training cases.

        If that is None, rare ones are only pointed out. Those that others need are kept.
        """
        least = _RARELY if min_coverage is None else amount(min_coverage, "min_coverage")
        if least > 1:
            raise InputError(
                f"min_coverage (--min-coverage) is a share, such as 0.25, not {least:g}."
            )
        n_cases = self.class_counts.sum()
        recorded = {c.name: (n_cases - c.n_missing) / n_cases for c in self.schema.columns}
        tests, rules = self.menu.tests, self.rules()
        coverage = [max(recorded[name] for name in test.reveals) for test in tests]
        vital = [test.required or test.needed_for for test in tests]
        wanted = [i for i, share in enumerate(coverage) if vital[i] or share >= least]
        kept = {*rules.in_buying_order(wanted), *np.flatnonzero(rules.intake).tolist()}
        # A test with no result at all is never ordered, so it needs no pointing out.
        harmless = {i for i, share in enumerate(coverage) if not share and min_coverage is None}
        if not (rare := sorted({*range(len(tests))} - kept - harmless)):
            return self
        named = ", ".join(f"{tests[i].name!r} ({coverage[i]:.0%})" for i in rare[:8])
        named += f" and {len(rare) - 8} more" * (len(rare) > 8)
        if min_coverage is None:
            notify(
                f"Few training cases have a result for test {named}. The missing results must be "
                "estimated, which makes the figures less certain. To leave such tests out, set "
                "min_coverage (--min-coverage)."
            )
            return self
        if not kept:
            raise InputError(
                f"min_coverage (--min-coverage) of {least:g} leaves no test, because too few "
                f"cases have each result: {named}. Lower it."
            )
        notify(
            f"A test that was recorded for under {100 * least:g}% of the cases is left out: "
            f"{named}."
        )
        return replace(self, menu=Menu([tests[index] for index in sorted(kept)]))

    def encode(self, X: Any, singly: bool = True) -> Floats:
        """(cases, columns) floats: a number, a category's position, or NaN.

        A column that this menu cannot reveal is all NaN. `singly` is as in `Schema.encode`.
        """
        return self.schema.encode(X, self.priced, singly)

    def patients(self, X: Any, groups: Any) -> pd.Series | Literal[False]:
        """`patients_of` these cases, which must be known if those in training had to be."""
        table = as_table(X)
        if groups is None and self.grouped and self.patient_column in table.names:
            groups = self.patient_column
        patients = patients_of(table, groups)
        if groups is None and self.grouped and patients is False:
            raise InputError(
                "The model was fitted on a table with several rows for some patients, so that may "
                f"be true of these cases too. {HOW_TO_SAY}"
            )
        return patients

    def cases(self, X: Any, y: Any, groups: Any = None) -> Cases:
        values, truth = self.encode(table := as_table(X)), self.labels.encode(y)
        check_pairing(table, "y", y)
        patients, as_read = self.patients(table, groups), AsRead.of(self.schema, table, self.priced)
        if patients is False:
            return Cases(values, truth, with_repeats(values, None), None, as_read)
        numbers = with_repeats(values, pd.factorize(patients)[0])
        return Cases(values, truth, numbers, hashed(patients), as_read)

    def relearned(self, cases: Cases) -> tuple["Task", Cases]:
        """The task of a refit on these cases, and its training cases.

        It has the same tests and classes. All that describes cases comes from these alone.
        """
        schema = _as_read(cases).relearned(cases.values, self.priced, _named_patients(cases))
        counts = np.bincount(cases.truth, minlength=len(self.labels)).clip(1)  # a site may lack one
        task = Task(schema, self.labels, self.menu, counts, patient_column=self.patient_column)
        cases = task.recoded(cases)
        return task.remembering(cases), cases

    def recoded(self, cases: Cases) -> Cases:
        """Rows of a parsed table, as `cases` would give them if they were a table of their own."""
        values, as_read = self.values_of(cases), replace(_as_read(cases), schema=self.schema)
        groups = with_repeats(values, _named_patients(cases))
        return replace(cases, values=values, groups=groups, as_read=as_read)

    def values_of(self, cases: Cases) -> Floats:
        """(cases, columns), as this task encodes cases of the task that it was `relearned` from."""
        return _as_read(cases).recoded(cases.values, self.schema)

    def remembering(self, cases: Cases) -> "Task":
        """With what later checks need to know of its training cases."""
        if not cases.grouped and (n_repeats := len(cases) - len(np.unique(cases.patients))):
            notify(
                f"Found {counted(n_repeats, 'exact repeat')} of an earlier row. A row and its "
                "repeats count as one patient, so that a row is never used to test a policy that "
                "was trained on its copy."
            )
        rows = np.unique(digests(cases.values))
        task = replace(self, digests=rows, row_sketch=sketch_of(rows))
        if cases.identifiers is None:
            return task
        keys = visit_keys(self.schema.columns, cases.values, cases.identifiers)
        grouped = len(np.unique(cases.identifiers)) < len(cases)
        return replace(task, grouped=grouped, patient_sketch=sketch_of(keys))


def _as_read(cases: Cases) -> AsRead:
    if cases.as_read is None:
        raise TypeError("Only cases that came from a table can be encoded anew.")
    return cases.as_read


def _named_patients(cases: Cases) -> Ints | None:
    """Patient numbers from the identifiers alone, before repeated rows are joined."""
    return None if cases.identifiers is None else np.asarray(pd.factorize(cases.identifiers)[0])


def _revealed(menu: Menu) -> dict[str, None]:
    return dict.fromkeys(name for test in menu.tests for name in test.reveals)


def _matched(
    menu: MenuLike | None,
    columns: tuple[str, ...],
    ignored: Collection[str] = (),
    patients: str | None = None,
) -> Menu:
    """The menu with its columns spelled as the table spells them."""
    results = [name for name in columns if name not in ignored and name != patients]
    if menu is None:
        return Menu(dict.fromkeys(results, 1.0))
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
    if unpriced := [name for name in results if name not in priced]:
        notify(
            f"A column that has no price is left out: {listed(unpriced)}. To use one, add it to "
            "the price list."
        )
    return spelled
