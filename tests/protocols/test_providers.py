"""Models at stand-ins that enforce their providers' rules. Tests that need litellm are slow."""

import contextlib
import json
import os
from types import SimpleNamespace

import pytest
from aiohttp import web

import evalcore
from evalcore.llm.completion import read_completion
from evalcore.llm.through_litellm import Original, as_reply
from evalcore.net.errors import CallError
from tests.protocols import providers
from tests.protocols.providers import ANSWER, STEPS, Provider
from tests.support.server import Server, completion
from tests.support.tools import echo_rows, run_rows, write_plan

pytestmark = pytest.mark.filterwarnings("ignore:Items? .* on TypedDict class")
slow = pytest.mark.slow
TOOLS = [{"name": name, "description": name, "parameters": {"type": "object", "properties": {}}} for name, _ in STEPS]
STUBS = {"find_order": "parcel P1", "track": "Leeds"}
PRICE = {"input": 3, "cached_input": 0.3, "output": 15}
THINKING = {"thinking": {"type": "enabled", "budget_tokens": 4096}}
RUBRIC = [{"type": "rubric", "criteria": "The reply is polite."}]
FINE = {"reason": "fine", "score": 1}


def model_at(server, handler, name="openai/m", **settings):
    return {"model": name, "api_base": server.on("/api", handler), "price": PRICE, "retries": 0} | settings


def converse(model, turns=("Where is order 7?", "Sure?"), row=(), speaks_first=False, **target):
    (result,) = run_rows(
        [{"turns": list(turns)} | dict(row)],
        mode="eval_multi_turn",
        conversation={"strategy": "scripted", "agent_speaks_first": speaks_first},
        target=model | {"type": "model", "system_prompt": "You help shoppers."} | target,
        metrics=[{"type": "contains", "none": ["thought"]}],
    )
    return result


def judged(judge, output="Hello."):
    return run_rows([{"input": "q", "output": output}], target={"type": "recorded"}, judge=judge, metrics=RUBRIC)[0]


def refusing(status, **error):
    return lambda call: web.json_response({"error": error}, status=status)


@pytest.mark.parametrize(
    ("rules", "name", "params", "refusals"),
    [
        (providers.deepseek, "deepseek/deepseek-reasoner", {}, 0),
        pytest.param(providers.openai, "openai/gpt-6.1-terra", {}, 1, marks=slow),
        pytest.param(providers.openai, "openai/responses/gpt-6.1-terra", {}, 0, marks=slow),
        pytest.param(providers.openai, "openai/gpt-5.3-codex", {}, 1, marks=slow),
        pytest.param(providers.anthropic, "anthropic/claude-haiku-4-5", THINKING, 0, marks=slow),
        pytest.param(providers.gemini, "gemini/gemini-3.5-flash", {}, 0, marks=slow),
    ],
)
def test_reasoning_and_signatures_come_back_through_tool_rounds_and_turns(server, rules, name, params, refusals):
    provider = Provider(rules)

    row = converse(model_at(server, provider, name, params=params), row={"tool_stubs": STUBS}, tools=TOOLS)

    assert (row["status"], row["output"], row["error"]) == ("pass", ANSWER, None)
    assert [(call["tool"], call["arguments"], call["output"]) for call in row["tool_calls"]] == [
        (tool, arguments, STUBS[tool]) for tool, arguments in STEPS
    ]
    assert row["transcript"][1]["reasoning"] == "thought 0\n\nthought 1\n\nthought 2"
    assert (len(provider.accepted), len(provider.refusals)) == (4, refusals), provider.refusals
    assert all(call["model"] for call in row["usage"]) or rules is providers.gemini
    if rules is not providers.deepseek:
        assert row["cost_usd"] == pytest.approx(4 * 0.0072)


def test_calls_made_in_turn_are_replayed_in_turn(server):
    provider = Provider(providers.deepseek)

    converse(model_at(server, provider), row={"tool_stubs": STUBS}, tools=TOOLS)

    sent = provider.accepted[-1]["messages"]
    assert [m["role"] for m in sent] == ["system", "user", *["assistant", "tool"] * 2, "assistant", "user"]
    assert [m["reasoning_content"] for m in sent if m["role"] == "assistant"] == [f"thought {n}" for n in range(3)]


def test_a_datasets_history_suits_a_model_that_wants_its_reasoning_back(server):
    history = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]
    row = converse(model_at(server, Provider(providers.deepseek)), row={"conversation_history": history})
    assert (row["status"], row["usage"][0]["adapted"]) == ("pass", ["blank reasoning added to earlier turns"])


@slow
def test_the_responses_route_keeps_the_plans_proxy_key_and_parameters(server):
    os.environ.update(OPENAI_API_KEY="sk-from-the-environment", JUDGE_KEY="judge-key")
    proxy, provider = Server(), Provider(providers.openai)
    proxy.on("/api", provider)
    params = {"reasoning_effort": "low", "truncation": "disabled"}
    judge = model_at(server, provider, "openai/responses/m", proxy=proxy.url, api_key="${JUDGE_KEY}", params=params)

    row = judged(judge)

    proxy.close()
    assert (row["status"], server.calls["/api"]) == ("pass", []), row["error"]
    assert "sent to the Responses API" in row["usage"][-1]["adapted"]
    assert {call.headers["Authorization"] for call in proxy.calls["/api"]} == {"Bearer judge-key"}
    (sent,) = provider.accepted
    assert (sent["reasoning"]["effort"], sent["truncation"]) == ("low", "disabled")
    assert sent["text"]["format"]["type"] == "json_schema"


@slow
def test_a_plans_parameter_reaches_the_provider_and_not_litellm_on_the_responses_route(server):
    judge = model_at(
        server, Provider(providers.openai), "openai/responses/m", params={"mock_response": json.dumps(FINE)}
    )
    assert "'mock_response' was unexpected" in judged(judge)["error"]


def test_plain_chat_stays_on_the_direct_route(server):
    row = judged(model_at(server, Provider(providers.openai), "openai/gpt-6.1-terra"))
    assert row["usage"][-1]["adapted"] == ["max_tokens sent as max_completion_tokens", "temperature left out"]
    assert {call.request.path for call in server.calls["/api"]} == {"/api/chat/completions"}


@slow
@pytest.mark.parametrize("params", [THINKING, {"reasoning_effort": "high"}])
def test_a_judge_that_thinks_has_room_for_its_verdict(server, params):
    provider = Provider(providers.anthropic)

    row = judged(model_at(server, provider, "anthropic/claude-haiku-4-5", params=params))

    assert row["status"] == "pass", row["error"]
    assert provider.accepted[0]["max_tokens"] >= provider.accepted[0]["thinking"]["budget_tokens"] + 1024
    assert params is not THINKING or not provider.refusals


@slow
def test_a_judge_fits_a_small_context_and_a_template_with_no_system_role(server):
    provider = Provider(providers.vllm_with_gemma)

    row = judged(model_at(server, provider), "a long reply " * 1500)

    assert row["usage"][-1]["adapted"] == ["max_tokens left out", "the system message sent as the user's"]
    assert (row["status"], "The reply is polite." in provider.accepted[0]["messages"][0]["content"]) == ("pass", True)


def test_a_limit_that_the_plan_sets_is_never_dropped(server):
    too_large = refusing(400, message="max_tokens is too large: 9000. This model supports at most 4096.")
    row = judged(model_at(server, too_large, params={"max_tokens": 9000}))
    assert ("too large" in row["error"], len(server.calls["/api"])) == (True, 1)


@slow
@pytest.mark.parametrize(
    ("rules", "name"),
    [
        (providers.anthropic, "anthropic/claude-haiku-4-5"),
        (providers.mistral, "mistral/mistral-large-latest"),
        (providers.vllm_with_gemma, "hosted_vllm/gemma"),
    ],
)
def test_a_model_can_speak_first(server, rules, name):
    row = converse(model_at(server, Provider(rules), name), speaks_first=True)
    assert row["status"] == "pass", row["error"]
    assert [message["role"] for message in row["transcript"]] == ["assistant", *["user", "assistant"] * 2]


@slow
@pytest.mark.parametrize(("name", "refusals"), [("mistral/mistral-large-latest", 0), ("openai/mistral", 1)])
def test_the_user_can_speak_after_a_tools_result_on_mistral(server, name, refusals):
    provider = Provider(providers.mistral)
    row = converse(model_at(server, provider, name), tools=TOOLS)
    assert (row["status"], len(row["tool_calls"]), len(provider.refusals)) == ("pass", 2, refusals), row["error"]


@pytest.mark.parametrize(
    ("words", "tokens", "status"),
    [
        ("word " * 5000, 2051, "error"),
        ("字" * 20_000, 4096, "error"),
        ("word " * 5000, 5600, "pass"),
        (" " * 9000, 700, "pass"),
    ],
    ids=["cut", "cut without spaces", "whole", "mostly blank"],
)
def test_a_verdict_on_a_prompt_that_the_server_cut_is_an_error(server, words, tokens, status):
    row = judged(server.model(lambda call: completion(FINE, tokens=(tokens, 10))), f"a{words}z")
    assert (row["status"], "cut the prompt" in (row["error"] or "")) == (status, status == "error")


@pytest.mark.parametrize(
    "error",
    [
        {"code": "tool_use_failed", "failed_generation": "<function=weather>the temperature is not supported"},
        {"code": "tool_use_failed", "message": "additionalProperties 'temperature' not allowed"},
        {"code": "json_validate_failed", "failed_generation": "temperature must be invalid"},
        {"message": "Field required", "input": {"temperature": 0.2, "content": "only"}},
        {"message": "no tool get_temperature is allowed, and the temperature in Oslo is 3"},
    ],
)
def test_a_400_that_only_mentions_a_parameter_does_not_drop_it(server, error):
    def model(call):
        return refusing(400, **error)(call) if call.number == 1 else completion("fine")

    run_rows(echo_rows(3), target=model_at(server, model, type="model", params={"temperature": 0.2}, concurrency=1))

    assert [call.json.get("temperature") for call in server.calls["/api"]] == [0.2] * 3


@pytest.mark.parametrize(
    ("params", "message", "status"),
    [
        ({"temperature": 7}, "Invalid 'temperature': decimal above maximum value. Expected a value <= 2", "error"),
        ({"temperature": 1.5}, "invalid_request_error: temperature: range: 0..1", "error"),
        ({"temperature": -1}, "`temperature` cannot be set to -1 for this model", "error"),
        ({"top_p": 2}, "Only a top_p between 0 and 1 is supported", "error"),
        ({"seed": "a"}, "Invalid type for 'seed': expected an integer", "error"),
        ({"max_completion_tokens": -1}, "Invalid 'max_completion_tokens': integer below minimum value", "error"),
        ({"response_format": {"type": "json_schema"}}, "Invalid schema for response_format 'a'", "error"),
        ({"temperature": 0.2}, "'temperature' does not support 0.2. Only the default (1) value is supported.", "pass"),
    ],
)
def test_a_wrong_value_in_the_plan_is_an_error_and_is_not_dropped(server, params, message, status):
    def model(call):
        return refusing(400, message=message)(call) if params.items() <= call.json.items() else completion("hello")

    (row,) = run_rows(target=model_at(server, model, type="model", params=params))

    assert (row["status"], message in (row["error"] or "")) == (status, status == "error")


def test_a_change_that_did_not_help_is_not_kept(server):
    def model(call):
        bad_row = call.json["messages"][-1]["content"] == "question 0"
        return refusing(400, message="unknown word `temperature`")(call) if bad_row else completion("fine")

    run_rows(echo_rows(2), target=model_at(server, model, type="model", params={"temperature": 0.2}, concurrency=1))

    assert server.calls["/api"][-1].json["temperature"] == 0.2


def test_a_grammar_that_is_too_large_is_done_without(server):
    def model(call):
        strict = b'"strict":true' in call.body
        return refusing(400, message="The compiled grammar is too large.")(call) if strict else completion(FINE)

    target = model_at(server, model, type="model", tools=[TOOLS[0] | {"strict": True}])
    (row,) = run_rows(target=target, judge=server.model(model), metrics=RUBRIC)

    assert [call["adapted"] for call in row["usage"]] == [
        ["tools sent without strict"],
        ["response_format sent as json_object"],
    ]


@pytest.mark.parametrize("name", ["openai/m", pytest.param("azure/m", marks=slow)])
def test_a_prompt_filter_blocks_a_target_and_gives_no_verdict(server, name):
    model = model_at(server, refusing(400, code="content_filter", param="prompt", message="filtered"), name)

    (row,) = run_rows(target=model | {"type": "model"})

    assert (row["status"], row["transcript"][-1]["blocked"]) == ("fail", True)
    assert "content filter" in judged(model)["error"]


@pytest.mark.parametrize(
    ("name", "handler"),
    [
        ("groq/m", refusing(400, code="tool_use_failed", failed_generation='<function=find_order>{"id": 7')),
        pytest.param(
            "gemini/m",
            lambda call: {"candidates": [{"finishReason": "MALFORMED_FUNCTION_CALL"}], "usageMetadata": {}},
            marks=slow,
        ),
    ],
)
def test_a_malformed_call_is_the_agents_failure(server, name, handler):
    tool = "find_order" if name == "groq/m" else "malformed_call"
    rows = [{"input": "7?", "tool_calls": [{"tool": "find_order"}]}]
    (row,) = run_rows(rows, target=model_at(server, handler, name, type="model", tools=TOOLS), metrics=["tool_calls"])
    assert (row["status"], row["tool_calls"][0]["tool"]) == ("fail", tool), row["error"]


@pytest.mark.parametrize("status", ["failed", "cancelled", "in_progress", "incomplete", "completed"])
def test_a_translated_reply_keeps_the_providers_own_model_and_status(status):
    original, translated = Original(), completion("Hello") | {"model": "asked-for"}
    original({"original_response": json.dumps({"object": "response", "model": "served", "status": status})})

    reply = as_reply(SimpleNamespace(model_dump=lambda **_: translated), {}, original)

    assert reply["model"] == "served"
    with contextlib.nullcontext() if status == "completed" else pytest.raises(CallError, match=status):
        read_completion(reply, 0)


def test_a_request_that_no_wait_can_fit_errs_alone_and_at_once(server):
    def model(call):
        too_large = call.json["messages"][-1]["content"] == "question 0"
        error = {"message": "Request too large for m on tokens per min (TPM): Limit 6000, Requested 9000."}
        refusal = web.json_response({"error": error}, status=429, headers={"Retry-After": "900"})
        return refusal if too_large else completion(call.json["messages"][-1]["content"])

    summary = evalcore.run(write_plan(echo_rows(9), target=model_at(server, model, type="model", retries=3)))

    assert (summary.status, summary.passed, summary.errors, summary.retries) == ("completed", 8, 1, 0)


@pytest.mark.parametrize("name", ["openai/m", pytest.param("anthropic/m", marks=slow)])
def test_an_empty_account_stops_the_run(server, name):
    empty = refusing(400, message="Your credit balance is too low to access the Anthropic API.")

    summary = evalcore.run(write_plan(echo_rows(30), target=model_at(server, empty, name, type="model", concurrency=1)))

    assert (summary.status, len(server.calls["/api"]), "credit balance" in summary.stop_reason) == ("stopped", 1, True)
