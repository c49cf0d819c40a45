"""Providers with protocols of their own, on loopback stand-ins."""

import json
import os

import pytest
from aiohttp import web

import evalcore
from tests.support.server import completion
from tests.support.tools import run_rows, spawn, write_plan

pytestmark = pytest.mark.slow

VERDICT = {"reason": "fine", "score": 1}
ROWS = [{"input": "q", "output": "a"}]
PLAN = {"target": {"type": "recorded"}, "metrics": [{"type": "rubric", "criteria": "The reply is polite."}]}
ENVIRONMENT_KEYS = ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "GEMINI_API_KEY", "AZURE_API_KEY", "AZURE_AD_TOKEN")


def anthropic(call, cut=False):
    """For a model that it does not know, litellm asks for JSON as a tool call."""
    tools = call.json.get("tools")
    text = {"type": "text", "text": json.dumps(VERDICT)}
    content = {"type": "tool_use", "id": "t", "name": tools[0]["name"], "input": VERDICT} if tools else text
    written = call.json["max_tokens"] if cut else 50
    usage = {"input_tokens": 400, "cache_read_input_tokens": 600, "output_tokens": written}
    ending = "max_tokens" if cut else "end_turn"
    return {"id": "m", "role": "assistant", "model": "m", "content": [content], "stop_reason": ending, "usage": usage}


def gemini(call, cut=False):
    content = {"role": "model", "parts": [{"text": json.dumps(VERDICT)}]}
    usage = {"promptTokenCount": 1000, "cachedContentTokenCount": 600, "totalTokenCount": 1050}
    return {
        "candidates": [{"content": content, "finishReason": "MAX_TOKENS" if cut else "STOP"}],
        "usageMetadata": usage | {"candidatesTokenCount": 20, "thoughtsTokenCount": 30},
    }


def azure(call, cut=False):
    reply = completion(VERDICT, finish_reason="length" if cut else "stop", tokens=(1000, 50))
    reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 600}
    return reply


each_provider = pytest.mark.parametrize("provider", [anthropic, gemini, azure])


def refusal(status, message, headers=None, **error):
    body = {"type": "error", "error": {"type": "error", "code": status, "message": message} | error}
    return web.json_response(body, status=status, headers=headers)


def judge_at(server, provider, handler):
    price = {"input": 2, "cached_input": 1, "output": 10}
    return {"model": f"{provider.__name__}/m", "api_base": server.on("/judge", handler), "price": price, "retries": 1}


def judged(server, provider, handler):
    (row,) = run_rows(ROWS, **PLAN, judge=judge_at(server, provider, handler))
    return row, server.calls["/judge"]


@each_provider
def test_a_call_is_priced_and_gets_no_key_from_the_environment(server, provider):
    os.environ.update(dict.fromkeys(ENVIRONMENT_KEYS, "from-the-environment"))

    row, (call,) = judged(server, provider, provider)

    assert (row["status"], row["cost_usd"]) == ("pass", pytest.approx((400 * 2 + 600 + 50 * 10) / 1e6))
    assert "environment" not in f"{call.request.url} {call.headers}"


@each_provider
def test_only_our_retries_are_made_and_retry_after_is_kept(server, provider):
    row, (first, second) = judged(server, provider, lambda call: refusal(429, "slow down", {"Retry-After": "1"}))
    assert (row["status"], row["retries"]) == ("error", 1)
    assert second.at - first.at >= 1


def test_geminis_wait_is_read_from_the_body(server):
    _, (first, second) = judged(server, gemini, lambda call: refusal(429, "quota", details=[{"retryDelay": "1s"}]))
    assert second.at - first.at >= 1


@each_provider
def test_a_garbled_reply_is_retried_and_shows_no_traceback(server, provider):
    row, calls = judged(server, provider, lambda call: {})
    assert (row["status"], len(calls)) == ("error", 2)
    assert "Traceback" not in row["scores"]["rubric"]["reason"]


@each_provider
def test_a_refused_parameter_is_left_out(server, provider):
    def fussy(call):
        return refusal(400, "`temperature` is not supported") if b"temperature" in call.body else provider(call)

    row, _ = judged(server, provider, fussy)

    assert (row["status"], row["usage"][0]["adapted"]) == ("pass", ["temperature left out"])


def test_a_refused_format_is_known_by_the_providers_own_name_for_it(server):
    def fussy(call):
        return refusal(400, "JSON mode is not enabled") if b"application/json" in call.body else gemini(call)

    assert judged(server, gemini, fussy)[0]["usage"][0]["adapted"] == ["response_format left out"]


@each_provider
def test_a_truncated_verdict_is_an_error(server, provider):
    row, calls = judged(server, provider, lambda call: provider(call, cut=True))
    assert (row["status"], len(calls)) == ("error", 2)
    assert "truncated" in row["scores"]["rubric"]["reason"]


def test_a_reply_without_usage_is_not_free(server):
    row, _ = judged(server, azure, lambda call: azure(call) | {"usage": None})
    assert (row["status"], row["cost_usd"]) == ("pass", None)


@pytest.mark.parametrize("model", ["vertex_ai/m", "sagemaker_chat/m"])
def test_a_provider_that_signs_with_the_machines_credentials_takes_no_other_address(server, model):
    with pytest.raises(evalcore.UsageError, match="this machine's credentials"):
        evalcore.dry_run(write_plan(ROWS, **PLAN, judge={"model": model, "api_base": server.url}))


def test_nothing_else_is_contacted(server, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "def refuse(event, arguments):\n"
        "    if event == 'socket.getaddrinfo' and arguments[0] != '127.0.0.1':\n"
        "        print('looked up', arguments[0], file=sys.stderr)\n"
        "        raise OSError\n"
        "sys.addaudithook(refuse)\n"
    )
    direct = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    plan = write_plan(ROWS, **PLAN, judge=judge_at(server, anthropic, anthropic))

    process = spawn("run", plan, env=direct | {"PYTHONPATH": str(tmp_path)})

    assert "looked up" not in process.communicate()[1]
    assert process.returncode == 0
