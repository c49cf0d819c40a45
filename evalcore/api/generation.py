"""New rows for a dataset: written by a model, or taken from production."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import Field

from evalcore.api.agents import refuse_gathered
from evalcore.api.datasets import publish
from evalcore.api.running import Engine
from evalcore.datasets.documents import Passage, read_passages
from evalcore.datasets.drafting import Kind
from evalcore.datasets.generation import Order, Progress, asks
from evalcore.datasets.reading import ColumnChoice
from evalcore.datasets.traces import TraceCounts, cases_from_traces
from evalcore.datasets.versions import Library, appended
from evalcore.deployments.discovery import server_is_configured
from evalcore.deployments.launch import run_flow
from evalcore.engine.generation import end_job, start_job, write_rounds
from evalcore.engine.sources import PlanLike, pin_target, resolve
from evalcore.schema.base import Record, Spec, validate
from evalcore.schema.errors import EvalcoreError, UsageError
from evalcore.schema.plan import DEFAULT_WORKSPACE, Plan
from evalcore.schema.run import RunOptions
from evalcore.store.catalog import StoredDataset

MOST_ROWS = 5000


class _Request(Spec):
    rows: int = Field(ge=1, le=MOST_ROWS)
    unanswerable: float = Field(ge=0, le=1)
    description: str | None = Field(max_length=100_000)
    language: str | None = Field(max_length=100)


class Generated(Record):
    """What generating rows did. `written` is less than `asked` if there is a shortfall, which `notes` explain."""

    dataset: StoredDataset
    project: str
    workspace: str
    asked: int
    written: int
    unanswerable: int
    dropped: dict[str, int]
    cost_usd: float | None
    notes: list[str]


class Refreshed(TraceCounts):
    """What importing traces did."""

    dataset: StoredDataset


def generate_dataset(
    plan: PlanLike,
    *,
    name: str = "generated",
    documents: Sequence[str | Path] = (),
    description: str | None = None,
    rows: int = 20,
    unanswerable: float = 0.1,
    language: str | None = None,
    append: bool = False,
    engine: Engine | None = None,
) -> Generated:
    """Has the plan's `model` write a dataset's next version: on Prefect if a server is configured, or else inline."""
    settings = {"rows": rows, "unanswerable": unanswerable, "description": description, "language": language}
    request, source = validate(_Request, settings, "generate"), resolve(plan)
    library, workspace = Library(source.plan.workspace, source.plan.project), source.plan.workspace
    library.check_name(name)
    refuse_gathered(library, name)
    order, notes = _order(pin_target(source, RunOptions()).plan, request, [Path(path) for path in documents])
    order.existing = [asks(case) for case in library.cases(name)] if append else []
    job_id = start_job(source, order)
    try:
        if engine == "prefect" if engine else server_is_configured():
            run_flow("evalcore.flows.generate_dataset.generate_dataset", workspace=workspace, job_id=job_id)
        else:
            while write_rounds(workspace, job_id):
                pass
    finally:
        # Even after an interrupt, the rows that were paid for are kept.
        progress = end_job(workspace, job_id)
        if new := [case for _, case in progress.cases]:
            stored = publish(library, name, appended(library.cases(name) if append else (), new, name), "generated")
    if not new:
        raise EvalcoreError(" ".join(_shortfall(rows, progress)))
    return Generated(
        dataset=stored,
        project=library.project,
        workspace=workspace,
        asked=rows,
        written=len(new),
        unanswerable=sum(kind == "unanswerable" for kind, _ in progress.cases),
        dropped=progress.dropped,
        cost_usd=progress.spent_usd if progress.priced else None,
        notes=notes + (_shortfall(rows, progress) if len(new) < rows else []),
    )


def _order(plan: Plan, request: _Request, documents: list[Path]) -> tuple[Order, list[str]]:
    if plan.mode.startswith("redteam"):
        raise UsageError("a red-team plan makes its own attacks from its `redteam` settings; just run it")
    conversations, notes = plan.mode == "eval_multi_turn", []
    if conversations and documents:
        notes.append("The documents were ignored: a multi-turn plan gets personas and goals, from the description.")
    if conversations and (not plan.conversation or plan.conversation.strategy == "scripted"):
        notes.append("To run personas and goals, set conversation.strategy to simulation or adaptive.")
    about = request.description or plan.description or getattr(plan.target, "system_prompt", None)
    grounded = bool(documents) and not conversations
    if not grounded and not (about and about.strip()):
        ignored = "a multi-turn plan ignores documents" if conversations else "there is no document to write from"
        raise UsageError(f"{ignored}; describe the agent with --description, or in the plan's `description`")
    unanswerable = 0 if conversations else round(request.rows * request.unanswerable)
    main: Kind = "conversation" if conversations else "answerable" if grounded else "described"
    if not plan.judge and (unanswerable or main == "described"):
        notes.append("Some rows are scored by their `criteria`, so the plan needs a `judge` to run them.")
    order = Order(
        wanted={main: request.rows - unanswerable, "unanswerable": unanswerable},
        passages=read_passages(documents) if grounded else [Passage(source="the description", text=about)],
        audience=request.description if grounded else None,
        language=request.language,
    )
    return order, notes


def _shortfall(asked: int, progress: Progress) -> list[str]:
    reasons = "; ".join(f"{count} {reason}" for reason, count in progress.dropped.items())
    lines = (
        f"Shortfall: {len(progress.cases)} of {asked} rows were written.",
        reasons and f"Of the drafts, {reasons}.",
        progress.stop_reason and f"It stopped early: {progress.stop_reason}.",
        not progress.stop_reason and progress.last_error and f"The last failure: {progress.last_error}.",
    )
    return [line for line in lines if line]


def import_traces(
    files: Sequence[str | Path],
    name: str,
    project: str,
    *,
    sample: int | None = None,
    mask: bool = True,
    columns: ColumnChoice | None = None,
    workspace: str = DEFAULT_WORKSPACE,
) -> Refreshed:
    """Adds what users asked in production to a dataset, as its next version."""
    library = Library(workspace, project)
    sample = validate(RunOptions, {"sample": sample}, "options").sample
    new, counts = cases_from_traces(map(Path, files), library.cases(name), columns or {}, sample=sample, mask=mask)
    source = ", ".join(Path(file).name for file in files)
    stored = publish(library, name, appended(library.cases(name), new, source), source)
    return Refreshed(dataset=stored, **counts.model_dump())
