"""What a running `evalcore up` leaves in the home folder, for other processes to find it by."""

import os
import secrets
from pathlib import Path
from typing import TYPE_CHECKING

from evalcore.schema.base import Record
from evalcore.store import saved
from evalcore.store.database import home

if TYPE_CHECKING:
    from filelock import FileLock


class Server(Record):
    """A Prefect server."""

    api_url: str
    auth: str | None = None
    """`user:password`."""

    def environment(self) -> dict[str, str]:
        """What points a process at it."""
        return {"PREFECT_API_URL": self.api_url} | ({"PREFECT_API_AUTH_STRING": self.auth} if self.auth else {})


class Service(Record):
    """What a running `evalcore up` tells the other processes that share its home folder."""

    prefect: Server
    prefect_ui_url: str
    local_url: str
    public_url: str
    trigger_token: str
    variables: list[str]
    """The names of the environment variables that its runs will have."""


def service_file() -> Path:
    """The private file that holds the `Service`."""
    return home() / "up.json"


def service_lock() -> FileLock:
    """Held while `evalcore up` runs. Unlike a file or a process id, it never outlives a crash."""
    from filelock import FileLock

    return FileLock(home() / "up.lock")


def running_service() -> Service | None:
    """The `evalcore up` of this home folder, if it is running."""
    try:
        recorded = service_file().read_bytes()
        with service_lock().acquire(blocking=False):
            return None
    except TimeoutError:
        return Service.model_validate_json(recorded)
    except OSError:
        return None


def public_url() -> str | None:
    """Where people reach the web app, with no slash at its end."""
    service = running_service()
    return service.public_url if service else os.environ.get("EVALCORE_PUBLIC_URL", "").rstrip("/") or None


def run_url(run_id: str) -> str | None:
    """The address of a run's page."""
    return (base := public_url()) and f"{base}/runs/{run_id}"


def store_id() -> str:
    """A name for this store that stays the same, by whichever address it is reached."""
    settings = saved.settings("")
    settings.put("store", {"id": secrets.token_hex(3)}, replace=False)
    return str(settings.require("store").spec["id"])
