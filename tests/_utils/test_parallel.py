import multiprocessing
from concurrent.futures import ThreadPoolExecutor
from threading import Event, current_thread

import joblib
import pandas as pd
import pytest
from samples import clinic
from threadpoolctl import threadpool_info, threadpool_limits

from workup import Cascade, InputError
from workup._utils import parallel


@pytest.mark.slow
def test_two_dask_workers_give_what_one_process_gives():
    distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")
    X, y = clinic(200)
    new = clinic(1000, seed=1)[0]
    alone = Cascade(mean_cost=2, random_state=0).fit(X, y)
    cluster = distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    )
    with cluster, distributed.Client(cluster) as client:
        with (
            distributed.get_task_stream(client) as stream,
            parallel.scheduler(cluster.scheduler_address),
        ):
            spread = Cascade(mean_cost=2, random_state=0).fit(X, y)
        with joblib.parallel_config(backend="dask", n_jobs=-1):
            trail = spread.replay(new)
    assert len({task["worker"] for task in stream.data}) == 2
    pd.testing.assert_frame_equal(spread.frontier_, alone.frontier_)
    pd.testing.assert_frame_equal(trail, alone.replay(new), rtol=0, atol=1e-12)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.fixture
def two_blas_threads():
    """Set from threads that end, since threadpoolctl lets only one living thread set a limit."""

    def elsewhere(function, *arguments):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(function, *arguments).result()

    limit = elsewhere(threadpool_limits, 2, "blas")
    yield
    elsewhere(limit.restore_original_limits)


@pytest.mark.usefixtures("two_blas_threads")
def test_two_fits_at_once_leave_the_blas_threads_as_they_found_them(monkeypatch):
    """The fit that starts first also ends first, while the other still needs the limit."""
    started, may_end, seen = [Event(), Event()], [Event(), Event()], []
    real_run = parallel.run

    def run(*arguments):
        index = int(current_thread().name[-1])
        started[index].set()
        assert may_end[index].wait(60)
        seen.append(blas_threads())
        return real_run(*arguments)

    def fit():
        return Cascade(belief="gaussian", planner="greedy").fit(*clinic(40))

    monkeypatch.setattr(parallel, "run", run)
    with ThreadPoolExecutor(2) as pool:
        before, fits = blas_threads(), []
        for event in started:
            fits.append(pool.submit(fit))
            assert event.wait(60)
        for event, future in zip(may_end, fits, strict=True):
            event.set()
            future.result()
        assert blas_threads() == before
    assert set().union(*seen) <= {1}


def test_all_cores_are_found_in_a_daemon(monkeypatch, recwarn):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert parallel.threads(-1) == joblib.cpu_count()
    assert not recwarn


def test_a_bad_number_of_jobs_is_explained():
    with pytest.raises(InputError, match="n_jobs"):
        Cascade(n_jobs=0).fit(*clinic(30))
