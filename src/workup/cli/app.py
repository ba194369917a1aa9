"""The list of commands."""

from typing import Annotated

import typer

from workup import __version__
from workup.cli.advise import advise
from workup.cli.check import check
from workup.cli.demo import demo
from workup.cli.expanding import expanded
from workup.cli.export import export
from workup.cli.fit import fit
from workup.cli.monitor import monitor, refit
from workup.cli.pivot import pivot
from workup.cli.replay import replay
from workup.cli.retarget import retarget
from workup.cli.serve import serve, workbench
from workup.cli.study.commands import app as study
from workup.cli.validate import validate

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,  # plain help: quicker, and brackets in users' text stay as they are
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"workup {__version__}")
        raise typer.Exit


@app.callback()
def _workup(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Diagnosis on a budget: which test to order next, when to stop, and when to refer."""


app.command(short_help="See what workup does, on example data.")(demo)
app.command("app")(workbench)
app.command(short_help="Show how a table of cases is read.")(expanded(check))
app.command(short_help="Turn a laboratory export into a table of cases.")(pivot)
app.command()(expanded(fit))
app.command()(expanded(retarget))
app.command("next")(advise)
app.command()(expanded(replay))
app.command()(expanded(validate))
app.command()(serve)
app.command()(expanded(export))
app.command(short_help="Check that a policy in use still works as expected.")(expanded(monitor))
app.command(short_help="Fit a model again on newer cases, with the same settings.")(expanded(refit))
app.add_typer(study, name="study")
