"""Webhook rules and the addresses for notices. Secrets are held as `${NAME}` references only."""

from evalcore.schema.webhook import WebhookRule
from evalcore.store.saved import Shelf

# Rules belong to the server, whose operator sets them; each names plans in any workspace.
rule_shelf = Shelf("webhook rule", "")
_NOTICES = "notices"


def rules() -> dict[str, WebhookRule]:
    """Every rule, by name."""
    return {item.name: WebhookRule.model_validate(item.spec) for item in rule_shelf.all()}


def set_notice_url(url: str | None, workspace: str, project: str = "") -> None:
    """Sets or removes the address for a project, or for a whole workspace."""
    shelf = Shelf("settings", workspace, project)
    if url:
        shelf.put(_NOTICES, {"url": url})
    else:
        shelf.remove(_NOTICES)


def notice_url(workspace: str, project: str = "") -> str | None:
    """The address for a project, or else for its workspace."""
    item = Shelf("settings", workspace, project).get(_NOTICES) or Shelf("settings", workspace).get(_NOTICES)
    return str(item.spec["url"]) if item else None
