"""Agents and readers that the tests of leaderboards and reports share."""

import json
import re
from pathlib import Path

from tests.support.tools import echo_rows, write_plan

HOSTILE = "</script><img src=x onerror=alert(1)><!-- \x1b[2J\u202e =1+1 {{ 6*7 }} ಮರುಪಾವತಿ"


def answer(call, echo=True):
    """The model `right-N` answers the first N questions correctly."""
    model, question = call.json["model"], call.json["messages"][-1]["content"]
    known = not question[-1].isdigit() or int(question.split()[-1]) < int(model.rpartition("-")[2])
    return {"response": question if known else "no idea"} | ({"model": model} if echo else {})


def agent_plan(server, handler=answer, rows=20, target=(), **keys):
    target = {"type": "agent", "url": server.on("/agent", handler), **dict(target)}
    return write_plan(echo_rows(rows), target=target, **keys)


def models(*names):
    return [word for name in names for word in ("--model", name)]


def asked(server):
    return [call.json["model"] for call in server.calls_to("agent")]


def report(cli, *arguments):
    """Writes report.html, and gives its text."""
    outcome = cli("report", *arguments, "--output", "report.html")
    assert outcome.code == 0, outcome.err
    return Path("report.html").read_text(encoding="utf-8")


def embedded(html):
    """The rows and recordings that a report holds."""
    return json.loads(re.search(r'<script type="application/json" id="data">(.*?)</script>', html, re.DOTALL)[1])


def blocks_in(view):
    for part in view.get("parts", ()):
        yield part
        yield from blocks_in(part)
