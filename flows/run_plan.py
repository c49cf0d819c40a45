"""A plan's run as a flow that maps its batches."""

from collections.abc import Callable
from typing import Any

from prefect import flow, unmapped
from prefect.client.schemas.objects import State
from prefect.states import Completed, Failed
from prefect.task_runners import ThreadPoolTaskRunner

from evalcore.engine.execute import execute
from evalcore.schema.run import RunOptions, Summary
from evalcore.store import runs
from evalcore.tasks.artifacts import progress_artifact, summary_artifact
from evalcore.tasks.stages import batch_task, finalize_task, prepare_task


@flow(name="evalcore-plan")
def run_plan(plan: str, limit: int | None = None) -> State[Any]:
    """Runs a stored plan."""
    return gate_state(carry_out(prepare_task(plan, RunOptions(limit=limit))))


@flow(name="evalcore-run", flow_run_name="run-{run_id}")
def run_prepared(run_id: str) -> State[Any]:
    """Runs, or resumes, a run that the caller has prepared."""
    return gate_state(carry_out(run_id))


def carry_out(run_id: str) -> Summary:
    """Runs a prepared run to its end, as mapped tasks of the flow that calls it."""
    run = runs.get(run_id)
    with progress_artifact(run), ThreadPoolTaskRunner[Any](max_workers=run.details.parallel_batches) as runner:

        def start(numbers: list[int]) -> Callable[[], object]:
            futures = runner.map(batch_task, {"run_id": unmapped(run_id), "number": numbers})

            def wait() -> None:
                futures.wait()
                futures.result()

            return wait

        summary = execute(run, start, finalize_task)
    summary_artifact(summary)
    return summary


def gate_state(summary: Summary) -> State[Any]:
    """The state that a flow ends in, given its run's gate."""
    run_id = summary.run_id
    if summary.gate.passed:
        return Completed(message=f"Run {run_id} passed its gate.")
    return Failed(message=f"Run {run_id}: {'; '.join(summary.gate.reasons)}")
