"""`token`: who may use the web app."""

from typing import Annotated, Literal

import typer

from evalcore.cli.app import JsonFlag, WorkspaceOption, app, new_group, print_json

group = new_group("Create, list and revoke access to the web app and its JSON API.")
app.add_typer(group, name="token")

RoleOption = Annotated[Literal["viewer", "editor"], typer.Option(help="An editor may change things and start runs.")]


@group.command()
def create(
    name: Annotated[str, typer.Argument(help="Who or what will use it.")],
    role: RoleOption = "viewer",
    workspace: WorkspaceOption = "default",
    days: Annotated[int | None, typer.Option(min=1, max=3650, help="Let it expire after this many days.")] = None,
    as_json: JsonFlag = False,
) -> None:
    """Print a new token. It cannot be shown again."""
    from evalcore.api import tokens
    from evalcore.report.terminal import say

    issued = tokens.create_token(name, workspace, role, days)
    if as_json:
        print_json(issued)
    else:
        say(issued.secret)
        say(f"Token {issued.id}: {role} in `{issued.workspace}`. Keep it now; only its hash is stored.", stderr=True)


@group.command()
def link(
    name: Annotated[str, typer.Argument(help="Who will use it.")] = "sign-in link",
    role: RoleOption = "editor",
    workspace: WorkspaceOption = "default",
) -> None:
    """Print a link that signs one browser in. It works once, within a day."""
    from evalcore.api import sharing, tokens

    typer.echo(tokens.sign_in_link(sharing.site_url(), workspace, role, name))


@group.command("list")
def list_tokens(
    workspace: Annotated[str | None, typer.Option(help="Only this workspace.")] = None, as_json: JsonFlag = False
) -> None:
    """List tokens, unused links and browser sessions."""
    from evalcore.api import tokens
    from evalcore.report.terminal import say, show_table

    grants = tokens.list_tokens(workspace)
    if as_json:
        print_json(grants)
    elif grants:
        rows = ((g.id, g.kind, g.name, g.workspace, g.role, g.expires_at and g.expires_at.date()) for g in grants)
        show_table(("id", "kind", "name", "workspace", "role", "expires"), rows)
    else:
        say("There is no token. `evalcore token create NAME` makes one.")


@group.command()
def revoke(token_id: Annotated[str, typer.Argument(metavar="ID", help="As `evalcore token list` shows it.")]) -> None:
    """End a token or link, and every browser session that it opened."""
    from evalcore.api import tokens

    tokens.revoke_token(token_id)
    typer.echo(f"{token_id} is revoked")
