"""Requests on libcurl, whose failures are turned into `CallError`s here."""

import asyncio
import os
import socket
import ssl
import tempfile
import weakref
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, cast

import pycurl

from evalcore.net import decoding
from evalcore.net.errors import CallError
from evalcore.net.guard import AddressGuard
from evalcore.schema.errors import UsageError

LARGEST_REPLY = 32 * 2**20
_MOST_IDLE_CONNECTIONS = 4096
_LONGEST_IDLE_SECONDS = 15
# A name with no value keeps libcurl from adding its own, unless the request has given one before.
_NO_DEFAULTS = (b"Expect:", b"Content-Type:")


def new_pool() -> pycurl.AsyncCurlMulti:
    """A pool of connections, to be used and closed on one event loop."""
    pool = pycurl.AsyncCurlMulti()
    # By default it shrinks with the calls in flight, and would close connections that are about to be needed.
    pool.setopt(pycurl.M_MAXCONNECTS, _MOST_IDLE_CONNECTIONS)
    return pool


class Handles:
    """libcurl's handles for one host. They are used again, since they hold the settings that all its calls share."""

    def __init__(self, host: str, proxy: str | None, ca_bundle: Path | None, guard: AddressGuard | None) -> None:
        self.host, self.guard = host, guard
        self.idle: list[pycurl.Curl] = []
        # It has no timeout, because `Endpoint` sets one. Empty texts keep it from reading proxies in the environment.
        self._settings: dict[int, Any] = {
            pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            pycurl.PATH_AS_IS: True,
            pycurl.USERAGENT: "evalcore",
            pycurl.ACCEPT_ENCODING: decoding.ASKED_FOR,
            pycurl.HTTP_CONTENT_DECODING: False,
            pycurl.NOSIGNAL: True,
            pycurl.MAXAGE_CONN: _LONGEST_IDLE_SECONDS,
            pycurl.PROXY: (proxy or "").encode(),
            pycurl.NOPROXY: "",
            pycurl.SSL_OPTIONS: pycurl.SSLOPT_NATIVE_CA * (os.name == "nt"),
        }
        self._trust(ca_bundle)

    def take(self) -> pycurl.Curl:
        """One that is not in use."""
        if self.idle:
            return self.idle.pop()
        handle = pycurl.Curl()
        for option, value in self._settings.items():
            handle.setopt(option, value)
        return handle

    def _trust(self, bundle: Path | None) -> None:
        """Trusts the authorities that Python does, and those of the bundle."""
        usual = ssl.get_default_verify_paths()
        file = usual.cafile
        if bundle:
            try:
                ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(bundle)
            except OSError as error:
                raise UsageError(f"ca_bundle: cannot read certificates from {bundle}: {error.strerror}") from None
            # libcurl takes one file.
            with tempfile.NamedTemporaryFile(suffix=".pem", delete=False) as joined:
                weakref.finalize(self, Path(joined.name).unlink, missing_ok=True)
                joined.write(b"\n".join(Path(part).read_bytes() for part in (file, bundle) if part))
            file = joined.name
        if file:
            self._settings |= dict.fromkeys((pycurl.CAINFO, pycurl.PROXY_CAINFO), os.fsencode(file))
        # Given a folder too, libcurl parses the file anew for each connection, which would count as latency.
        if (folders := os.environ.get("SSL_CERT_DIR") or usual.capath) and _may_hold_others(folders, usual.cafile):
            self._settings |= dict.fromkeys((pycurl.CAPATH, pycurl.PROXY_CAPATH), os.fsencode(folders))


class Transfer:
    """One request, sent at most once, and its reply as it arrives."""

    status: int
    headers: dict[str, str]
    """By their names in lower case. Those that are repeated are lines of one value."""

    def __init__(self, handles: Handles) -> None:
        self._handles = handles
        self._head: list[bytes] = []
        self._chunks: list[bytes] = []
        self._size = self._plain_size = 0
        self._decoder: decoding.Decoder | None = None
        self._sent = self._ended = False
        self._objection: CallError | None = None
        self._news: asyncio.Future[None] | None = None

    def start(
        self, pool: pycurl.AsyncCurlMulti, method: str, url: str, headers: Mapping[str, str], body: bytes | None
    ) -> None:
        """Sends the request. Call `close` afterwards."""
        lines = [*_header_lines(headers), *_NO_DEFAULTS]
        self._handle = handle = self._handles.take()
        handle.setopt(pycurl.URL, url.encode())
        handle.setopt(pycurl.HTTPHEADER, lines)
        if body is None and method == "GET":
            handle.setopt(pycurl.HTTPGET, True)
        else:
            handle.setopt(pycurl.POSTFIELDS, body or b"")
        handle.setopt(pycurl.CUSTOMREQUEST, method)
        handle.setopt(pycurl.PREREQFUNCTION, self._before_sending)
        handle.setopt(pycurl.HEADERFUNCTION, self._head.append)
        handle.setopt(pycurl.WRITEFUNCTION, self._receive)
        if self._handles.guard:
            handle.setopt(pycurl.OPENSOCKETFUNCTION, self._open_socket)
        self._done = pool.add_handle(handle)

    async def read_head(self, *, streamed: bool) -> None:
        """Sets `status` and `headers`, once the body is whole or, if it is `streamed`, has begun."""
        if streamed:
            self._done.add_done_callback(self._end)
            await self._wait_for_news()
        else:
            try:  # noqa: SIM105  (`suppress` is slow for what every call does)
                await self._done
            except pycurl.error:
                pass
            self._end()
        if not self._chunks:
            self._raise_any_failure()
        self.status, self.headers = self._handle.getinfo(pycurl.RESPONSE_CODE), {}
        # A proxy's answer and interim ones come first.
        for line in b"".join(self._head).decode(errors="replace").rpartition("\nHTTP/")[2].split("\n")[1:]:
            name, is_field, value = line.partition(":")
            if is_field:
                name, value = name.lower(), value.strip()
                self.headers[name] = f"{self.headers[name]}\n{value}" if name in self.headers else value
        if (compression := self.headers.get("content-encoding", "").lower()) in decoding.COMPRESSIONS:
            self._decoder = decoding.Decoder(compression)

    async def read_chunk(self) -> bytes:
        """What has arrived of the body since the last call; empty at its end."""
        while self._chunks or not self._ended:
            if not self._chunks:
                await self._wait_for_news()
            chunk, self._chunks = b"".join(self._chunks), []
            if chunk := self._decompressed(chunk, self._decoder) if self._decoder else chunk:
                return chunk
        self._raise_any_failure()
        if self._decoder:
            self._decoder.require_end()
        return b""

    def _decompressed(self, chunk: bytes, decoder: decoding.Decoder) -> bytes:
        plain = decoder.feed(chunk, LARGEST_REPLY - self._plain_size)
        self._plain_size += len(plain)
        if self._plain_size > LARGEST_REPLY:
            raise _too_large()
        return plain

    def close(self) -> None:
        """Gives up the rest of the reply."""
        self._done.cancel()
        if self._ended:
            self._free_handle(self._done)
        else:
            self._done.add_done_callback(self._free_handle)

    def _free_handle(self, done: asyncio.Future[Any]) -> None:
        # asyncio would log a failure that nobody has asked for.
        if not done.cancelled():
            done.exception()
        self._handles.idle.append(self._handle)

    async def _wait_for_news(self) -> None:
        while not (self._chunks or self._ended):
            self._news = asyncio.Future()
            await self._news

    def _end(self, _: object = None) -> None:
        # Not as soon as it is done: the pool's own callback comes first, and would remove a handle in new use.
        self._ended = True
        self._wake()

    def _wake(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)

    def _open_socket(self, _purpose: int, address: Any) -> socket.socket | int:
        """The guard judges the address that is about to be dialled, so that a second DNS answer cannot slip past."""
        if self._handles.guard and (objection := self._handles.guard.objection(address.addr[0])):
            self._objection = CallError(f"cannot connect to {self._handles.host}: {objection}", unsent=True)
            return pycurl.SOCKET_BAD
        self._objection = None
        return socket.socket(address.family, address.socktype, address.protocol)

    def _before_sending(self, *_: object) -> int:
        # When a connection that it has used before gives no reply, libcurl would send the request again by itself.
        if self._sent:
            self._objection = self._broken("it was closed with no reply")
            return pycurl.PREREQFUNC_ABORT
        self._sent, self._objection = True, None
        return pycurl.PREREQFUNC_OK

    def _receive(self, chunk: bytes) -> int:
        self._size += len(chunk)
        if self._size > LARGEST_REPLY:
            self._objection = _too_large()
            return 0
        if chunk:
            self._chunks.append(chunk)
            self._wake()
        return len(chunk)

    def _raise_any_failure(self) -> None:
        if not isinstance(error := self._done.exception(), pycurl.error):
            return
        code, reason = cast(tuple[int, str], error.args)
        host = self._handles.host
        if self._objection:
            raise self._objection
        if self._sent:
            raise self._broken(reason)
        if code == pycurl.E_PEER_FAILED_VERIFICATION:
            raise CallError(f"TLS with {host} failed ({reason}); for a private CA, set `ca_bundle`")
        if code == pycurl.E_COULDNT_RESOLVE_PROXY:
            # libcurl's own words can quote the proxy's URL, with its password.
            reason = "the proxy's address cannot be found"
        if code == pycurl.E_COULDNT_CONNECT and (number := self._handle.getinfo(pycurl.OS_ERRNO)):
            reason = os.strerror(number)
        may_pass = code not in (pycurl.E_URL_MALFORMAT, pycurl.E_UNSUPPORTED_PROTOCOL)
        raise CallError(f"cannot connect to {host}: {reason}", transient=may_pass, unsent=True)

    def _broken(self, reason: str) -> CallError:
        return CallError(f"the connection to {self._handles.host} broke ({reason})", transient=True)


def _too_large() -> CallError:
    return CallError(f"the reply is larger than {LARGEST_REPLY // 2**20} MiB")


def _may_hold_others(folder: str, file: str | None) -> bool:
    """Whether a folder may have authorities that a file lacks. A system fills its own two from one source."""
    is_chosen = "SSL_CERT_FILE" in os.environ or "SSL_CERT_DIR" in os.environ
    return not file or (is_chosen and Path(file).resolve().parent != Path(folder).resolve())


def _header_lines(headers: Mapping[str, str]) -> Iterator[bytes]:
    for name, value in headers.items():
        line = f"{name}: {value}" if value.strip() else f"{name};"
        # libcurl would send these as they are, and so let a value add headers of its own.
        if "\n" in line or "\r" in line or "\0" in line:
            raise CallError(f"the header {name!r} cannot be sent, because it holds a line break or a NUL")
        yield line.encode()
