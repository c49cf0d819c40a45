"""Points Prefect at a server. Prefect is imported only once a connection is asked for."""

import contextlib
import os
import urllib.request
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from evalcore.deployments.prefect_server import prefect_home
from evalcore.net.secrets import host_of, remember, safe_excerpt
from evalcore.schema.errors import EvalcoreError
from evalcore.store.service import Server

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient


class PrefectError(EvalcoreError):
    """The Prefect server could not be reached, or refused a request."""


@contextlib.contextmanager
def connected(server: Server) -> Iterator[SyncPrefectClient]:
    """A client of the server, which flows called in the block use too."""
    os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    os.environ.setdefault("PREFECT_HOME", prefect_home())
    os.environ.setdefault("PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED", "false")
    # Prefect's own five take a minute for each request to a server that has gone.
    retries = os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "3")
    remember((server.auth or "").partition(":")[2], "Prefect password", unsent=True)
    host = host_of(server.api_url)
    _keep_from_proxy(host)
    import httpx
    from prefect import settings
    from prefect.context import SyncClientContext

    chosen: dict[Any, object] = {
        settings.PREFECT_API_URL: server.api_url,
        settings.PREFECT_API_AUTH_STRING: server.auth,
        settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False,
        settings.PREFECT_CLIENT_MAX_RETRIES: retries,
    }
    # Changing a setting makes Prefect read all of them again.
    changed = {setting: value for setting, value in chosen.items() if str(setting.value()) != str(value)}
    in_force = settings.temporary_settings(changed) if changed else contextlib.nullcontext()
    try:
        with in_force, SyncClientContext.get_or_create() as context:
            yield context.client
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        mend = "set PREFECT_API_AUTH_STRING" if status in (401, 403) else "check PREFECT_API_URL, which ends in /api"
        answer = f"HTTP {status}: {safe_excerpt(error.response.text)}"
        raise PrefectError(f"the Prefect server at {host} answered {answer}; {mend}") from None
    except (httpx.TransportError, httpx.InvalidURL) as error:
        raise PrefectError(
            f"cannot reach the Prefect server at {host or server.api_url} ({safe_excerpt(str(error))}); "
            "start it, or mend or unset PREFECT_API_URL"
        ) from None


def _keep_from_proxy(host: str) -> None:
    # Prefect's client would hand a proxy the password of a server on this very machine.
    proxies = urllib.request.getproxies()
    if proxies.keys() - {"no"} and host.startswith(("127.", "localhost:")) and not urllib.request.proxy_bypass(host):
        os.environ["no_proxy"] = ",".join(filter(None, (proxies.get("no"), host)))
