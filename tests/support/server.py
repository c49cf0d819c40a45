"""A real HTTP server on loopback that stands in for agents and model providers."""

import asyncio
import inspect
import json
import threading
import time
from dataclasses import dataclass

from aiohttp import web


@dataclass
class Call:
    """A request that the server received. `number` counts the calls to its path, from 1."""

    request: web.Request
    body: bytes
    number: int
    at: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def headers(self):
        return self.request.headers

    @property
    def prompt(self):
        return "\n".join(message["content"] or "" for message in self.json["messages"])


def completion(content, *, finish_reason="stop", tool_calls=None, tokens=(100, 10)):
    """An OpenAI-style reply. Content that is a dict is sent as JSON text."""
    message = {"role": "assistant", "content": json.dumps(content) if isinstance(content, dict) else content}
    return {
        "id": "c1",
        "object": "chat.completion",
        "created": 1,
        "model": "served-model",
        "choices": [{"index": 0, "message": message | {"tool_calls": tool_calls}, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)},
    }


class Server:
    """A handler takes a `Call`, may be async, and returns JSON data or an aiohttp response."""

    def __init__(self, tls=None):
        self.calls, self.peak, self._live, self._handlers = {}, {}, {}, {}
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.port = asyncio.run_coroutine_threadsafe(self._start(tls), self._loop).result()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"

    def on(self, path, handler):
        """Serves a path, and gives its URL."""
        self._handlers[path] = handler
        self.calls.setdefault(path, [])
        return self.url + path

    def agent(self, handler=lambda call: {"answer": call.json["q"]}, **settings):
        """Serves /agent, which echoes by default, and gives a plan's `target` for it."""
        target = {"type": "http", "url": self.on("/agent", handler), "body": {"q": "{{ input }}"}}
        return target | {"response": {"text": "$.answer"}} | settings

    def model(self, handler=lambda call: completion({"reason": "fine", "score": 1}), name="judge", **settings):
        """Serves /NAME/chat/completions, and gives a plan's `judge` or `model` for it."""
        self.on(f"/{name}/chat/completions", handler)
        return {"model": f"openai/{name}", "api_base": f"{self.url}/{name}"} | settings

    def calls_to(self, name):
        """The calls to `agent`, or to the model of this name."""
        return self.calls.get(f"/{name}") or self.calls.get(f"/{name}/chat/completions", [])

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self, tls):
        app = web.Application(client_max_size=2**26)
        app.router.add_route("*", r"/{path:[\s\S]*}", self._serve)
        self._runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=tls, backlog=1024).start()
        return self._runner.addresses[0][1]

    async def _serve(self, request):
        path = request.path if request.path in self._handlers else "/" + request.path.split("/")[1]
        if path not in self._handlers:
            raise web.HTTPNotFound
        body = await request.read()
        self.calls[path].append(call := Call(request, body, len(self.calls[path]) + 1, time.monotonic()))
        self._live[path] = self._live.get(path, 0) + 1
        self.peak[path] = max(self.peak.get(path, 0), self._live[path])
        try:
            reply = self._handlers[path](call)
            reply = await reply if inspect.isawaitable(reply) else reply
        finally:
            self._live[path] -= 1
        return reply if isinstance(reply, web.StreamResponse) else web.json_response(reply)
