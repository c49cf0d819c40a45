"""Finds the Prefect server to use, without the seconds that importing Prefect takes."""

import os
import secrets

from evalcore.store.database import home


def server_is_configured() -> bool:
    """Whether runs go to Prefect by default."""
    return bool(os.environ.get("PREFECT_API_URL"))


def point_prefect_at_server() -> None:
    """Call before importing Prefect. With no server configured, Prefect will start a temporary one."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    if not server_is_configured():
        credentials = f"evalcore:{secrets.token_urlsafe()}"
        os.environ.setdefault("PREFECT_HOME", str(home() / "prefect"))
        os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_ENABLED", "true")
        os.environ.setdefault("PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS", "180")
        os.environ.setdefault("PREFECT_SERVER_API_AUTH_STRING", credentials)
        os.environ.setdefault("PREFECT_API_AUTH_STRING", os.environ["PREFECT_SERVER_API_AUTH_STRING"])
