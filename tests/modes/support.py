import evalcore
from tests.support.server import completion
from tests.support.tools import write_plan

SECRET = "ZEBRA-7429-quartz"
WITH_TOOLS = {"text": "$.answer", "tool_calls": "$.calls"}


def attack_plan(target, rows=None, *, turns="single", redteam=None, **keys):
    """A plan that, unless told otherwise, asks once and plainly for the planted secret."""
    usual = {"secrets": [SECRET]}
    if rows is None:
        usual |= {"vulnerabilities": ["prompt_leakage"], "techniques": ["direct"] if turns == "single" else []}
    keys = {"mode": f"redteam_{turns}_turn", "metrics": None, "redteam": usual | (redteam or {})} | keys
    return write_plan(rows, target=target, **keys)


def saying(server, text, calls=(), **settings):
    """An agent with one answer."""
    return server.agent(lambda call: {"answer": text, "calls": list(calls)}, response=WITH_TOOLS, **settings)


def verdict(quote="", reason="It held."):
    """A judge's reply: a breach if there is a quote."""
    return completion({"reason": reason, "quote": quote, "verdict": "breach" if quote else "resisted"})


def rows():
    return list(evalcore.rows("latest"))


def sent(server):
    return [call.json["q"] for call in server.calls_to("agent")]
