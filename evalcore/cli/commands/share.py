"""`share`."""

from typing import Annotated

import typer

from evalcore.cli.app import EnvFiles, JsonFlag, RunArgument, app, print_json


@app.command()
def share(
    run: RunArgument,
    revoke: Annotated[bool, typer.Option("--revoke", help="Withdraw the link.")] = False,
    as_json: JsonFlag = False,
    env_file: EnvFiles = None,
) -> None:
    """Print a link to a run, or to a leaderboard by its id, that needs no login."""
    from evalcore.api import sharing
    from evalcore.report.terminal import say

    kind, key, workspace = sharing.identify_subject(run)
    if revoke:
        url, was_public = None, sharing.unshare(kind, key, workspace)
        line = f"The link to {kind} {key} is withdrawn." if was_public else f"The {kind} {key} was not shared."
    else:
        url = line = sharing.share(kind, key, workspace).url(sharing.site_url())
    if as_json:
        print_json({"kind": kind, "id": key, "url": url})
    else:
        say(line)
    if url and sharing.is_local(url):
        advice = "For other people, start it with --host and --public-url, or with EVALCORE_PUBLIC_URL behind a proxy."
        say(f"This link works only on this machine, while `evalcore up` runs. {advice}", "yellow", stderr=True)
