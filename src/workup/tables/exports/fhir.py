"""FHIR R4 Observations, from NDJSON or Bundles, as a table with a row per result."""

import json
import re
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from workup._utils.arrays import Bools, Ints
from workup._utils.limits import MAX_BUNDLE_BYTES, MAX_CELLS, refuse_past
from workup.data.codes import LOINC, Code
from workup.data.reading import ColumnReading
from workup.errors import InputError, about, listed
from workup.tables.delimited import find_encoding, text_lines
from workup.tables.observations import Observation, Result, id_in

IDS = ("patient", "encounter")
COLUMNS = (*IDS, "code", "value", "unit", "time", "status", "category")
_SUFFIXES = (".json", ".ndjson", ".jsonl")
_DATE_ALONE = re.compile(r"[12]\d{3}(-\d\d){0,2}")
_RESOURCE_TYPE = re.compile(r"([A-Z][a-z]+)+")
_NO_PATIENT = re.compile(r"(^|/)(Group|Device|Location)/|^#")
_IN_PLACE_OF_VALUE = {"pending": "pending", "failed": "no result", "void": "not available"}
_CATEGORIES = "http://terminology.hl7.org/CodeSystem/observation-category"


def is_fhir(path: Path) -> bool:
    """Whether this is a folder, or a file that starts as JSON does."""
    if not path.is_file():
        return path.is_dir()
    with path.open("rb") as stream:
        return re.match(rb'[\s\0\xef\xbb\xbf\xff\xfe[]*\{[\s\0]*"', stream.read(4096)) is not None


def read_fhir(
    paths: Sequence[Path], described: Mapping[str, ColumnReading]
) -> tuple[pd.DataFrame, dict[str, ColumnReading]]:
    """The results under `COLUMNS` and "test", and each test's code.

    A test is named as `described` names its code, or else as its first Observation does.
    """
    known = {Code.read(each.code): name for name, each in described.items() if each.code}
    names: dict[str, str] = {}
    cells: list[str] = []  # one list, since a list for each row would busy the garbage collector
    versions: list[int] = []  # for each row: its Observation's key, time of change and number
    for number, (observation, patient) in enumerate(_observations(paths)):
        key = hash((patient, observation.id or number))
        changed = observation.meta and observation.meta.last_updated
        for result in observation.results():
            code = _code_of(result, known)
            names.setdefault(code, known.get(Code.read(code)) or result.name or code)
            cells += map(sys.intern, _row(observation, patient, code, result))
            versions += key, int(1000 * changed.timestamp()) if changed else 0, number
        refuse_past(MAX_CELLS, len(cells), "cells", listed(paths, 1))
    if not cells:
        raise InputError(f"There is no FHIR Observation in {listed(paths, 3)}.")
    frame = pd.DataFrame(np.array(cells, object).reshape(-1, len(COLUMNS)), None, COLUMNS, object)
    current = _are_current(np.reshape(versions, (-1, 3)))
    uses = Counter(names.values())
    names = {code: name if uses[name] == 1 else f"{name} ({code})" for code, name in names.items()}
    frame = frame[current].assign(test=frame["code"].map(names))
    readings = {
        name: ColumnReading(code=code) for code, name in names.items() if Code.read(code).system
    }
    return frame.reset_index(drop=True), readings


def _code_of(result: Result, known: Mapping[Code, str]) -> str:
    """The dictionary's, or else LOINC's, or else the first. With none, its name has to do."""
    ranked = sorted(result.codes, key=lambda code: (code not in known, code.system != LOINC))
    return str(ranked[0]) if ranked else result.name


def _row(observation: Observation, patient: str, code: str, result: Result) -> tuple[str, ...]:
    time, encounter = observation.time, observation.encounter
    if _DATE_ALONE.fullmatch(time):  # the latest that it could be, anywhere on Earth
        with suppress(ValueError):  # it is refused with the other times
            time = f"{pd.Period(time).asfreq('D', 'end')}T23:59:59-12:00"
    codings = (coding for category in observation.category for coding in category.coding)
    kinds = (each.code for each in sorted(codings, key=lambda each: each.system != _CATEGORIES))
    visit = id_in(encounter.reference) if encounter else ""
    return (
        patient,
        visit,
        code,
        result.value or _IN_PLACE_OF_VALUE[result.state],
        result.unit,
        time,
        observation.status,
        next(kinds, ""),
    )


def _are_current(versions: Ints) -> Bools:
    """An Observation that was exported again counts once, as it was last changed."""
    key, changed, number = versions.T
    order = np.lexsort((number, changed))
    return np.isin(number, number[order][~pd.Index(key[order]).duplicated("last")])


def _observations(paths: Iterable[Path]) -> Iterator[tuple[Observation, str]]:
    """Each with its patient's id."""
    for path in paths:
        inside = (file for file in path.glob("*") if file.suffix.lower() in _SUFFIXES)
        for file in sorted(inside) if path.is_dir() else [path]:
            for place, document in _documents(file):
                with about(place):
                    yield from _within(document, {})


def _within(resource: Any, ids: Mapping[str, str]) -> Iterator[tuple[Observation, str]]:
    """`ids` has those that a Bundle's resources are referred to by."""
    kind = resource.get("resourceType") if isinstance(resource, dict) else None
    if kind == "Observation":
        observation = Observation.read(resource)
        subject = observation.subject.reference if observation.subject else ""
        yield observation, "" if _NO_PATIENT.search(subject) else ids.get(subject) or id_in(subject)
    elif kind == "Bundle":
        try:
            entries = [
                (e.get("fullUrl"), e["resource"])
                for e in resource.get("entry", ())
                if "resource" in e
            ]
            ids = {url: str(inner.get("id", "")) for url, inner in entries}
        except (AttributeError, TypeError):
            raise InputError("The entries of a Bundle are not valid FHIR R4.") from None
        for _, inner in entries:
            yield from _within(inner, ids)
    elif isinstance(resource, list):
        for inner in resource:
            yield from _within(inner, ids)
    elif kind is not None and not _RESOURCE_TYPE.fullmatch(str(kind)):
        raise InputError(f"{str(kind)[:80]!r} is not a type of FHIR resource. Export it again.")


def _documents(file: Path) -> Iterator[tuple[str, Any]]:
    """A file's one document, or each of its lines, with its place."""
    encoding = find_encoding(file, streamed=True)
    lines = enumerate(text_lines(file, encoding), 1)
    for count, (number, line) in enumerate(each for each in lines if each[1].strip()):
        if count == 0 and not line.rstrip().endswith(("}", "]")):
            refuse_past(MAX_BUNDLE_BYTES, file.stat().st_size, "bytes in one document", str(file))
            yield str(file), _parsed(line + "".join(rest for _, rest in lines), file, number)
        else:
            refuse_past(MAX_BUNDLE_BYTES, len(line), "bytes in one document", str(file))
            yield f"{file}, line {number}", _parsed(line, file, number)


def _parsed(text: str, file: Path, line: int) -> Any:
    try:
        return json.loads(text.rstrip())
    except (ValueError, RecursionError) as error:
        line += error.lineno - 1 if isinstance(error, json.JSONDecodeError) else 0
        raise InputError(
            f"{file}, line {line} is not valid JSON. The file may be cut short: export it again."
        ) from None
