"""Starting runs and reading them."""

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, Literal, TypedDict, Unpack

from evalcore.deployments.discovery import server_is_configured
from evalcore.deployments.launch import execute_on_prefect
from evalcore.engine.estimate import Estimate, estimate
from evalcore.engine.execute import execute_inline
from evalcore.engine.finalize import summary_of
from evalcore.engine.prepare import draft, prepare, reopen
from evalcore.engine.progress import Progress, watching
from evalcore.engine.sources import PlanLike
from evalcore.report.export import ExportFormat, flat_rows, write_rows
from evalcore.schema.base import validate
from evalcore.schema.errors import UsageError
from evalcore.schema.run import Run, RunOptions, Summary
from evalcore.store import runs as stored_runs

Engine = Literal["inline", "prefect"]
OnProgress = Callable[[Progress], object]


class Options(TypedDict, total=False):
    """What one run changes about its plan; `RunOptions` describes each."""

    dataset: str | None
    target: str | None
    model: str | None
    baseline: str | None
    accept_first: bool
    budget_usd: float | None
    limit: int | None
    sample: int | None
    tags: Sequence[str]
    cases: Sequence[str]
    failed_from: str | None
    cache: bool


def run(
    plan: PlanLike, *, engine: Engine | None = None, on_progress: OnProgress | None = None, **options: Unpack[Options]
) -> Summary:
    """Runs a plan file, a stored plan or a `Plan`: on Prefect if a server is configured, and otherwise inline."""
    return carry_out(prepare(plan, validate(RunOptions, options, "options")), engine, on_progress)


def dry_run(plan: PlanLike, **options: Unpack[Options]) -> Estimate:
    """Checks a plan and counts the calls that it would make."""
    return estimate(draft(plan, validate(RunOptions, options, "options"))[1])


def resume(
    run: str, *, engine: Engine | None = None, on_progress: OnProgress | None = None, budget_usd: float | None = None
) -> Summary:
    """Runs what is missing from a run and retries what errored, perhaps under a new budget."""
    return carry_out(reopen(stored_runs.find(run), budget_usd), engine, on_progress)


def carry_out(run: Run, engine: Engine | None = None, on_progress: OnProgress | None = None) -> Summary:
    """Runs a prepared run to its end."""
    on_prefect = engine == "prefect" if engine else server_is_configured()
    try:
        with watching(run, on_progress) if on_progress else contextlib.nullcontext():
            return execute_on_prefect(run) if on_prefect else execute_inline(run)
    except BaseException as error:
        # Without this, a process that lives on would seem to be still working on the run.
        stored_runs.abandon(run.id, str(error) if isinstance(error, Exception) else "it was interrupted")
        raise


def runs(project: str | None = None, plan: str | None = None, limit: int | None = None) -> list[Summary]:
    """Summaries, newest first."""
    return [summary_of(found) for found in stored_runs.listed(project=project, plan_name=plan, limit=limit)]


def show(run: str) -> Summary:
    """One run's summary. `run` is an id, a unique prefix or `latest`."""
    return summary_of(stored_runs.find(run))


def rows(run: str) -> Iterator[dict[str, Any]]:
    """A run's rows, in dataset order."""
    return flat_rows(stored_runs.find(run))


def export(run: str, output: str | Path | None = None, format: ExportFormat | None = None) -> None:  # noqa: A002
    """Writes a run's rows to a file, in the format of its suffix by default, or to standard output."""
    found = stored_runs.find(run)
    suffix = Path(output or "").suffix.lower()
    kind: ExportFormat = format or ("csv" if suffix == ".csv" else "parquet" if suffix == ".parquet" else "jsonl")
    if output is None:
        write_rows(found, kind, sys.stdout.buffer, for_spreadsheets=False)
        return
    with replacing(Path(output)) as draft, draft.open("wb") as file:
        write_rows(found, kind, file)


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write, which takes the file's place only once it is whole."""
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        if path.exists() and not path.is_file():
            yield path
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        yield draft
        draft.replace(path)
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
