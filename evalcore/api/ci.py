"""What a CI job needs: JUnit and a Markdown summary."""

from pathlib import Path

from evalcore.api.running import replacing
from evalcore.engine.finalize import summary_of
from evalcore.report.junit import write_junit
from evalcore.report.markdown import summary_markdown
from evalcore.report.problems import problem_rows
from evalcore.store import results, runs


def junit(run: str, output: str | Path, workspace: str | None = None) -> None:
    """Writes a run as JUnit XML, with a test case for each row."""
    found = runs.find(run, workspace)
    with replacing(Path(output)) as draft, draft.open("wb") as file:
        write_junit(summary_of(found), results.iter_rows(found), file)


def markdown(run: str, workspace: str | None = None, rows: int = 10) -> str:
    """A run's summary for a pull request, with some of its regressed or failing rows."""
    summary = summary_of(runs.find(run, workspace))
    return summary_markdown(summary, problem_rows(summary, rows))
