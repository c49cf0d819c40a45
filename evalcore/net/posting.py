"""One JSON request outside any run, under the same deadline and retries as a run's calls."""

from collections.abc import Container, Mapping
from typing import Any

import orjson

from evalcore.net.control import Control, Meter
from evalcore.net.endpoint import Endpoint
from evalcore.net.errors import CallError
from evalcore.net.http import HttpRequest, Network, Route
from evalcore.net.loop import wait_for
from evalcore.net.secrets import host_of, pinned_url
from evalcore.schema.connection import Connection


def request_json(url: str, headers: Mapping[str, str], body: Any = None, *, retried: Container[int] = ()) -> str:
    """Posts the body, or gets the URL if there is none, and gives the reply's text. It raises `CallError`.

    `retried` holds statuses by which this server, unlike others, asks for another try.
    """
    data = None if body is None else orjson.dumps(body)
    request = HttpRequest("POST" if data else "GET", url, {"Content-Type": "application/json", **headers}, data)
    network, connection = Network(), Connection(timeout=20)

    async def attempt() -> str:
        with await Route(network, url, connection).send(request) as reply:
            try:
                await reply.raise_for_status()
            except CallError as error:
                error.transient |= error.status in retried
                raise
            return await reply.text()

    try:
        return wait_for(Endpoint(host_of(url), pinned_url(url), connection).call(attempt, Meter(Control())))
    finally:
        wait_for(network.close())
