"""A model's answers in the API's terms."""

import math
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from workup._utils.arrays import Floats
from workup._utils.atomic import digest_of
from workup.data.names import Names
from workup.errors import InputError, suggestion
from workup.loading import load_policy
from workup.policy.advising import consult, read_results
from workup.policy.fitted import FittedPolicy
from workup.problem.menu import Test
from workup.web.messages import Answer, Case, ColumnFacts, ModelFacts, Query, TestFacts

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
        if case.results or case.ordered or case.unavailable:
            return self._work_out(case)
        return self._opening

    def _work_out(self, case: Case) -> Answer:
        results, unused = self._sift(case)
        entry = read_results(self._task, results)
        advice, outcomes, prices, barred = consult(
            self.fitted, entry, case.ordered, case.unavailable
        )
        fields: dict[str, Any] = advice.to_dict() | {"diagnosis": str(advice.diagnosis)}
        for side in ("leading", "runner_up"):
            fields["evidence"][side] = str(fields["evidence"][side])
        return Answer(
            **fields,
            outcomes=outcomes,
            prices=prices,
            barred=barred,
            queries=self._queries(entry.as_read),
            unused=unused,
        )

    def _sift(self, case: Case) -> tuple[dict[str, object], list[str]]:
        """The results that the model uses, and the names of the others."""
        results: dict[str, object] = {}
        unused = []
        for key, cell in case.results.items():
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
            else:
                results[key] = cell
        return results, unused

    def _queries(self, values: Floats) -> list[Query]:
        queries = []
        for index in np.flatnonzero(np.isfinite(values)):
            column, value = self._task.schema.columns[index], float(values[index])
            if column.low is None or column.high is None:
                continue
            nearest = min(max(value, column.low), column.high)
            if not math.isclose(value, nearest, rel_tol=_RANGE_TOLERANCE):
                queries.append(
                    Query(column=column.name, value=value, low=column.low, high=column.high)
                )
        return queries


def _facts_of(test: Test) -> TestFacts:
    facts: dict[str, Any] = asdict(test) | {"intake": test.at_intake}
    if isinstance(test.turnaround, str):
        facts["turnaround"] = None
    return TestFacts(**facts)
