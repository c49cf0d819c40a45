"""Generating a dataset, as a flow with a task for each round."""

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from evalcore.engine.generation import write_round

round_task = task(write_round, name="write-rows", cache_policy=NO_CACHE, retries=1, retry_delay_seconds=1)


@flow(name="evalcore-generate", flow_run_name="generate-{job_id}")
def generate_dataset(workspace: str, job_id: str) -> None:
    """Writes the rows of a job that the caller has started."""
    while round_task(workspace, job_id):
        pass
