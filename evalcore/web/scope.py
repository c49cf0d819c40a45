"""What an address names, looked up within the caller's workspace."""

from typing import Annotated

from fastapi import Depends

from evalcore.api import agents, browsing, datasets, launching
from evalcore.schema.run import Run
from evalcore.store.catalog import StoredDataset
from evalcore.store.plans import StoredPlan
from evalcore.web.access import Caller


def _project(project: str, user: Caller) -> str:
    return browsing.require_project(project, user.workspace)


OwnProject = Annotated[str, Depends(_project)]


def _agent(name: str, project: OwnProject, user: Caller) -> agents.Agent:
    return agents.get_agent(name, project, user.workspace)


def _dataset(name: str, project: OwnProject, user: Caller) -> StoredDataset:
    return datasets.get_dataset(name, project, user.workspace)


def _plan(plan_id: str, user: Caller) -> StoredPlan:
    return launching.stored_plan(plan_id, user.workspace)


def _run(run_id: str, user: Caller) -> Run:
    return launching.stored_run(run_id, user.workspace)


OwnAgent = Annotated[agents.Agent, Depends(_agent)]
OwnDataset = Annotated[StoredDataset, Depends(_dataset)]
OwnPlan = Annotated[StoredPlan, Depends(_plan)]
OwnRun = Annotated[Run, Depends(_run)]
