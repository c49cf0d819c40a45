"""The HTTP client, with one pool for a run."""

import functools
import json
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from evalcore.net.errors import CallError, status_error
from evalcore.net.guard import AddressGuard
from evalcore.net.secrets import host_of, parts_if_whole, remember, safe_excerpt, url_setting, with_plain_login
from evalcore.schema.connection import Connection
from evalcore.schema.errors import UsageError

if TYPE_CHECKING:
    from pycurl import AsyncCurlMulti

    from evalcore.net.cookies import Cookies
    from evalcore.net.curl import Transfer


@dataclass
class HttpRequest:
    """A request, ready to send. Its URL is already encoded."""

    method: str
    url: str
    headers: dict[str, str] = field(default_factory=dict)
    body: bytes | None = None


@dataclass
class Exchange:
    """A request and its raw reply, kept for `evalcore check`."""

    request: HttpRequest
    status: int | None = None
    reply: bytearray = field(default_factory=bytearray)


class HttpReply:
    """A reply whose body is still to be read. Use it in a `with` block, whose end frees the connection."""

    def __init__(self, transfer: Transfer, exchange: Exchange | None) -> None:
        self.status = transfer.status
        self.headers = transfer.headers
        """By their names in lower case."""
        self.partial_text: str | None = None
        """What a stream's reader had made of the body when it stopped."""
        self._transfer = transfer
        self._exchange = exchange

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._transfer.close()

    async def read_chunk(self) -> bytes:
        """The next part of the body as it arrives; empty at its end."""
        chunk = await self._transfer.read_chunk()
        if self._exchange:
            self._exchange.reply += chunk
        return chunk

    async def read(self) -> bytes:
        """The whole body."""
        chunks = []
        while chunk := await self.read_chunk():
            chunks.append(chunk)
        return b"".join(chunks)

    async def text(self) -> str:
        """The whole body as text."""
        return (await self.read()).decode(_charset(self.headers.get("content-type", "")), "replace")

    async def raise_for_status(self) -> None:
        """Raises unless the status is a success."""
        if self.status >= 300:
            raise status_error(self.status, await self.text(), self.headers)


class Network:
    """The connections of one run. Make it anywhere; use and close it on the shared loop."""

    def __init__(self, base_dir: Path | None = None, guard: AddressGuard | None = None) -> None:
        self.guard = guard
        self.base_dir = base_dir or Path.cwd()
        self.exchanges: list[Exchange] | None = None
        """Set it to a list to have every request and reply kept."""

    @functools.cached_property
    def pool(self) -> AsyncCurlMulti:
        """It has no limit, because `Endpoint` sets one."""
        from evalcore.net.curl import new_pool

        return new_pool()

    async def close(self) -> None:
        """Closes the pool."""
        if "pool" in vars(self):
            await self.pool.aclose()


class Route:
    """The way to one host: its proxy and the authorities that vouch for it."""

    def __init__(self, network: Network, url: str, connection: Connection, *, confidential: bool = False) -> None:
        """The exchanges of a `confidential` route, such as a login's, are never kept."""
        # A run that calls no host is spared this import, and one that does must not have it in a call's latency.
        from evalcore.net.curl import Handles, Transfer

        self.network = network
        self._confidential = confidential
        self.host = host_of(url)
        self.proxy = url_setting(connection.proxy) if connection.proxy else _proxy_from_environment(url)
        bundle = network.base_dir / connection.ca_bundle if connection.ca_bundle else None
        self._new_transfer = functools.partial(Transfer, Handles(self.host, self.proxy, bundle, network.guard))

    async def send(self, request: HttpRequest, cookies: Cookies | None = None, *, streamed: bool = False) -> HttpReply:
        """Sends a request, and waits for the whole reply unless that is `streamed`.

        A redirect is not followed, since it would take credentials to an unnamed host.
        """
        network, exchange, transfer = self.network, None, self._new_transfer()
        if self.proxy and network.guard:
            await network.guard.check_host(urlsplit(request.url).hostname or "")
        if network.exchanges is not None and not self._confidential:
            network.exchanges.append(exchange := Exchange(request))
        headers = cookies.added_to(request.headers, request.url) if cookies else request.headers
        transfer.start(network.pool, request.method, request.url, headers, request.body)
        try:
            await transfer.read_head(streamed=streamed)
            if exchange:
                exchange.status = transfer.status
            if cookies and "set-cookie" in transfer.headers:
                cookies.keep(transfer.headers["set-cookie"].split("\n"), request.url)
            if 300 <= transfer.status < 400:
                moved = safe_excerpt(transfer.headers.get("location", "").partition("?")[0])
                raise CallError(f"HTTP {transfer.status}: moved to {moved}; put that address in the plan")
        except BaseException:
            transfer.close()
            raise
        return HttpReply(transfer, exchange)

    async def json(self, request: HttpRequest) -> Any:
        """The parsed body of a successful reply."""
        with await self.send(request) as reply:
            await reply.raise_for_status()
            return parse_json(await reply.text())


def parse_json(text: str) -> Any:
    """A reply's JSON. A garbled one is worth another try."""
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except ValueError, RecursionError:
        raise CallError(f"the reply is not JSON: {safe_excerpt(text) or 'it is empty'}", transient=True) from None


def json_or_text(text: str) -> Any:
    """A text's JSON if it is JSON, and otherwise the text."""
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text


@functools.lru_cache(64)
def _charset(content_type: str) -> str:
    named = re.search(r"(?i);\s*charset=\"?([\w.:-]+)", content_type)
    return named[1] if named else "utf-8"


def _proxy_from_environment(url: str) -> str | None:
    import urllib.request

    # libcurl's own rules differ from Python's: it ignores HTTP_PROXY, and the system's settings on macOS and Windows.
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.partition(":")[0]) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(host_of(url)):
        return None
    proxy = proxy if "://" in proxy else f"http://{proxy}"
    # A `/`, `?` or `#` in a password would make a host of its start, and an error would then quote the rest.
    if not (parts := parts_if_whole(proxy)) or "@" in parts.path + parts.query + parts.fragment:
        raise UsageError("the environment's proxy is not of the form http://user:password@host:port; correct it")
    remember(unquote(parts.password or ""), "proxy password", unsent=True)
    return with_plain_login(proxy)
