"""The order of the stages, which the Prefect flow and the inline engine share."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor

from evalcore.engine.finalize import finalize
from evalcore.engine.worker import run_batch
from evalcore.net.secrets import scrub
from evalcore.schema.errors import StoreError
from evalcore.schema.run import Run, Summary
from evalcore.store import runs

_HEARTBEAT_EVERY = 3

StartBatches = Callable[[list[int]], Callable[[], object]]
"""Starts some batches, and gives a function that waits for them all and then raises the first failure."""


def execute(run: Run, start: StartBatches, finish: Callable[[str], Summary | list[int]] = finalize) -> Summary:
    """Runs a prepared run to its end. An interrupt or a failure leaves it stopped and resumable."""
    outcome: Summary | list[int] = [batch.number for batch in runs.get_batches(run.id)]
    while not isinstance(outcome, Summary):
        wait: Callable[[], object] | None = None
        try:
            wait = start(outcome)
            wait()
            outcome = finish(run.id)
        except Exception as error:
            runs.request_stop(run.id, scrub(str(error) or type(error).__name__), "stopped")
            finalize(run.id)
            raise
        except BaseException:
            runs.request_stop(run.id, "it was interrupted")
            if wait:
                wait()
            finalize(run.id)
            raise
    return outcome


def execute_inline(run: Run) -> Summary:
    """Runs a prepared run in this process, with no server."""
    with ThreadPoolExecutor(run.details.parallel_batches, thread_name_prefix="evalcore-batch") as pool:

        def start(numbers: list[int]) -> Callable[[], object]:
            futures = [pool.submit(run_batch, run.id, number) for number in numbers]

            def wait() -> None:
                if errors := list(filter(None, (future.exception() for future in futures))):
                    raise errors[0]

            return wait

        return execute(run, start)


@contextlib.contextmanager
def beating() -> Iterator[None]:
    """Shows that this process's runs are alive while the block runs, also when no batch is in progress."""
    ended = threading.Event()

    def beat() -> None:
        while not ended.wait(_HEARTBEAT_EVERY):
            with contextlib.suppress(StoreError):
                runs.beat()

    threading.Thread(target=beat, name="evalcore-heartbeat", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
