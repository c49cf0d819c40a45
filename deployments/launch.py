"""Runs a prepared run as a flow in this process."""

from evalcore.deployments.discovery import point_prefect_at_server
from evalcore.net.secrets import scrub
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.run import Run, Summary
from evalcore.store import runs


def execute_on_prefect(run: Run) -> Summary:
    """Runs the flow against the configured server, or a temporary one."""
    point_prefect_at_server()
    from evalcore.flows.run_plan import run_prepared

    try:
        problem = run_prepared(run.id, return_state=True).message
    except Exception as error:
        problem = str(error)
    if summary := runs.get(run.id).summary:
        return summary
    raise EvalcoreError(
        scrub(f"Prefect could not run the flow: {problem}\nGo on with: evalcore resume {run.id} --engine inline")
    )
