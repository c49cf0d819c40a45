"""The engine's stages as tasks. They take and return ids, never rows or secrets."""

from typing import Any

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import State

from evalcore.engine import finalize, prepare, worker
from evalcore.schema.errors import UsageError
from evalcore.schema.run import RunOptions, Summary


def _may_pass(_task: Any, _task_run: Any, state: State[Any]) -> bool:
    return not isinstance(state.result(raise_on_failure=False), UsageError)


_RETRIED: dict[str, Any] = {
    "cache_policy": NO_CACHE,
    "retries": 2,
    "retry_delay_seconds": [1, 5],
    "retry_condition_fn": _may_pass,
}


@task(name="prepare", cache_policy=NO_CACHE)
def prepare_task(plan: str, options: RunOptions) -> str:
    """Checks a plan and creates its run."""
    return prepare.prepare(plan, options).id


@task(name="run-batch", task_run_name="batch-{number}", **_RETRIED)
def batch_task(run_id: str, number: int) -> None:
    """Runs a batch. Calls have retries of their own; these are for the store and the worker."""
    worker.run_batch(run_id, number)


@task(name="finalize", **_RETRIED)
def finalize_task(run_id: str) -> Summary | list[int]:
    """Writes Parquet and the summary, and decides the gate."""
    return finalize.finalize(run_id)
