"""A plan's run as a flow that maps its batches."""

import contextlib
from typing import Annotated, Any, Literal

from prefect import flow, get_run_logger
from prefect.client.schemas.objects import State
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.states import Cancelled, Completed, Failed
from pydantic import Field

from evalcore.engine.execute import execute
from evalcore.engine.stopping import abandoned_on_failure
from evalcore.flows.batches import mapped_batches
from evalcore.leaderboards.groups import judge_pairs
from evalcore.net.secrets import scrub
from evalcore.report.notices import News, announce, news_of, reasons_of
from evalcore.schema.base import validate
from evalcore.schema.errors import EvalcoreError, UsageError
from evalcore.schema.options import RunOptions, about
from evalcore.schema.run import Summary
from evalcore.schema.webhook import SCHEDULE_TRIGGER, WEBHOOK_TRIGGER, WRONG_INPUT_STATE
from evalcore.store import launches, plans, runs
from evalcore.store.presence import retry_outage
from evalcore.store.service import run_url
from evalcore.tasks.artifacts import publish, shown_in_ui
from evalcore.tasks.stages import finalize_task, prepare_task, reopen_task, scrubbed_errors
from evalcore.trends.schedules import note_refusal

Budget = Annotated[float | None, Field(gt=0, description=about("budget_usd"))]


@flow(name="evalcore-plan")
def run_plan(
    plan: Annotated[str, Field(description="A stored plan's name, project/name, or id.")],
    dataset: Annotated[str, Field(description=about("dataset"))] = "",
    agent: Annotated[str, Field(description=about("target"))] = "",
    model: Annotated[str, Field(description=about("model"))] = "",
    baseline: Annotated[str, Field(description=about("baseline"))] = "",
    limit: Annotated[int | None, Field(ge=1, description=about("limit"))] = None,
    budget_usd: Budget = None,
    commit: Annotated[str, Field(description=about("git_commit"))] = "",
    branch: Annotated[str, Field(description=about("git_branch"))] = "",
    rule: Annotated[str, Field(description="Set by the webhook receiver.")] = "",
) -> State[Any]:
    """Runs a stored plan."""
    # Prefect's Retry button runs the same flow run again, which should not pay for the same rows again.
    if earlier := retry_outage(lambda: launches.run_of(flow_run.id)):
        return _resume(earlier, budget_usd)
    context = FlowRunContext.get()
    scheduled = bool(context and context.flow_run and context.flow_run.auto_scheduled)
    trigger = SCHEDULE_TRIGGER if scheduled else WEBHOOK_TRIGGER + rule if rule else "prefect"
    origin = {"trigger": trigger, "git_commit": commit or None, "git_branch": branch or None}
    chosen = {
        "dataset": dataset,
        "target": agent,
        "model": model,
        "baseline": baseline,
    }
    choices = {key: value.strip() or None for key, value in chosen.items()} | {"limit": limit, "budget_usd": budget_usd}
    try:
        run_id = prepare_task(plan, validate(RunOptions, origin | choices, "parameters"))
    except EvalcoreError as error:
        with contextlib.suppress(EvalcoreError):
            stored, options = plans.find(plan), RunOptions.model_validate(origin)
            if scheduled:
                note_refusal(stored, scrub(str(error)))
            _announce(News(stored.workspace, stored.project, stored.name, options, "incomplete", str(error)))
        return _not_started(error)
    return _see_through(run_id)


@flow(name="evalcore-resume", flow_run_name="resume-{run}")
def resume_run(
    run: Annotated[str, Field(description="A run's id, or a unique prefix of it.")],
    budget_usd: Budget = None,
) -> State[Any]:
    """Runs what is missing from a run, and retries what errored."""
    return _resume(run, budget_usd)


def run_prepared(run_id: str, *, return_state: Literal[True]) -> State[Any]:
    """Runs, or resumes, a run that the caller has prepared. It is called as a flow is."""

    # It takes no parameter, because Prefect would import FastAPI to store one.
    @flow(name="evalcore-run", flow_run_name=f"run-{run_id}", validate_parameters=False)
    def prepared_run() -> State[Any]:
        return _see_through(run_id)

    return prepared_run(return_state=return_state)


def carry_out(run_id: str) -> Summary:
    """Runs a prepared run to its end, as mapped tasks of the flow that calls it."""
    with scrubbed_errors():
        run = retry_outage(lambda: runs.get(run_id))
        retry_outage(lambda: launches.record(run, flow_run.id))
        with shown_in_ui(run):
            summary = execute(run, mapped_batches(run), finalize_task)
        publish(summary)
    return summary


def _resume(reference: str, budget_usd: float | None) -> State[Any]:
    try:
        run_id = reopen_task(reference, budget_usd)
    except EvalcoreError as error:
        with contextlib.suppress(EvalcoreError):
            if launches.awaits_resume(run := runs.find(reference)):
                runs.change(run.id, stop_reason=f"it could not be resumed: {error}", summary=None)
                _announce_run(run.id)
        return _not_started(error)
    state = _see_through(run_id)
    judge_pairs(runs.get(run_id), lambda pairs: carry_out(pairs.id))
    return state


def _see_through(run_id: str) -> State[Any]:
    try:
        with abandoned_on_failure([retry_outage(lambda: runs.get(run_id))]):
            _announce_run(run_id)
            summary = carry_out(run_id)
    finally:
        _announce_run(run_id)
    if summary.gate.passed:
        return Completed(message=f"Run {run_id} passed its gate.")
    message = f"Run {run_id}: {'; '.join(reasons_of(summary))}"
    return Cancelled(message=message) if summary.status == "interrupted" else Failed(message=message)


def _not_started(error: EvalcoreError) -> State[Any]:
    return Failed(name=WRONG_INPUT_STATE if isinstance(error, UsageError) else "Failed", message=str(error))


def _announce_run(run_id: str) -> None:
    with contextlib.suppress(EvalcoreError):
        run = runs.get(run_id)
        if run.details.options.trigger and not launches.awaits_resume(run):
            _announce(news_of(run, run_url(run_id)))


def _announce(news: News) -> None:
    if problem := announce(news):
        get_run_logger().warning(problem)
