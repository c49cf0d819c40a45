"""`allow`."""

from typing import Annotated

import typer

from evalcore.cli.app import WorkspaceOption, app, new_group

group = new_group("Say which credentials and private networks the plans saved through the web may use.")
app.add_typer(group, name="allow")

Remove = Annotated[bool, typer.Option("--remove", help="Take the allowance back.")]


@group.command()
def credential(
    name: Annotated[str, typer.Argument(help="The name of an environment variable.")],
    host: Annotated[list[str] | None, typer.Option(help="A host, or a model provider, that may be sent it.")] = None,
    remove: Remove = False,
    workspace: WorkspaceOption = "default",
) -> None:
    """Declare a credential for some hosts."""
    from evalcore.api.allowing import allow_credential

    if bool(host) == remove:
        raise typer.BadParameter("give --host or --remove")
    allow_credential(workspace, name, host or [])
    show(workspace)


@group.command()
def network(
    address: Annotated[str, typer.Argument(help="An IP address, or a network such as 10.1.0.0/16.")],
    remove: Remove = False,
    workspace: WorkspaceOption = "default",
) -> None:
    """Allow a private address or network."""
    from evalcore.api.allowing import allow_network

    allow_network(workspace, address, remove=remove)
    show(workspace)


@group.command("list")
def show(workspace: WorkspaceOption = "default") -> None:
    """Show what is allowed."""
    from evalcore.engine.restrictions import allowances
    from evalcore.report.terminal import say

    allowed = allowances(workspace)
    for name, hosts in allowed.credentials.items():
        say(f"credential {name}: {', '.join(hosts)}")
    say(f"private networks: {', '.join(allowed.networks) or 'none'}")
