"""Run independent jobs on whichever joblib backend is active."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cache
from numbers import Integral
from threading import Event, Lock, Thread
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


class _SharedLimit:
    """Holds the pools that serve the whole process at one thread, until the last user leaves.

    A thread of its own does that, since only the thread that set such a limit may lift it.
    """

    def __init__(self) -> None:
        self._lock, self._n_users, self._release = Lock(), 0, ExitStack()

    def __enter__(self) -> None:
        with self._lock:
            if not self._n_users:
                held, done = Event(), Event()
                holder = Thread(target=self._hold, args=(_thread_pools(), held, done), daemon=True)
                holder.start()
                self._release.callback(holder.join)
                self._release.callback(done.set)
                held.wait()
            self._n_users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._n_users -= 1
            if not self._n_users:
                self._release.close()

    @staticmethod
    def _hold(pools: ThreadpoolController, held: Event, done: Event) -> None:
        try:
            with pools.limit(limits=1):
                held.set()
                done.wait()
        finally:
            held.set()  # so that a failure leaves nobody waiting


_SHARED_LIMIT = _SharedLimit()


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep BLAS on one thread: its sums then round alike whatever `n_jobs` is."""
    # The second limit is for OpenMP and MKL, which keep a count for each thread.
    with _SHARED_LIMIT, _thread_pools().limit(limits=1):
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
    # As `run` prefers. A daemon, such as a job of the workbench, may start no processes.
    with parallel_config(prefer="threads"):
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
