"""The connection to a running Dask cluster."""

import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

from fastig._utils.extras import import_extra
from fastig._utils.progress import show_progress
from fastig.cli import terminal


@contextmanager
def connect_to_scheduler(address: str | None) -> Iterator[None]:
    """Send Dask's and joblib's work to the scheduler at ``address``, if there is one."""
    if address is None:
        yield
        return
    from joblib import parallel_config

    distributed = import_extra("distributed", "dask")
    # An interrupted wait leaves pending tasks, and asyncio logs a traceback for each.
    logging.getLogger("asyncio").setLevel(logging.CRITICAL)
    with show_progress("Connecting"):
        client = distributed.Client(address)
    with client:
        if not client.nthreads():
            terminal.print_status(f"Waiting for a worker to join {address}")
            client.wait_for_workers(1)
        try:
            with parallel_config("dask"):
                yield
        except KeyboardInterrupt:
            logging.disable(logging.ERROR)  # Dask would report the cancelled work as failed.
            raise
        except distributed.KilledWorker:
            raise OSError(
                f"Workers of --scheduler {address} were repeatedly killed; "
                f"give them more memory, or use smaller files"
            ) from None
        except CancelledError:
            raise OSError(f"--scheduler {address} disconnected or cancelled the tasks") from None
