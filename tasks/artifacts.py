"""What the Prefect UI shows of a run."""

import contextlib
from collections.abc import Iterator

from prefect.artifacts import create_markdown_artifact, create_progress_artifact, update_progress_artifact

from evalcore.engine.progress import Progress, watching
from evalcore.report.markdown import summary_markdown
from evalcore.schema.run import Run, Summary


@contextlib.contextmanager
def progress_artifact(run: Run) -> Iterator[None]:
    """Keeps a progress bar up to date while the block runs."""
    artifact = create_progress_artifact(0.0, key=f"progress-{run.id}", description=f"{run.total} rows")
    shown = 0

    def update(progress: Progress) -> None:
        nonlocal shown
        if progress.done != shown:
            shown = progress.done
            update_progress_artifact(artifact, 100 * progress.done / progress.total)  # type: ignore[arg-type]

    with watching(run, update, every=2):
        yield


def summary_artifact(summary: Summary) -> None:
    """Publishes a run's summary."""
    create_markdown_artifact(summary_markdown(summary), key=f"summary-{summary.run_id}", description="Summary")
