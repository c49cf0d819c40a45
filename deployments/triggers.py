"""Starts a plan's deployment for a delivery, and tells how it went."""

from uuid import UUID

from evalcore.deployments.connection import PrefectError, connected
from evalcore.deployments.discovery import configured_server
from evalcore.schema.errors import NotFoundError
from evalcore.schema.webhook import WRONG_INPUT_STATE, Started, TriggerStatus
from evalcore.store import launches, runs
from evalcore.store.plans import StoredPlan
from evalcore.store.service import Server, run_url


def start(plan: StoredPlan, parameters: dict[str, str], key: str | None) -> Started:
    """Makes a flow run, or gives the one that was made for this key before."""
    with connected(_server()) as client:
        from evalcore.deployments.cadences import deployment_id

        flow_run = client.create_flow_run_from_deployment(
            deployment_id(client, plan), parameters=parameters, idempotency_key=key and f"{plan.id} {key}"
        )
    return Started(plan=plan.name, flow_run_id=str(flow_run.id))


def status(flow_run_id: UUID) -> tuple[str | None, TriggerStatus]:
    """The id of a flow run's plan, and how its run stands, through any crash and resume."""
    with connected(_server()) as client:
        from prefect.exceptions import ObjectNotFound

        try:
            flow_run = client.read_flow_run(flow_run_id)
        except ObjectNotFound:
            raise NotFoundError("no such run was triggered") from None
    found, state = TriggerStatus(), flow_run.state
    if run_id := launches.run_of(str(flow_run_id)):
        run = runs.get(run_id)
        found.url = run_url(run_id)
        if run.status != "running" and not launches.awaits_resume(run):
            found.summary, found.message = run.summary, run.stop_reason or ""
            found.exit_code = run.summary.exit_code if run.summary else 3
    elif state and state.is_final():
        found.exit_code, found.message = 2 if state.name == WRONG_INPUT_STATE else 3, state.message or str(state.name)
    return flow_run.parameters.get("plan"), found


def _server() -> Server:
    if server := configured_server():
        return server
    raise PrefectError("no Prefect server is at hand; start `evalcore up`")
