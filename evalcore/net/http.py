"""The HTTP client, with one pool for a run."""

import functools
import importlib
import json
import ssl
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from evalcore.net.cookies import Cookies
from evalcore.net.errors import CallError, status_error
from evalcore.net.guard import AddressGuard
from evalcore.net.secrets import host_of, safe_excerpt, url_setting
from evalcore.schema.connection import Connection
from evalcore.schema.errors import UsageError

if TYPE_CHECKING:
    import aiohttp
    from yarl import URL

LARGEST_REPLY = 32 * 2**20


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

    def __init__(self, response: aiohttp.ClientResponse, host: str, exchange: Exchange | None) -> None:
        self.status = response.status
        self.headers: Mapping[str, str] = response.headers
        self.charset = response.charset or "utf-8"
        self.partial_text: str | None = None
        """What a stream's reader had made of the body when it stopped."""
        self._response = response
        self._host = host
        self._exchange = exchange
        self._size = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        self._response.release()
        if error and (failure := _call_error(error, self._host)):
            raise failure from None

    async def read_chunk(self) -> bytes:
        """The next part of the body as it arrives; empty at its end."""
        chunk = await self._response.content.readany()
        self._size += len(chunk)
        if self._size > LARGEST_REPLY:
            raise CallError(f"the reply is larger than {LARGEST_REPLY // 2**20} MiB")
        if self._exchange:
            self._exchange.reply += chunk
        return chunk

    async def read(self) -> bytes:
        """The whole body."""
        chunks = [await self.read_chunk()]
        while not self._response.content.at_eof():
            chunks.append(await self.read_chunk())
        return b"".join(chunks)

    async def text(self) -> str:
        """The whole body as text."""
        return (await self.read()).decode(self.charset, "replace")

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
    def session(self) -> aiohttp.ClientSession:
        """The pool. It has no limit or timeout, because `Endpoint` sets both, and keeps no cookies."""
        import aiohttp

        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, socket_factory=self.guard.open_socket if self.guard else None),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
            headers={"User-Agent": "evalcore"},
        )

    async def close(self) -> None:
        """Closes the pool."""
        if "session" in vars(self):
            await self.session.close()


class Route:
    """The way to one host: its proxy and the authorities that vouch for it."""

    def __init__(self, network: Network, url: str, connection: Connection, *, confidential: bool = False) -> None:
        """The exchanges of a `confidential` route, such as a login's, are never kept."""
        # A run that calls no host is spared these imports, and one that does must not have them in a call's latency.
        importlib.import_module("aiohttp")
        self._url: type[URL] = importlib.import_module("yarl").URL
        self.network = network
        self._confidential = confidential
        self.host = host_of(url)
        self.proxy = url_setting(connection.proxy) if connection.proxy else _proxy_from_environment(url)
        self.tls = _trusting(network.base_dir / connection.ca_bundle) if connection.ca_bundle else True

    async def send(self, request: HttpRequest, cookies: Cookies | None = None) -> HttpReply:
        """Sends a request. A redirect is not followed, since it would take credentials to an unnamed host."""
        url, exchange = self._url(request.url, encoded=True), None
        if self.proxy and self.network.guard:
            await self.network.guard.check_host(url.host or "")
        if self.network.exchanges is not None and not self._confidential:
            self.network.exchanges.append(exchange := Exchange(request))
        try:
            response = await self.network.session.request(
                request.method,
                url,
                headers=cookies.added_to(request.headers, url) if cookies else request.headers,
                data=request.body,
                allow_redirects=False,
                proxy=self.proxy,
                ssl=self.tls,
            )
        except Exception as error:
            raise _call_error(error, self.host) or error from None
        if exchange:
            exchange.status = response.status
        if cookies and "Set-Cookie" in response.headers:
            cookies.keep(response.headers.getall("Set-Cookie"), url)
        if 300 <= response.status < 400:
            response.release()
            moved = safe_excerpt(response.headers.get("Location", "").partition("?")[0])
            raise CallError(f"HTTP {response.status}: moved to {moved}; put that address in the plan")
        return HttpReply(response, self.host, exchange)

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


def _call_error(error: BaseException, host: str) -> CallError | None:
    """What an error of aiohttp's means for the call."""
    import aiohttp

    if isinstance(error, aiohttp.ClientSSLError):
        return CallError(f"TLS with {host} failed ({error}); for a private CA, set `ca_bundle`")
    if isinstance(error, aiohttp.ClientConnectorError):
        reason = error.os_error.strerror or type(error.os_error).__name__
        may_pass = not isinstance(error.os_error, PermissionError)
        return CallError(f"cannot connect to {host}: {reason}", transient=may_pass, unsent=True)
    if isinstance(error, aiohttp.ClientError):
        # aiohttp's own text may quote the URL, whose path or query can be a secret.
        return CallError(f"the connection to {host} broke ({type(error).__name__})", transient=True)
    return None


def _proxy_from_environment(url: str) -> str | None:
    import urllib.request

    # aiohttp's `trust_env` would look this up in a thread for each request, and also send ~/.netrc's passwords.
    proxies = urllib.request.getproxies()
    proxy = proxies.get(url.partition(":")[0]) or proxies.get("all")
    if not proxy or urllib.request.proxy_bypass(host_of(url)):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _trusting(bundle: Path) -> ssl.SSLContext:
    context = ssl.create_default_context()
    try:
        context.load_verify_locations(bundle)
    except OSError as error:
        raise UsageError(f"ca_bundle: cannot read certificates from {bundle}: {error.strerror}") from None
    return context
