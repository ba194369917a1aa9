import joblib
import pandas as pd
import pytest
from samples import clinic

from workup import Cascade, InputError
from workup._utils import parallel

distributed = pytest.importorskip("distributed", reason="the cluster extra is not installed")


@pytest.mark.slow
def test_two_dask_workers_give_what_one_process_gives():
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


def test_a_bad_number_of_jobs_is_explained():
    with pytest.raises(InputError, match="n_jobs"):
        Cascade(n_jobs=0).fit(*clinic(30))
