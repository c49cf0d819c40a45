"""Lets litellm write and read a request that goes out over evalcore's own connection."""

from concurrent.futures import Future
from typing import Any

import httpx
import orjson

from evalcore.net.errors import CallError
from evalcore.net.http import HttpRequest, Route
from evalcore.net.loop import submit

_JSON = {"Content-Type": "application/json"}


class RouteTransport(httpx.BaseTransport):
    """Sends one call from another thread, with the plan's proxy, authorities and headers, under the address guard."""

    def __init__(self, route: Route, url: str, headers: dict[str, str], further: dict[str, Any]) -> None:
        """`further` keys are added to the request's body as they are."""
        self._further = further
        self._route, self._url, self._headers = route, url, headers | _JSON
        self._sending: Future[bytes] | None = None
        self._closed = False
        self.failure: CallError | None = None
        """Why the call failed, before litellm rewords it."""

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        self._sending = submit(self._send(orjson.dumps(orjson.loads(request.read()) | self._further)))
        return httpx.Response(200, content=self._sending.result(), headers=_JSON)

    def close(self) -> None:
        """Gives up a call that is in flight, or not yet sent."""
        self._closed = True
        if self._sending:
            self._sending.cancel()

    async def _send(self, body: bytes) -> bytes:
        try:
            if self._closed:
                raise CallError("the call was given up")
            with await self._route.send(HttpRequest("POST", self._url, self._headers, body)) as reply:
                await reply.raise_for_status()
                return await reply.read()
        except CallError as error:
            self.failure = error
            raise
