"""Long work, in a process of its own: the page stays alive, and cancelling is immediate."""

import multiprocessing
import os
import queue
import shutil
import signal
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar, get_type_hints

from pydantic import TypeAdapter
from shiny import reactive

from workup._utils.progress import reporting
from workup.workbench.attempts import FAILED, Attempt, attempt, new_folder

Result = TypeVar("Result")
_SPAWN = multiprocessing.get_context("spawn")
_POLL_SECONDS = 0.25


class Progress(NamedTuple):
    description: str
    done: int = 0
    total: int | None = None


@dataclass(frozen=True)
class Done(Generic[Result]):
    order: Any
    folder: Path  # with the files that the work wrote
    value: Result
    notices: tuple[str, ...]


class _Run(NamedTuple):
    order: Any
    folder: Path
    process: BaseProcess
    news: "multiprocessing.Queue[Progress | Attempt[Any]]"


class Job(Generic[Result]):
    """`order` gives the argument for `work` from the present inputs, or None if they will not do.

    A run that fails or is cancelled leaves the last result as it was.
    """

    def __init__(self, work: Callable[[Any], Result], order: Callable[[], Any], needs: str) -> None:
        self._work, self.order, self._needs = work, order, needs
        self._run: _Run | None = None
        self.when_done: list[Callable[[Done[Result]], None]] = []  # not for a restored result
        self.done = reactive.Value[Done[Result] | None](None)
        self.progress = reactive.Value[Progress | None](None)
        self.failure = reactive.Value("")  # until an input changes
        self._failed_order: Any = None
        # Shiny prints a traceback if a timer that is due gets cancelled. Nothing cancels this one.
        self._tick = reactive.calc(lambda: reactive.invalidate_later(_POLL_SECONDS, session=None))
        reactive.effect(self._forget_failure)
        reactive.effect(self._poll)

    @property
    def schema(self) -> TypeAdapter[Result]:
        return TypeAdapter(get_type_hints(self._work)["return"])

    def restore(self, saved: tuple[Path, Result, tuple[str, ...]] | None) -> None:
        """Take the folder, value and notices of a result that was made for the present inputs."""
        self.cancel()
        self.failure.set("")
        order = self.order()
        self.done.set(None if saved is None or order is None else Done(order, *saved))

    def is_stale(self) -> bool:
        return (done := self.done()) is not None and done.order != self.order()

    def fresh(self) -> Done[Result] | None:
        return None if self.is_stale() else self.done()

    def _fail(self, order: Any, message: str) -> None:
        self._failed_order = order
        self.failure.set(message)

    def _forget_failure(self) -> None:
        if self.failure() and self.order() != self._failed_order:
            self.failure.set("")

    def start(self) -> None:
        order = self.order()
        if self._run is not None and self._run.order == order:
            return
        self.cancel()
        self._fail(order, self._needs if order is None else "")
        if order is not None:
            folder, news = new_folder(), _SPAWN.Queue()
            process = _SPAWN.Process(
                target=_run, args=(self._work, order, folder, news), daemon=True
            )
            process.start()
            self._run = _Run(order, folder, process, news)
            self.progress.set(Progress("Starting"))

    def cancel(self) -> None:
        if run := self._end():
            shutil.rmtree(run.folder, ignore_errors=True)

    def _poll(self) -> None:
        if self.progress() is None or (run := self._run) is None:
            return
        self._tick()
        was_alive = run.process.is_alive()
        with suppress(queue.Empty):
            while isinstance(news := run.news.get_nowait(), Progress):
                self.progress.set(news)
            self._finish(run, news)
            return
        if not was_alive:
            self._finish(run, Attempt(error=FAILED))

    def _finish(self, run: _Run, outcome: Attempt[Result]) -> None:
        if outcome.value is None:
            self._fail(run.order, outcome.error)
            self.cancel()
            return
        self._end()
        self.done.set(done := Done(run.order, run.folder, outcome.value, outcome.notices))
        with reactive.isolate():
            for follow in self.when_done:
                follow(done)

    def _end(self) -> _Run | None:
        run, self._run = self._run, None
        if run is not None:
            run.process.kill()
            run.process.join()
            run.news.close()
            self.progress.set(None)
        return run


def _run(work: Callable[[Any], Any], order: Any, folder: Path, news: Any) -> None:
    """From inside its folder, so that files go by their bare names in a report and its command."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the workbench's to handle
    os.chdir(folder)
    tempfile.tempdir = str(folder.parent)
    with reporting(lambda *progress: news.put(Progress(*progress))):
        news.put(attempt(work, order))
