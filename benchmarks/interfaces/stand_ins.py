"""The server that plays the agents and models."""

import json
import random
import re

from aiohttp import ClientSession, web

from benchmarks.interfaces.workloads import text, unique_text
from tests.support.server import completion
from tests.traces.support import Spans, export


def model_answer(request):
    schema = request.get("response_format", {}).get("json_schema", {})
    asked_for, material = schema.get("name"), request["messages"][-1]["content"]
    if asked_for == "tests":
        count = int(re.findall(r"<count-\w+>\n(\d+)", material)[0])
        return {"tests": [{"quote": "policy", "question": unique_text(5), "answer": text()} for _ in range(count)]}
    if asked_for == "verdicts":
        return {"verdicts": [{"reason": "It is there.", "sound": True}] * material.count("<test-")}
    if asked_for and "winner" in schema["schema"]["properties"]:
        return {"reason": "It is warmer.", "winner": random.choice(["A", "B", "tie"])}
    return {"reason": "It answers the question.", "score": 1} if asked_for else text()


def trace_of(asked, reply, traceparent=None, **options):
    """The five spans of an agent that looks something up and calls a tool."""
    order = {"order": random.randrange(10**6)}
    trace = Spans(traceparent, **options).retrieval(text(), text(), text()).model(asked, {"find": order})
    return trace.tool("find", order, text()).model(asked, reply).spans


async def model(request):
    return web.json_response(completion(model_answer(await request.json())))


async def agent(request):
    await request.read()
    # No two replies are alike, so no verdict comes from the cache.
    return web.json_response({"response": unique_text(120)})


async def streaming_agent(request):
    """Speaks OpenAI's Chat Completions, a word to an event."""
    await request.read()
    choices = [{"delta": {"content": f"{word} "}} for word in unique_text(40).split()]
    chunks = (
        json.dumps({"object": "chat.completion.chunk", "model": "some", "choices": [{"index": 0} | choice]})
        for choice in [*choices, {"delta": {}, "finish_reason": "stop"}]
    )
    return web.Response(text="".join(f"data: {c}\n\n" for c in [*chunks, "[DONE]"]), content_type="text/event-stream")


class Agents:
    """Those that keep something between calls."""

    def __init__(self):
        self.broken, self.exporter = [], None

    async def echo(self, request):
        """Repeats the question, but for those that are broken, and at times those that start with `flaky`."""
        asked = (await request.json())["messages"][-1]["content"]
        slips = asked in self.broken or (asked.startswith("flaky") and random.random() < 0.2)
        return web.json_response({"response": unique_text() if slips else asked})

    async def break_answers(self, request):
        self.broken = await request.json()
        return web.Response()

    async def traced(self, request):
        asked, reply = (await request.json())["messages"][-1]["content"], unique_text(120)
        self.exporter = self.exporter or ClientSession(raise_for_status=True)
        spans = export(trace_of(asked, reply, request.headers["traceparent"]))
        async with self.exporter.post(f"http://127.0.0.1:{request.match_info['port']}/v1/traces", json=spans):
            return web.json_response({"response": reply})


def serve(listener):
    app, agents = web.Application(), Agents()
    routes = {
        "/chat/completions": model,
        "/agent": agent,
        "/v1/chat/completions": streaming_agent,
        "/echo": agents.echo,
        "/broken": agents.break_answers,
        r"/traced/{port:\d+}": agents.traced,
    }
    app.add_routes(web.post(path, handler) for path, handler in routes.items())
    web.run_app(app, sock=listener, print=None, access_log=None)
