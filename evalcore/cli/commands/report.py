"""`report`."""

from pathlib import Path
from typing import Annotated

import typer

from evalcore.cli.app import EnvFiles, app


@app.command()
def report(
    run: Annotated[str, typer.Argument(metavar="RUN", help="A run (id, prefix or `latest`), or a leaderboard's id.")],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="The page.")] = Path("report.html"),
    base: Annotated[str | None, typer.Option(metavar="RUN", help="Compare with this run or exported file.")] = None,
    public: Annotated[bool, typer.Option("--public", help="Leave out addresses, prompts and secrets.")] = False,
    env_file: EnvFiles = None,
) -> None:
    """Write a run, a comparison or a leaderboard as one HTML page."""
    import sys

    from evalcore.api.reporting import write_report

    write_report(run, output, base=base, public=public)
    print(f"Wrote {output}", file=sys.stderr)
