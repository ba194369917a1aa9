"""A model's answers in the API's terms."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from workup._utils.atomic import digest_of
from workup.data.names import Names
from workup.errors import InputError, suggestion
from workup.loading import load_policy
from workup.policy.advising import consult
from workup.policy.entry import Entry, read_by_test, read_results, read_rounds
from workup.policy.fitted import FittedPolicy
from workup.problem.menu import Test
from workup.web import display
from workup.web.messages import Answer, Case, ColumnFacts, ModelFacts, Query, TestFacts
from workup.web.offer import offer
from workup.web.record import CaseRecord, Typed

# "<0.1" is read as a little under 0.1, which is no reason to query it when 0.1 is the lowest.
_RANGE_TOLERANCE = 1e-5


class Bedside:
    """Holds what depends on the model alone, and nothing of any case."""

    def __init__(
        self, fitted: FittedPolicy, name: str, note: str | None = None, digest: str = ""
    ) -> None:
        self.fitted, self._task = fitted, fitted.goal.task
        self._inputs = Names(self._task.schema.inputs)
        self._columns = {
            c.name: c for c in self._task.schema.columns if c.name in self._task.priced
        }
        self.facts = ModelFacts(
            name=name,
            note=note,
            classes=[str(label) for label in self._task.labels.plain],
            columns=[
                ColumnFacts(
                    name=column.name,
                    kind="number" if column.categories is None else "category",
                    categories=None if column.categories is None else list(column.offered),
                    low=column.low,
                    high=column.high,
                    label=column.reading.label,
                    unit=column.reading.unit,
                    ordered=column.reading.kind == "ordered",
                    blank="result" if column.reading.blank_is_result else "unknown",
                    has_rare_categories=len(column.offered) < len(column.categories or ()),
                )
                for column in self._columns.values()
            ],
            tests=[_facts_of(test) for test in self._task.menu.tests],
            max_cost=fitted.goal.max_cost,
            in_rounds=fitted.goal.rounds is not None,
            max_rounds=fitted.goal.rounds.max_rounds if fitted.goal.rounds else None,
            digest=digest,
            certificate=None if fitted.certificate is None else str(fitted.certificate),
        )
        self._opening = self._work_out(Case())

    @classmethod
    def of_file(cls, model_file: Path, name: str, note: str | None = None) -> "Bedside":
        return cls(load_policy(model_file), name, note, digest_of(model_file) or "")

    def answer(self, case: Case) -> Answer:
        if case.results or case.ordered or case.unavailable or case.by_test or case.choice:
            return self._work_out(case)
        return self._opening

    def _work_out(self, case: Case) -> Answer:
        if case.choice and case.ordered is None:
            raise InputError("choice needs ordered: a test's price depends on those before it.")
        task, rules, unused = self._task, self.fitted.goal.rules, list[str]()
        results = self._sift(case.results, unused)
        of_tests = {test: self._sift(own, unused) for test, own in (case.by_test or {}).items()}
        entry, by_test = read_results(task, results), read_by_test(task, rules, of_tests)
        stated = None if case.by_test is None else by_test
        consultation = consult(self.fitted, entry, case.ordered, case.unavailable, stated)
        advice, outcomes, prices, barred = consultation
        record = CaseRecord(
            task,
            Typed(results, entry),
            {t: Typed(own, by_test[t]) for t, own in zip(by_test, of_tests.values(), strict=True)},
            read_rounds(task, case.ordered or []),
            case.unavailable,
        )
        queries = self._queries(None, entry)
        queries += [
            q for test, own in by_test.items() for q in self._queries(rules.names[test], own)
        ]
        fields: dict[str, Any] = advice.to_dict() | {"diagnosis": str(advice.diagnosis)}
        for side in ("leading", "runner_up"):
            fields["evidence"][side] = str(fields["evidence"][side])
        return Answer(
            **fields,
            outcomes=outcomes,
            prices=prices,
            barred=barred,
            queries=queries,
            unused=unused,
            offer=offer(self.fitted, case.choice, record, consultation) if case.choice else None,
            display=display.of_case(self.fitted.goal, consultation, record),
        )

    def _sift(self, cells: Mapping[str, object], unused: list[str]) -> dict[str, object]:
        """The results that the model uses. The names of the others are added to `unused`."""
        results: dict[str, object] = {}
        for key, cell in cells.items():
            name = self._task.schema.inputs[self._inputs.require(key, "column")]
            column = self._columns.get(name)
            if column is None or (column.categories == () and cell is not None):
                unused.append(name)
            elif column.categories and column.read(cell) is None:
                hint = suggestion(cell, column.offered) if column.offered else "Leave it empty."
                hint += " A rare one can be typed too." * (column.offered != column.categories)
                raise InputError(f"Column {name!r} has no category {cell!r}. {hint}")
            elif column.categories is None and isinstance(cell, bool):
                raise InputError(f"Column {name!r} needs a number, not {str(cell).lower()}.")
            elif name in results:
                raise InputError(f"Column {name!r} is given twice; keep one result.")
            else:
                results[name] = cell
        return results

    def _queries(self, test: str | None, entry: Entry) -> list[Query]:
        queries, values = [], entry.as_read
        for index in np.flatnonzero(np.isfinite(values)):
            column, value = self._task.schema.columns[index], float(values[index])
            if column.low is None or column.high is None:
                continue
            nearest = min(max(value, column.low), column.high)
            if not math.isclose(value, nearest, rel_tol=_RANGE_TOLERANCE):
                place: dict[str, Any] = {"test": test, "column": column.name, "value": value}
                message = display.out_of_range(column, value)
                queries.append(Query(**place, low=column.low, high=column.high, message=message))
        return queries


def _facts_of(test: Test) -> TestFacts:
    facts: dict[str, Any] = asdict(test) | {"intake": test.at_intake}
    if isinstance(test.turnaround, str):
        facts["turnaround"] = None
    return TestFacts(**facts)
