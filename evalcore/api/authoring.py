"""Saving what a person made in a browser or sent to the JSON API. All of it is marked as coming from the web."""

from evalcore.api import agents
from evalcore.api import plans as plan_api
from evalcore.drivers import check_mode
from evalcore.schema.base import Name, Spec
from evalcore.schema.errors import UsageError
from evalcore.schema.plan import Plan, ShortModel
from evalcore.schema.targets import TargetSpec
from evalcore.store import plans
from evalcore.store.plans import StoredPlan


class AgentSettings(Spec):
    """An agent to save."""

    name: Name
    target: TargetSpec
    judge: ShortModel | None = None
    """For its next-reply tests. Left out, the one that it has is kept."""


def create_agent(settings: AgentSettings, project: str, workspace: str) -> agents.Agent:
    """Saves an agent under a name that is still free."""
    if any(agent.name == settings.name for agent in agents.list_agents(project, workspace)):
        raise UsageError(f"name: the project already has an agent named `{settings.name}`; choose another")
    return save_agent(settings, project, workspace)


def save_agent(settings: AgentSettings, project: str, workspace: str) -> agents.Agent:
    """Saves an agent, in place of any of its name."""
    written = settings.model_dump(mode="json", exclude_defaults=True)
    return agents.save_agent(**written, project=project, workspace=workspace, origin="web")


def create_plan(plan: Plan, workspace: str) -> StoredPlan:
    """Stores a new plan in this workspace, whichever the plan itself names."""
    plan = plan.model_copy(update={"workspace": workspace})
    if plans.get(plans.plan_id(plan)):
        raise UsageError(f"name: the project already has a plan named `{plan.name}`, perhaps archived; choose another")
    return _save(plan)


def update_plan(stored: StoredPlan, plan: Plan) -> StoredPlan:
    """Stores a new version of a plan, which keeps its name, place and status."""
    kept = stored.model_dump(include={"workspace", "project", "name", "status"})
    return _save(plan.model_copy(update=kept))


def _save(plan: Plan) -> StoredPlan:
    check_mode(plan)
    return plan_api.save(plan, "web").plan
