"""`workup study new`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from workup import workflows
from workup.cli.flags import Texts, option, pairs, switch
from workup.cli.study.flags import (
    Specimens,
    StudyFile,
    items,
    lists_by_name,
    number,
    numbers_by_name,
)
from workup.errors import InputError, listed
from workup.workflows.options import PathwayOptions, PriorOptions


def new(
    file: StudyFile,
    *,
    classes: Annotated[
        Texts, option("NAME", "A class. By default, those in --prior or the tables.", "--class")
    ] = None,
    marker: Annotated[
        Texts, option("COL", "A column of --specimens with a continuous marker. Repeatable.")
    ] = None,
    all_markers: Annotated[
        bool, switch("--all-markers", "Take every column of --specimens as a marker.")
    ] = False,
    bins: Annotated[int | None, option("N", "The number of bins, if there are no columns.")] = None,
    column: Annotated[
        Texts, option("NAME[=A,B]", "A column and its levels, by default those in the tables.")
    ] = None,
    cuts: Annotated[Texts, option("NAME=X,Y", "A numeric column and its cut points.")] = None,
    genes: Annotated[str | None, option("A,B,C", "Measured genes: columns of 0 and 1.")] = None,
    prior: Annotated[
        Texts, option("CLASS=4,2,1", "The prior, as a count of imagined cases in each bin.")
    ] = None,
    guess: Annotated[
        Texts,
        option("CLASS[:COL:LEVEL]=70%", "How often you expect a result in a class. Needs --worth."),
    ] = None,
    worth: Annotated[
        Texts, option("[CLASS=]CASES", "How many cases the prior counts as. More means surer.")
    ] = None,
    earlier: Annotated[
        Path | None, option("TABLE", "An earlier study, added to the prior. Needs --target.")
    ] = None,
    discount: Annotated[
        float, option("SHARE", "How much an earlier case counts, from 0 to 1.")
    ] = 0.5,
    network: Annotated[Path | None, option("BNET", "Priors from a BoolNet file.")] = None,
    off: Annotated[Texts, option("CLASS=A,B", "Genes held off in a class's network.")] = None,
    on: Annotated[Texts, option("CLASS=A,B", "Genes held on in a class's network.")] = None,
    statements: Annotated[
        Texts, option("CLASS=FILE", "Lines such as 'if ATM and not Wip1 then p53'.")
    ] = None,
    trust: Annotated[
        float, option("SHARE", "How far to trust the network or statements, below 1.")
    ] = 0.5,
    prevalence: Annotated[
        Texts, option("CLASS=SHARE", "A class's share of the population.")
    ] = None,
    prevalence_worth: Annotated[
        float | None, option("CASES", "Treat the prevalence as an estimate from this many cases.")
    ] = None,
    cost: Annotated[Texts, option("CLASS=PRICE", "A specimen's price; 1 by default.")] = None,
    loss: Annotated[
        Texts, option("TRUTH[:DECISION]=LOSS", "How bad this wrong diagnosis is; 1 by default.")
    ] = None,
    floor: Annotated[
        Texts, option("[CLASS=]SHARE", "The minimum share of the specimens for a class.")
    ] = None,
    guard: Annotated[bool, typer.Option(help="Allow that the prior may be wrong.")] = True,
    seed: Annotated[int, option("N", "The random seed, for ties and simulations.")] = 0,
    specimens: Specimens,
) -> None:
    """Start a study file. Repeat a flag for each class or column.

    A class without a prior gets a flat one, in which all bins are equally likely.
    """
    from workup.report.study import text

    counts = {
        name: [number("--prior", count) for count in row]
        for name, row in lists_by_name("--prior", prior, "CLASS=4,2,1").items()
    }
    guesses, strength = numbers_by_name("--guess", guess), _one_or_each("--worth", worth)
    priors = PriorOptions(counts, guesses, strength, earlier, discount)
    pathways = PathwayOptions(
        items(genes or ""),
        network,
        lists_by_name("--off", off, "CLASS=VALUE"),
        lists_by_name("--on", on, "CLASS=VALUE"),
        pairs("--statements", statements, "CLASS=VALUE"),
        trust,
    )
    settings: dict[str, Any] = {
        "prevalence": numbers_by_name("--prevalence", prevalence) or None,
        "prevalence_worth": prevalence_worth,
        "loss": numbers_by_name("--loss", loss),
        "costs": numbers_by_name("--cost", cost),
        "floor": _one_or_each("--floor", floor),
        "random_state": seed,
    }
    if marker or all_markers:
        of_bins = (classes, bins, column, cuts, genes, prior, guess, worth, network, off, on)
        if any(of_bins) or statements or not guard or (marker and all_markers):
            raise InputError(
                "Give --marker or --all-markers, and no flag for classes, bins, columns or priors: "
                "a study of markers learns those from its tables."
            )
        pilot = workflows.start_marker_study(file, marker or (), priors, specimens, settings)
        print(text.started(pilot, file))
        return
    settings |= {"columns": _stated_columns(genes, column, cuts), "guard": guard}
    study = workflows.start_study(file, classes or (), bins, priors, pathways, specimens, settings)
    print(text.started(study, file))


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


def _one_or_each(flag: str, texts: Texts) -> float | dict[str, float] | None:
    if texts and len(texts) == 1 and "=" not in texts[0]:
        return number(flag, texts[0])
    return numbers_by_name(flag, texts) or None
