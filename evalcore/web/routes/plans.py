"""One plan: its recipe and history, its status, and the Run sheet."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from evalcore.api import agents, browsing, comparing, launching, plans
from evalcore.api.background_generation import generations
from evalcore.api.launching import RunChoices
from evalcore.engine.sources import from_store
from evalcore.schema.base import validate
from evalcore.schema.plan import PlanStatus
from evalcore.store import catalog
from evalcore.store.plans import history
from evalcore.web import slow
from evalcore.web.forms import Posted
from evalcore.web.pages import as_download, page, see_other
from evalcore.web.scope import OwnPlan

router = APIRouter(prefix="/plans/{plan_id}")

RUNS_SHOWN = 10


@router.get("")
def show_plan(request: Request, stored: OwnPlan) -> Response:
    place, plan = (stored.workspace, stored.project), stored.load()
    return page(
        request,
        "plan.html",
        project=stored.project,
        stored=stored,
        plan=plan,
        generations=[job for job in generations(*place) if job.plan_id == stored.id],
        versions=history(stored.id),
        runs=browsing.list_runs(*place, stored.name, size=RUNS_SHOWN),
        trend=comparing.trend(stored.name, stored.project, stored.workspace, limit=20, flaky=False),
        agents=agents.list_agents(stored.project, stored.workspace),
        datasets=[version for version in catalog.versions(*place) if plan.mode in version.modes],
    )


@router.post("/status")
def set_status(stored: OwnPlan, status: Annotated[PlanStatus, Form()]) -> Response:
    plans.set_status(stored.id, status, stored.workspace)
    return see_other(f"/plans/{stored.id}")


@router.get("/export")
def export(stored: OwnPlan, version: int | None = None) -> Response:
    text = plans.export_plan(stored.id, version, stored.workspace)
    return as_download([text], f"{stored.name}.yaml", "application/yaml")


@router.post("/estimate")
def estimate(request: Request, stored: OwnPlan, posted: Posted) -> Response:
    source, choices = from_store(stored), validate(RunChoices, posted, "run")
    basis, rows = launching.estimate_basis(source, choices)
    estimated = slow.worked_out(basis, rows, lambda: launching.estimate_run(source, choices))
    return page(request, "estimate.html", estimate=estimated)


@router.post("/run")
def run(stored: OwnPlan, posted: Posted) -> Response:
    return see_other(f"/runs/{launching.start_run(from_store(stored), validate(RunChoices, posted, 'run')).id}")
