"""Generating a dataset for someone who does not wait, and finds out later how it went."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from pydantic import Field

from evalcore.api import datasets, generation
from evalcore.api.launching import in_background
from evalcore.engine.sources import from_store
from evalcore.net.secrets import scrub
from evalcore.schema.base import Name, Record, Spec
from evalcore.schema.errors import EvalcoreError, UsageError
from evalcore.store.plans import StoredPlan
from evalcore.store.runs import this_process
from evalcore.store.saved import Shelf


class GenerationSettings(Spec):
    """What to generate."""

    name: Name | None = None
    """The dataset to add them to. By default, one named after the plan."""
    description: str | None = None
    """What the agent does, and what its users ask. Give this, documents, or both."""
    rows: int = Field(20, ge=1, le=generation.MOST_ROWS)
    """How many tests to write. Start small, and read them before you ask for more."""
    unanswerable: float = Field(0.1, ge=0, le=1)
    """The share of questions that the documents do not answer."""
    language: str | None = None


class Generation(Record):
    """How the writing of one dataset stands."""

    dataset: str
    plan_id: str
    status: Literal["running", "completed", "failed"] = "running"
    notes: list[str] = []
    owner: str


def start_generation(plan: StoredPlan, settings: GenerationSettings, folder: TemporaryDirectory[str]) -> None:
    """Writes tests with a plan's model, from the documents below a folder, and attaches them. It removes the folder."""
    job = Generation(dataset=settings.name or f"{plan.name[:180]}, generated", plan_id=plan.id, owner=this_process())
    if not plan.load().model:
        raise UsageError("model: the plan has none to write tests with; edit the plan and set one")
    if any(old.dataset == job.dataset and old.status == "running" for old in generations(plan.workspace, plan.project)):
        raise UsageError(f"`{job.dataset}` is being generated already")
    _shelf(plan.workspace, plan.project).put(job.dataset, job.model_dump(), "web")
    in_background(_generate, plan, settings, folder, job)


def generations(workspace: str, project: str) -> list[Generation]:
    """A project's generations that nobody has dismissed."""
    jobs = [Generation.model_validate(item.spec) for item in _shelf(workspace, project).all()]
    for job in jobs:
        if job.status == "running" and job.owner != this_process():
            job.status, job.notes = "failed", ["The server was restarted before it ended."]
    return jobs


def dismiss(dataset: str, workspace: str, project: str) -> None:
    """Forgets how a generation went. Its dataset stays."""
    _shelf(workspace, project).remove(dataset)


def _generate(plan: StoredPlan, settings: GenerationSettings, folder: TemporaryDirectory[str], job: Generation) -> None:
    job.status, job.notes = "failed", ["Something went wrong in evalcore. The server's log has the details."]
    try:
        with folder:
            documents = sorted(Path(folder.name).glob("*/*"), key=lambda path: path.name)
            wanted: dict[str, Any] = settings.model_dump() | {"name": job.dataset}
            made = generation.generate_dataset(from_store(plan), documents=documents, append=True, **wanted)
        datasets.attach_dataset(plan.id, job.dataset, workspace=plan.workspace, origin="web")
        job.status, job.notes = "completed", [f"{made.written} of {made.asked} tests were written.", *made.notes]
    except EvalcoreError as error:
        job.notes = [scrub(str(error))]
    finally:
        _shelf(plan.workspace, plan.project).put(job.dataset, job.model_dump(), "web")


def _shelf(workspace: str, project: str) -> Shelf:
    return Shelf("generation", workspace, project)
