"""The `workup` command: flags in, one call to a workflow, text out."""

import sys
from collections.abc import Sequence

from workup.errors import InputError, cause_of


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: 0 on success, 2 with one message on bad input."""
    from workup.cli.app import app
    from workup.cli.console import forgiving_streams, printing_notices

    with forgiving_streams(), printing_notices():
        try:
            app(arguments, prog_name="workup", windows_expand_args=False)
        except (InputError, OSError) as error:
            print(f"Error: {cause_of(error)}", file=sys.stderr)
            sys.exit(2)
