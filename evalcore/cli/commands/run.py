"""`run` and `resume`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalcore.cli.app import EngineOption, EnvFiles, JsonFlag, PlanArgument, RunArgument, app, print_json

if TYPE_CHECKING:
    from evalcore.api.running import Engine
    from evalcore.engine.estimate import Estimate
    from evalcore.schema.run import Run

Budget = Annotated[float | None, typer.Option(metavar="USD", help="Stop, resumably, when this much is spent.")]
JunitFile = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write JUnit XML.")]
MarkdownFile = Annotated[Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a Markdown summary.")]
Baseline = Annotated[
    str | None,
    typer.Option(metavar="RUN", help="Fail on regressions against a run, a file, pinned, auto, branch:NAME or none."),
]
AcceptFirst = Annotated[
    bool, typer.Option("--accept-first", help="If auto or branch:NAME finds no baseline, let rows fail.")
]


@app.command()
def run(
    plan: PlanArgument,
    as_json: JsonFlag = False,
    engine: EngineOption = None,
    baseline: Baseline = None,
    accept_first: AcceptFirst = False,
    junit: JunitFile = None,
    markdown: MarkdownFile = None,
    target: Annotated[str | None, typer.Option(metavar="NAME", help="A saved agent to test instead.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The model that the target should use.")] = None,
    dataset: Annotated[str | None, typer.Option(metavar="VERSION", help="A dataset's name or version.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N cases.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Only N cases, the same every time.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only cases with any of these tags.")] = None,
    case: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only these cases.")] = None,
    failed_from: Annotated[str | None, typer.Option(metavar="RUN", help="Only cases that failed there.")] = None,
    budget: Budget = None,
    cache: Annotated[bool, typer.Option(help="Reuse the judge's verdicts on unchanged replies.")] = True,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count calls and estimate cost; call nothing.")] = False,
    env_file: EnvFiles = None,
) -> None:
    """Run a plan. Exit 0: passed; 1: failed; 2: wrong input; 3: incomplete."""
    from evalcore.engine.estimate import estimate
    from evalcore.engine.prepare import draft, prepare
    from evalcore.schema.base import validate
    from evalcore.schema.run import RunOptions

    subset = {"limit": limit, "sample": sample, "tags": tag or [], "cases": case or [], "failed_from": failed_from}
    choices = {"baseline": baseline, "accept_first": accept_first, "target": target, "model": model, "dataset": dataset}
    options = validate(RunOptions, subset | choices | {"budget_usd": budget, "cache": cache}, "options")
    if dry_run:
        (print_json if as_json else _show_estimate)(estimate(draft(plan, options)[1]))
        return
    _carry_out(lambda: prepare(plan, options), engine, as_json, junit, markdown)


@app.command()
def resume(
    run: RunArgument,
    as_json: JsonFlag = False,
    engine: EngineOption = None,
    budget: Budget = None,
    junit: JunitFile = None,
    markdown: MarkdownFile = None,
    env_file: EnvFiles = None,
) -> None:
    """Run what is missing from a run, and retry what errored."""
    from evalcore.engine.prepare import reopen
    from evalcore.store import runs

    _carry_out(lambda: reopen(runs.find(run), budget), engine, as_json, junit, markdown)


def _carry_out(
    ready: Callable[[], "Run"], engine: "Engine | None", as_json: bool, junit: Path | None, markdown: Path | None
) -> None:
    from evalcore.cli import live

    live.check_writable(junit, markdown)
    summary = live.carry_out_live(ready(), engine)
    live.present(summary, as_json=as_json)
    live.write_ci_outputs(summary, junit, markdown)
    raise typer.Exit(summary.exit_code)


def _show_estimate(estimate: "Estimate") -> None:
    from evalcore.report.formats import usd
    from evalcore.report.terminal import say, show_table

    say(f"{estimate.plan}: {estimate.rows} rows, at most {sum(estimate.calls.values())} calls before retries", "bold")
    rows = ((role, calls, usd(estimate.cost_by_role[role])) for role, calls in estimate.calls.items())
    show_table(("to", "calls", "estimated cost"), rows)
    say(f"Estimated cost: {usd(estimate.cost_usd)}, without an agent's own. `evalcore check` measures a real row.")
    for note in estimate.notes + [f"No price is known for the {name}." for name in estimate.unpriced]:
        say(note)
