"""Run independent jobs on whichever joblib backend is active."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

from joblib import Parallel, delayed
from threadpoolctl import ThreadpoolController

from workup.progress import reporting, track

Result = TypeVar("Result")


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS on one thread: its sums then round alike whatever `n_jobs` is."""
    with _thread_pools().limit(limits=1):
        yield


def run(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    description: str,
) -> list[Result]:
    """Return ``function(*job)`` for each job, in order."""
    with one_thread():
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(_run_quietly)(function, job) for job in jobs
        )
        return list(track(results, description, len(jobs)))


def _run_quietly(function: Callable[..., Result], job: tuple[Any, ...]) -> Result:
    with one_thread(), reporting(None):
        return function(*job)
