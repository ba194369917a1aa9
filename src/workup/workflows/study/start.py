"""Start a study file. What goes unstated about its classes and columns is read from its tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from workup.data.names import Names
from workup.data.values import parse_number
from workup.errors import InputError, listed, notify
from workup.study import files
from workup.study.base import BaseStudy, write_study
from workup.study.bins import BinnedColumn
from workup.study.settings import as_classes
from workup.study.study import Study
from workup.workflows.options import PathwayOptions, PriorOptions, SpecimenOptions
from workup.workflows.outputs import check_outputs
from workup.workflows.study.priors import Knowledge, losses
from workup.workflows.study.progress import read_specimens

_MAX_SEEN_LEVELS = 12


def start_study(
    file: Path,
    classes: Sequence[str],
    bins: int | None,
    priors: PriorOptions,
    pathways: PathwayOptions,
    specimens: SpecimenOptions,
    settings: Mapping[str, Any],
) -> Study:
    """`settings` are the arguments of `Study` after its prior, with two differences.

    A column's levels may be None, for those in the tables, and `loss` is by TRUTH[:DECISION].
    """
    refuse_existing(file)
    columns, target = settings["columns"], str(specimens.target)
    worded = [name for name, spec in columns.items() if not isinstance(spec, dict)]
    new_table, old_table = (
        None if path is None else read_specimens(path, specimens, worded)
        for path in (specimens.path, priors.earlier)
    )
    tables = [table for table in (new_table, old_table) if table is not None]
    if columns and bins is not None:
        raise InputError("Give either --bins or columns, not both: the columns define the bins.")
    listing = [len(row) for row in priors.counts.values() if len(row) > 1]
    has_bin = any("bin" in map(str.casefold, table.columns) for table in tables)
    if tables and not columns and bins is None and not (listing and has_bin):
        columns = {name: None for name in tables[0].columns if name != target}
    columns = {name: spec or _levels_seen(name, tables) for name, spec in columns.items()}
    if not columns and bins is None and not listing:
        raise InputError("Say what is measured, with --column, --cuts, --genes or --bins.")

    seen = sorted({str(label) for table in tables for label in table[target]})
    names = classes or (list(priors.counts) if len(priors.counts) >= max(len(seen), 2) else seen)
    if len(names) < 2:
        raise InputError("Name the classes, two or more, with --class NAME for each.")
    n_bins = bins if bins is not None else (listing or [0])[0]
    knowledge = Knowledge(as_classes(names), columns, n_bins, priors.worth)
    knowledge.take_counts(priors.counts)
    knowledge.take_guesses(priors.guesses)
    knowledge.take_pathways(pathways)
    alpha = knowledge.priors()
    if old_table is not None:
        alpha = knowledge.with_earlier(alpha, old_table, target, priors.discount)

    loss = losses(knowledge.classes, settings["loss"])
    study = Study(alpha, **{**settings, "columns": columns or None, "loss": loss})
    if new_table is not None:
        study.add_table(new_table, target, drawn=specimens.drawn)
    create(file, study, settings)
    return study


def create(file: Path, study: BaseStudy, settings: Mapping[str, Any]) -> None:
    with files.locked(file):
        refuse_existing(file)
        write_study(file, study)
    if not settings["prevalence"]:
        notify(
            "You gave no --prevalence, so the classes are taken as equally common at first. Only "
            "specimens that you add with --random can change that."
        )


def refuse_existing(file: Path) -> None:
    check_outputs([file], [])
    if file.exists():
        raise InputError(f"{file} exists, and would be lost. Choose another name.")


def _levels_seen(name: str, tables: list[Any]) -> Any:
    if not tables:
        raise InputError(f"Give the levels of {name!r}, as in --column '{name}=low,high'.")
    found = [table.iloc[:, Names(table.columns).require(name, "column")] for table in tables]
    seen = {value for values in found for value in values.dropna()}
    if not seen:
        raise InputError(f"Column {name!r} is empty. Name the columns to use with --column.")
    if all(parse_number(str(value)) is not None for value in seen):
        seen = {parse_number(str(value)) for value in seen}
    if len(seen) > _MAX_SEEN_LEVELS:
        raise InputError(
            f"Column {name!r} has {len(seen)} different values. Give cut points with --cuts, or "
            "name the columns to use with --column."
        )
    levels = [int(v) if isinstance(v, float) else v for v in BinnedColumn.seen(name, seen).spec]
    notify(
        f"Column {name!r} has the levels {listed(levels, 12)}. You cannot add other levels later."
    )
    return levels
