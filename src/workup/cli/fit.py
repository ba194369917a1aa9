"""`workup fit`: learn a policy, check it on unseen cases, and save it."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from workup import workflows
from workup.cli import flags, summary, terms
from workup.cli.console import progress_bars
from workup.cli.flags import Texts, argument, option
from workup.workflows.options import CasesFile


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """The libraries' many objects live to the end, so scanning them for garbage is wasted."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def fit(
    cases: Annotated[Path, argument("CASES", "Past cases, one in each row.")],
    *,
    target: flags.Target,
    output: flags.ModelOutput,
    goal: flags.Goal,
    report: flags.Report,
    certificate: terms.Certificate,
    drop: Annotated[Texts, option("COL", "A column to leave out. Repeatable.")] = None,
    group: flags.Group = None,
    belief: Annotated[
        str | None,
        option(
            "NAME",
            "The statistical model of the results. The default, auto, combines several. Or name "
            "one, such as gaussian, subgroups or forest.",
        ),
    ] = None,
    method: Annotated[
        str | None,
        option(
            "NAME",
            "Train a neural network as the policy, by this method: shared, network, diagonal, "
            "full, expected or janisch. Needs --error-cost.",
        ),
    ] = None,
    covariance: Annotated[
        str | None,
        option(
            "KIND",
            "How the Gaussian model relates the columns: diagonal (not at all), full (every pair) "
            "or sparse (only some pairs, which it learns).",
        ),
    ] = None,
    unlabelled: Annotated[
        Path | None, option("FILE", "More cases to learn from, whose diagnosis is not known.")
    ] = None,
    min_coverage: Annotated[
        float | None,
        option(
            "SHARE",
            "Leave out any test that was recorded for less than this share of the cases, such as "
            "0.25.",
        ),
    ] = None,
    seed: flags.Seed = 0,
    compute: flags.Jobs,
    reading: flags.Reading,
) -> None:
    """Learn a policy from past cases and a price list."""
    named: dict[str, object] = {
        "belief": belief,
        "method": method,
        "covariance": covariance,
        "random_state": seed,
    }
    named["min_coverage"] = min_coverage
    settings = {name: value for name, value in named.items() if value is not None}
    with _fewer_collections(), progress_bars():
        result = workflows.fit_and_judge(
            CasesFile(cases, target, group, reading),
            replace(goal, settings={**goal.settings, **settings}),
            output,
            report,
            compute,
            drop=drop or (),
            unlabelled=unlabelled,
            certificate=certificate,
        )
    summary.show(result, report, output)
