"""Starting, cancelling and resuming runs for a caller who may name only what a workspace holds, and does not wait."""

import contextvars
import logging
import threading
from collections.abc import Callable
from typing import ParamSpec

from pydantic import Field

from evalcore.api import agents, running
from evalcore.engine.estimate import Estimate, estimate
from evalcore.engine.preflight import preflight
from evalcore.engine.prepare import prepare, reopen
from evalcore.engine.restrictions import allowances
from evalcore.engine.sources import PlanSource, pick_dataset, pin_presets, pin_target
from evalcore.net.secrets import scrub
from evalcore.schema.base import Spec, digest
from evalcore.schema.errors import NotFoundError
from evalcore.schema.run import Run, RunOptions
from evalcore.store import plans, runs

P = ParamSpec("P")


class RunChoices(Spec):
    """What the Run sheet asks. None of it can name a file or a variable."""

    dataset: str | None = None
    """A stored dataset, as `name` or `name@number`; the plan's first by default."""
    target: str | None = None
    """A saved agent to test in place of the plan's."""
    sample: int | None = Field(None, ge=1)
    """Run only this many cases. The sample is the same every time."""
    budget_usd: float | None = Field(None, gt=0)
    """Stop, resumably, after spending this much."""
    tags: list[str] = []
    cases: list[str] = []

    def options(self) -> RunOptions:
        """The choices as the engine takes them."""
        return RunOptions(trigger="web", **self.model_dump())


class AgentRun(Spec):
    """Which tests to run on a saved agent: by default, all that are attached to it."""

    agent: str
    dataset: str | None = None
    """Take the tests from this dataset instead."""
    cases: list[str] = []
    """Only the tests with these ids."""
    attach: bool = False
    """Also attach them to the agent."""


def stored_plan(plan_id: str, workspace: str) -> plans.StoredPlan:
    """A workspace's plan by its id."""
    stored = plans.get(plan_id)
    if not stored or stored.workspace != workspace:
        raise NotFoundError("There is no such plan in this workspace.")
    return stored


def stored_run(run_id: str, workspace: str) -> Run:
    """A workspace's run by its full id."""
    for run in runs.listed(id=run_id, workspace=workspace):
        return run
    raise NotFoundError("There is no such run in this workspace.")


def estimate_run(source: PlanSource, choices: RunChoices) -> Estimate:
    """Checks a plan, and counts the calls that it would make."""
    return estimate(preflight(source, choices.options()))


def estimate_basis(source: PlanSource, choices: RunChoices) -> tuple[str, int]:
    """A hash of all that an estimate depends on, and how many stored rows it reads."""
    source = pin_presets(pin_target(source, choices.options()))
    plan = source.plan
    dataset = pick_dataset(source, choices.dataset)[1] if plan.dataset or choices.dataset else None
    parts = [part.model_dump(mode="json") for part in (plan, choices, allowances(plan.workspace), dataset) if part]
    return digest([*parts, source.restricted]), dataset.rows if dataset else 0


def start_run(source: PlanSource, choices: RunChoices) -> Run:
    """Checks a plan and starts it."""
    return launch(prepare(source, choices.options()))


def run_agent_tests(wanted: AgentRun, project: str, workspace: str) -> Run:
    """Checks some tests and starts them on an agent."""
    agent, cases = wanted.agent, wanted.cases
    source, options = agents.agent_tests(agent, project, dataset=wanted.dataset, cases=cases, workspace=workspace)
    options = options.model_copy(update={"trigger": "web"})
    if wanted.attach and wanted.dataset:
        # Tests that cannot run on the agent would stop all its others from running, so they are checked first.
        preflight(source, options)
        agents.attach_tests(agent, wanted.dataset, project, cases=cases, workspace=workspace)
    return launch(prepare(source, options))


def resume_run(run: Run, budget_usd: float | None = None) -> Run:
    """Starts what is missing from a run, and what errored, perhaps under a new budget."""
    return launch(reopen(run, budget_usd))


def cancel_run(run: Run) -> None:
    """Stops a run, in whichever process it is. Its rows are kept."""
    runs.request_stop(run.id, "it was cancelled")


def launch(run: Run) -> Run:
    """Carries a prepared run out, and does not wait for it."""
    in_background(running.carry_out, run)
    return run


def in_background(work: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
    """Calls a function in a thread of its own. The work must record its own outcome: a failure is only logged."""

    def attempt() -> None:
        try:
            work(*args, **kwargs)
        except Exception as error:
            logging.getLogger(__name__).error("%s", scrub(f"{type(error).__name__}: {error}"))

    threading.Thread(target=contextvars.copy_context().run, args=(attempt,), name="evalcore-web", daemon=True).start()
