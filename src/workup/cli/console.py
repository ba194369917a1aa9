"""Standard output and standard error: results on the one, notices and progress on the other."""

import errno
import io
import json
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, redirect_stdout
from pathlib import Path
from typing import Any, TextIO

from workup._utils.atomic import descriptor_of
from workup._utils.progress import reporting
from workup.errors import Notice


class _Forgiving:
    """A stream that spells out what its encoding lacks, and goes quiet when its reader leaves."""

    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        try:
            self._stream.write(text)
            self._stream.flush()
        except OSError as error:
            if error.errno not in (errno.EPIPE, errno.EINVAL):  # Windows gives the second
                raise
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)


@contextmanager
def forgiving_streams() -> Iterator[None]:
    """Neither a console's encoding nor a reader who leaves can stop the work."""
    out, err = (_Forgiving(stream or io.StringIO()) for stream in (sys.stdout, sys.stderr))
    with redirect_stdout(out), redirect_stderr(err):
        yield


def beside(*outputs: Path | None) -> AbstractContextManager[object]:
    """Print to standard error instead, if one of these files went to standard output."""
    taken = any(path is not None and descriptor_of(path) == 1 for path in outputs)
    return redirect_stdout(sys.stderr if taken else sys.stdout)


def print_json(content: Any) -> None:
    print(json.dumps(content, indent=2, default=lambda array: array.tolist()))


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
def progress_bars() -> Iterator[None]:
    """Draw a bar for each piece of long work while it runs, if a person is watching."""
    if not sys.stderr.isatty():
        yield
        return
    from rich import progress as rich
    from rich.console import Console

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
        yield
