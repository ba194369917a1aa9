"""The `workup` command. Commands import heavy modules when they run, to keep --help quick."""

import sys
from collections.abc import Sequence

from workup.errors import InputError


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit: 0 on success, 2 with one message on bad input."""
    from workup.cli.app import app
    from workup.cli.console import printing_notices

    try:
        with printing_notices():
            app(arguments, prog_name="workup")
    except (InputError, OSError) as error:
        message = str(error)
        if isinstance(error, OSError) and error.filename and error.strerror:
            message = f"{error.filename}: {error.strerror}."
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2)
