"""What goes to standard error: notices and progress."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from workup.errors import Notice


@contextmanager
def printing_notices() -> Iterator[None]:
    """Print each distinct notice once, as a plain line."""
    seen: set[str] = set()
    show_other = warnings.showwarning

    def show(message: Warning | str, category: type[Warning], *place: Any, **more: Any) -> None:
        if not issubclass(category, Notice):
            show_other(message, category, *place, **more)
        elif str(message) not in seen:
            seen.add(str(message))
            print(f"Note: {message}", file=sys.stderr)

    with warnings.catch_warnings(action="always", category=Notice):
        warnings.showwarning = show
        yield


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int | None], None]]:
    """Draw a bar for each piece of long work while it runs, if a person is watching.

    Yields ``update(description, done, total)``, for work whose total may be unknown.
    """
    if not sys.stderr.isatty():
        yield lambda *_: None
        return
    from rich import progress as rich
    from rich.console import Console

    from workup._utils.progress import reporting

    tasks: dict[str, rich.TaskID] = {}
    bars = rich.Progress(
        rich.TextColumn("{task.description}", markup=False),
        rich.BarColumn(),
        rich.MofNCompleteColumn(),
        rich.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )

    def update(description: str, done: int, total: int | None) -> None:
        if description not in tasks:
            tasks[description] = bars.add_task(description, total=total)
        bars.update(tasks[description], completed=done)
        if done == total:
            bars.remove_task(tasks.pop(description))

    with bars, reporting(update):
        yield update
