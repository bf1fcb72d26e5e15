"""A Dask cluster for tests and benchmarks, which skip without Dask."""

from contextlib import contextmanager

import pytest


@contextmanager
def start_local_cluster():
    """Yield the client of two single-thread worker processes, which listen on loopback only."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            # The scheduler serves its health checks even without a dashboard.
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client
