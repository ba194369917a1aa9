"""`workup study new`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from workup.cli.outputs import check_outputs
from workup.cli.reading import Encoding, Sheet, Target
from workup.cli.study.flags import (
    Random,
    Specimens,
    StudyFile,
    items,
    number,
    numbers_by_name,
    pairs,
    read_specimens,
)
from workup.errors import InputError, listed, notify

Texts = list[str] | None

_MAX_SEEN_LEVELS = 12


def _flag(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def new(
    file: StudyFile,
    classes: Annotated[
        Texts, _flag("NAME", "A class. By default, those in --prior or the tables.", "--class")
    ] = None,
    bins: Annotated[int | None, _flag("N", "The number of bins, if there are no columns.")] = None,
    column: Annotated[
        Texts, _flag("NAME[=A,B]", "A column and its levels, by default those in the tables.")
    ] = None,
    cuts: Annotated[Texts, _flag("NAME=X,Y", "A numeric column and its cut points.")] = None,
    genes: Annotated[str | None, _flag("A,B,C", "Measured genes: columns of 0 and 1.")] = None,
    prior: Annotated[Texts, _flag("CLASS=4,2,1", "A pseudo-count for each bin.")] = None,
    guess: Annotated[
        Texts, _flag("CLASS[:COL:LEVEL]=70%", "A guess at a level's share. Needs --worth.")
    ] = None,
    worth: Annotated[
        Texts, _flag("[CLASS=]CASES", "The strength of a guessed, pathway or flat prior.")
    ] = None,
    earlier: Annotated[
        Path | None, _flag("TABLE", "An earlier study, added to the prior. Needs --target.")
    ] = None,
    discount: Annotated[float, _flag("SHARE", "An earlier case's worth; 0.5 by default.")] = 0.5,
    network: Annotated[Path | None, _flag("BNET", "Priors from a BoolNet file.")] = None,
    off: Annotated[Texts, _flag("CLASS=A,B", "Genes held off in a class's network.")] = None,
    on: Annotated[Texts, _flag("CLASS=A,B", "Genes held on in a class's network.")] = None,
    statements: Annotated[
        Texts, _flag("CLASS=FILE", "Lines such as 'if ATM and not Wip1 then p53'.")
    ] = None,
    trust: Annotated[float, _flag("SHARE", "The weight of pathways; 0.5 by default.")] = 0.5,
    prevalence: Annotated[Texts, _flag("CLASS=SHARE", "A class's share of the population.")] = None,
    prevalence_worth: Annotated[
        float | None, _flag("CASES", "Makes the prevalence uncertain.")
    ] = None,
    cost: Annotated[Texts, _flag("CLASS=PRICE", "A specimen's price; 1 by default.")] = None,
    loss: Annotated[Texts, _flag("TRUTH[:DECISION]=LOSS", "An error's loss; 1 by default.")] = None,
    floor: Annotated[Texts, _flag("[CLASS=]SHARE", "A least share of the specimens.")] = None,
    guard: Annotated[bool, typer.Option(help="Allow that the prior may be wrong.")] = True,
    seed: Annotated[int, _flag("N", "Settles ties and seeds simulations.")] = 0,
    specimens: Specimens = None,
    target: Target = None,
    random: Random = False,
    sheet: Sheet = None,
    encoding: Encoding = None,
) -> None:
    """Start a study file. Repeat a flag for each class or column; an unstated prior is flat."""
    from workup.cli.study.priors import Knowledge, losses
    from workup.study import Study, files
    from workup.study.settings import as_classes

    check_outputs([file], [])
    _refuse_existing(file)
    columns = _stated_columns(genes, column, cuts)
    worded = [name for name, spec in columns.items() if not isinstance(spec, dict)]
    new_table, old_table = (
        None if path is None else read_specimens(path, target, worded, sheet, encoding)
        for path in (specimens, earlier)
    )
    tables = [table for table in (new_table, old_table) if table is not None]
    counts = {
        name: [number("--prior", count) for count in items(text)]
        for name, text in pairs("--prior", prior, "CLASS=4,2,1").items()
    }
    if columns and bins is not None:
        raise InputError("Give either --bins or columns, which make the bins themselves.")
    listing = [len(row) for row in counts.values() if len(row) > 1]
    has_bin = any("bin" in map(str.casefold, table.columns) for table in tables)
    if tables and not columns and bins is None and not (listing and has_bin):
        columns = {name: None for name in tables[0].columns if name != target}
    columns = {name: spec or _levels_seen(name, tables) for name, spec in columns.items()}
    if not columns and bins is None and not listing:
        raise InputError("Say what is measured, with --column, --cuts, --genes or --bins.")

    seen = sorted({str(label) for table in tables for label in table[target]})
    if len(names := classes or (list(counts) if len(counts) >= max(len(seen), 2) else seen)) < 2:
        raise InputError("Name the classes, two or more, with --class NAME for each.")
    n_bins = bins if bins is not None else (listing or [0])[0]
    knowledge = Knowledge(as_classes(names), columns, n_bins, _one_or_each("--worth", worth))
    knowledge.take_counts(counts)
    knowledge.take_guesses(numbers_by_name("--guess", guess))
    knowledge.take_pathways(genes, network, off, on, statements, trust)
    alpha = knowledge.priors()
    if old_table is not None:
        alpha = knowledge.with_earlier(alpha, old_table, str(target), discount)

    study = Study(
        alpha,
        numbers_by_name("--prevalence", prevalence) or None,
        prevalence_worth=prevalence_worth,
        columns=columns or None,
        loss=losses(knowledge.classes, numbers_by_name("--loss", loss)),
        costs=numbers_by_name("--cost", cost),
        floor=_one_or_each("--floor", floor),
        guard=guard,
        random_state=seed,
    )
    if new_table is not None:
        study.add_table(new_table, str(target), drawn="random" if random else "chosen")
    with files.locked(file):
        _refuse_existing(file)
        study._write(file)
    if not prevalence:
        notify(
            "With no --prevalence, the classes' shares are learned from --random specimens only."
        )
    print(
        f"Started {file}: classes {listed(names)}, {len(study.decisions):,} bins, "
        f"{len(study.specimens):,} specimens."
    )


def _refuse_existing(file: Path) -> None:
    if file.exists():
        raise InputError(f"{file} exists, and would be lost. Choose another name.")


def _stated_columns(genes: str | None, column: Texts, cuts: Texts) -> dict[str, Any]:
    """In the order that numbers the bins. None stands for the levels in the tables."""
    specs: list[tuple[str, Any]] = [(gene, [0, 1]) for gene in items(genes or "")]
    for text in column or ():
        name, equals, levels = text.partition("=")
        specs.append((name.strip(), items(levels) if equals else None))
    for name, text in pairs("--cuts", cuts, "NAME=X,Y").items():
        specs.append((name, {"cuts": [number("--cuts", cut) for cut in items(text)]}))
    if len(dict(specs)) < len(specs):
        raise InputError(f"A column is named twice among {listed(name for name, _ in specs)}.")
    return dict(specs)


def _levels_seen(name: str, tables: list[Any]) -> Any:
    from workup.data.names import Names
    from workup.data.values import parse_number
    from workup.study.bins import BinnedColumn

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
    notify(f"Column {name!r} has the levels {listed(levels, 12)}; no other can be added later.")
    return levels


def _one_or_each(flag: str, texts: Texts) -> float | dict[str, float] | None:
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return number(flag, texts[0])
    return numbers_by_name(flag, texts) or None
