"""`leaderboard`, `leaderboards`, `verify` and `model-change`."""

from typing import Annotated

import typer

from evalcore.cli.app import (
    EngineOption,
    EnvFiles,
    JsonFlag,
    PlanArgument,
    ProjectOption,
    WorkspaceOption,
    app,
    print_json,
)

Models = Annotated[list[str] | None, typer.Option("--model", metavar="NAME", help="A model; give one for each.")]
Agent = Annotated[str | None, typer.Option(metavar="NAME", help="A saved agent to test instead.")]
Request = Annotated[str | None, typer.Option(metavar="TEXT", help="The sample request; the first case by default.")]


@app.command()
def leaderboard(
    plan: PlanArgument,
    models: Models = None,
    as_json: JsonFlag = False,
    engine: EngineOption = None,
    request: Request = None,
    target: Agent = None,
    dataset: Annotated[str | None, typer.Option(metavar="VERSION", help="A dataset's name or version.")] = None,
    limit: Annotated[int | None, typer.Option(metavar="N", help="Only the first N cases.")] = None,
    sample: Annotated[int | None, typer.Option(metavar="N", help="Only N cases, the same every time.")] = None,
    tag: Annotated[list[str] | None, typer.Option(help="Only cases with any of these tags.")] = None,
    budget: Annotated[float | None, typer.Option(metavar="USD", help="The most that each model may spend.")] = None,
    env_file: EnvFiles = None,
) -> None:
    """Run a plan on several models, and rank them. Exit 2: a model is not verified; 3: incomplete."""
    from evalcore.api.leaderboards import get, line_up
    from evalcore.cli.live_group import carry_out_group_live, show_sheet
    from evalcore.engine.groups import prepare_leaderboard
    from evalcore.report.groups import leaderboard_sheet

    lineup = line_up(
        plan,
        models or [],
        target=target,
        dataset=dataset,
        limit=limit,
        sample=sample,
        tags=tag or [],
        budget_usd=budget,
    )
    prepared = prepare_leaderboard(lineup, request)
    carry_out_group_live(prepared, engine)
    board = get(str(prepared[0].group_id))
    print_json(board) if as_json else show_sheet(leaderboard_sheet(board))
    raise typer.Exit(board.exit_code)


@app.command()
def leaderboards(
    reference: Annotated[str | None, typer.Argument(metavar="[ID]", help="Show this one, or `latest`.")] = None,
    as_json: JsonFlag = False,
    project: ProjectOption = None,
) -> None:
    """List the last 20 leaderboards, or show one."""
    from evalcore.api import leaderboards as api
    from evalcore.cli.live_group import show_sheet
    from evalcore.report.groups import leaderboard_sheet
    from evalcore.report.terminal import say, show_table

    found = api.get(reference) if reference else api.leaderboards(project)
    if as_json:
        print_json(found)
    elif not isinstance(found, list):
        show_sheet(leaderboard_sheet(found))
    elif not found:
        say("There are no leaderboards yet. Try: evalcore leaderboard PLAN --model A --model B")
    else:
        rows = ((b.id, f"{b.started_at.astimezone():%Y-%m-%d %H:%M}", b.plan, ", ".join(b.models)) for b in found)
        show_table(("leaderboard", "started", "plan", "models"), rows)


@app.command()
def verify(
    plan: PlanArgument,
    models: Models = None,
    as_json: JsonFlag = False,
    request: Request = None,
    target: Agent = None,
    failed: Annotated[bool, typer.Option("--failed", help="Retry only the checks that failed.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Check verified models too.")] = False,
    show: Annotated[bool, typer.Option("--show", help="Show the saved states; send nothing.")] = False,
    env_file: EnvFiles = None,
) -> None:
    """Send an agent a sample request with each model. Exit 2: not all are verified."""
    from evalcore.api.leaderboards import verify_models
    from evalcore.report.terminal import say
    from evalcore.schema.errors import UsageError

    if failed + again + show > 1:
        raise UsageError("give only one of --failed, --again and --show")
    states = [] if show else ["failed"] if failed else ["not checked", "failed", *["verified"] * again]
    checks = verify_models(plan, models or [], request=request, states=states, target=target)
    if as_json:
        print_json(checks)
    for check in [] if as_json else checks:
        say(f"{check.model}: {check.state}", {"verified": "green", "failed": "red"}.get(check.state, ""))
        for label, text in (("error", check.error), ("output", check.output), ("routing", check.routing_note)):
            if text:
                say(f"  {label}: " + text.replace("\n", "\n    "))
    raise typer.Exit(0 if all(check.state == "verified" for check in checks) else 2)


@app.command("model-change")
def model_change(
    project: Annotated[str, typer.Argument(metavar="PROJECT", help="A project whose plans are stored.")],
    model: Annotated[str | None, typer.Option(metavar="NAME", help="Ask the targets for this model.")] = None,
    as_json: JsonFlag = False,
    workspace: WorkspaceOption = "default",
    engine: EngineOption = None,
    env_file: EnvFiles = None,
) -> None:
    """Run all of a project's ready plans, and compare each with its baseline."""
    from evalcore.cli.live_group import carry_out_group_live, show_sheet
    from evalcore.engine.model_change import model_change_of, prepare_model_change
    from evalcore.report.groups import model_change_sheet

    prepared = prepare_model_change(project, workspace, model)
    carry_out_group_live(prepared, engine)
    change = model_change_of([run.id for run in prepared])
    print_json(change) if as_json else show_sheet(model_change_sheet(change))
    raise typer.Exit(change.exit_code)
