"""Run independent jobs on whichever joblib backend is active."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from joblib import Parallel, delayed, effective_n_jobs, parallel_config
from threadpoolctl import ThreadpoolController

from workup._utils.progress import reporting, track
from workup.errors import InputError

Result = TypeVar("Result")
_CONNECT_SECONDS = 5


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS on one thread: its sums then round alike whatever `n_jobs` is."""
    with _thread_pools().limit(limits=1):
        yield


@contextmanager
def scheduler(address: str | None) -> Iterator[None]:
    """Within the block, jobs run on the Dask cluster at this address, if one is given."""
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. In a clone of workup, run: pip install ".[cluster]"'
        ) from None
    try:
        client = Client(address, timeout=_CONNECT_SECONDS)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address!r}: {error}") from None
    with client, parallel_config(backend="dask", n_jobs=-1):
        yield


def threads(n_jobs: int | None) -> int:
    """How many jobs run at once."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise InputError(f"n_jobs must be a number of cores, or -1 for all, not {n_jobs!r}.")
    return int(effective_n_jobs(n_jobs))


def run(
    function: Callable[..., Result],
    jobs: Sequence[tuple[Any, ...]],
    n_jobs: int | None,
    description: str,
) -> list[Result]:
    """Return ``function(*job)`` for each job, in order."""
    threads(n_jobs)
    with one_thread():
        results = Parallel(n_jobs, prefer="threads", return_as="generator")(
            delayed(_run_quietly)(function, job) for job in jobs
        )
        return list(track(results, description, len(jobs)))


def _run_quietly(function: Callable[..., Result], job: tuple[Any, ...]) -> Result:
    with one_thread(), reporting(None):
        return function(*job)
