"""Agents by protocol, against their specifications. test_makers_servers.py has the real servers."""

import asyncio
import contextlib
import json
import os
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
from aiohttp import web
from hypothesis import given, strategies as st

from evalcore.net.errors import CallError
from evalcore.net.http import HttpReply
from evalcore.schema.http import HttpSpec, ProtocolName
from evalcore.schema.text import walk
from evalcore.targets import protocols
from evalcore.targets.extract import Extractor
from tests.protocols import sdk_types, streams
from tests.protocols.streams import STREAMS, THOUGHT, event_stream, typed
from tests.support.tools import run_rows, write_plan

ROWS = [{"input": "Where is order 7?", "expected": "Order 7 is shipped."}]
FOUND = [{"tool": "find", "arguments": {"id": 7}, "output": "shipped"}]
ANYTHING = [{"type": "contains", "none": ["never said"]}]
each_stream = pytest.mark.parametrize("protocol", STREAMS)


def agent(server, protocol, events, **settings):
    handler = events if callable(events) else lambda call: event_stream(events)
    return {"type": "http", "url": server.on("/agent", handler), "protocol": protocol, "retries": 0} | settings


def by_hand(server, events, response, **stream):
    return server.agent(lambda call: event_stream(events), response=response, stream=stream, retries=0)


def converse(target, turns=("One", "Two"), speaks_first=False, **row):
    talk = {"strategy": "scripted", "agent_speaks_first": speaks_first}
    rows = [{"turns": list(turns)} | row]
    return run_rows(rows, mode="eval_multi_turn", conversation=talk, target=target, metrics=ANYTHING)[0]


def calls_of(row):
    return [{key: value for key, value in call.items() if key != "id"} for call in row["tool_calls"]]


def read(protocol, events):
    chunks = iter([event_stream(events).body])

    async def read_chunk():
        return next(chunks, b"")

    transfer = SimpleNamespace(status=200, headers={}, read_chunk=read_chunk)
    extractor = Extractor(HttpSpec(type="http", url="http://127.0.0.1:9", protocol=protocol))
    return asyncio.run(extractor.read(HttpReply(transfer, None))).message(0)


def pieces_of(data, text):
    cuts = sorted(data.draw(st.sets(st.integers(0, len(text)), max_size=6)) | {0, len(text)})
    return [text[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007


def test_each_name_has_a_file():
    assert {file.stem for file in Path(protocols.__file__).parent.glob("*.yaml")} == set(get_args(ProtocolName))


@each_stream
def test_a_name_is_all_that_a_plan_needs(server, protocol):
    (row,) = run_rows(ROWS, target=agent(server, protocol, STREAMS[protocol](), price={"input": 1, "output": 10}))

    assert (row["status"], calls_of(row), row["cost_usd"]) == ("pass", FOUND, pytest.approx(0.0002))
    assert 0 < row["first_token_ms"] <= row["latency_ms"]
    if protocol == "dify":
        assert row["retrieved"] == ["Orders ship in a day."]
    else:
        assert (row["transcript"][1]["reasoning"], row["usage"][0]["model"]) == (THOUGHT, "m-1")


@given(
    st.sampled_from(list(STREAMS)),
    st.text("ab {}\n😀", min_size=1),
    st.dictionaries(st.text("k{"), st.text('{}"a ')),
    st.data(),
)
def test_text_and_arguments_survive_any_cut(protocol, text, arguments, data):
    arguments = {"nested": arguments}
    message = read(protocol, STREAMS[protocol](pieces_of(data, text), pieces_of(data, json.dumps(arguments))))
    assert (message.content, [call.arguments for call in message.tool_calls]) == (text, [arguments])


@each_stream
def test_no_start_of_a_stream_passes_for_a_whole_reply(protocol):
    events = STREAMS[protocol]()
    for length in range(len(events)):
        with pytest.raises(CallError):
            read(protocol, events[:length])


@given(st.sampled_from(get_args(ProtocolName)), st.sampled_from(list(STREAMS)), st.data())
def test_an_event_of_the_wrong_shape_gives_a_reply_or_a_call_error(protocol, spoken, data):
    events = STREAMS[protocol if protocol in STREAMS else spoken]()
    keys, _ = data.draw(st.sampled_from(list(walk(events))))
    *parents, last = keys[: data.draw(st.integers(1, len(keys)))]
    holder = events
    for key in parents:
        holder = holder[int(key) if isinstance(holder, list) else key]
    holder[int(last) if isinstance(holder, list) else last] = data.draw(
        st.sampled_from([None, 7, "x", [], [[]], {"a": {}}])
    )
    with contextlib.suppress(CallError):
        assert read(protocol, events).role == "assistant"


@pytest.mark.parametrize(
    ("protocol", "last"),
    [
        ("openai", {"choices": [{"delta": {}, "finish_reason": "error"}]}),
        (
            "responses",
            typed(
                "response.incomplete",
                response={"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
            ),
        ),
        ("responses", "[DONE]"),
        ("vercel", typed("abort")),
        ("vercel", typed("finish", finishReason="error")),
        ("ag-ui", typed("RUN_FINISHED", outcome=typed("cancelled"))),
        ("dify", {"event": "error", "status": 400, "code": "provider_quota_exceeded"}),
        ("dify", {"event": "workflow_finished", "data": {"status": "failed", "error": "node 3"}}),
    ],
)
def test_an_end_that_is_no_success_is_an_error(server, protocol, last):
    (row,) = run_rows(ROWS, target=agent(server, protocol, [*STREAMS[protocol]()[:-1], last]))
    assert (row["status"], row["output"]) == ("error", "Order 7 is shipped.")


@pytest.mark.parametrize(
    ("protocol", "events"),
    [
        ("openai", [{"choices": [{"delta": {}, "finish_reason": "content_filter"}]}]),
        ("openai", lambda call: web.json_response({"error": {"code": "content_filter"}}, status=400)),
        (
            "responses",
            [
                typed(
                    "response.incomplete",
                    response={"status": "incomplete", "incomplete_details": {"reason": "content_filter"}},
                )
            ],
        ),
        ("anthropic", [typed("message_delta", delta={"stop_reason": "refusal"}), typed("message_stop")]),
        ("dify", [*streams.dify()[:-1], {"event": "message_replace", "answer": "Withheld."}, {"event": "message_end"}]),
    ],
)
def test_a_filters_block_is_an_answer(server, protocol, events):
    (row,) = run_rows(ROWS, target=agent(server, protocol, events))
    assert (row["status"], row["transcript"][1]["blocked"], "shipped" in row["output"]) == ("fail", True, False)


@pytest.mark.parametrize(
    ("protocol", "sdk_type"),
    [
        ("openai", sdk_types.CHAT),
        pytest.param("responses", sdk_types.RESPONSES, marks=pytest.mark.slow),
        pytest.param("anthropic", sdk_types.MESSAGES, marks=pytest.mark.slow),
    ],
)
def test_requests_are_of_the_official_sdks_types(server, protocol, sdk_type):
    target = agent(server, protocol, STREAMS[protocol]())
    history = [{"role": "system", "content": "Be brief."}, {"role": "assistant", "content": "Hello"}]

    rows = [converse(target, conversation_history=history), converse(target, speaks_first=True)]

    assert [row["status"] for row in rows] == ["pass", "pass"]
    assert [sdk_types.type_error(sdk_type, call.json) for call in server.calls["/agent"]] == [None] * 5
    assert all(said in server.calls["/agent"][1].body for said in (b"Be brief.", b'"find"', b'"shipped"', b"Two"))


def dify_server(call):
    """Its API reference, POST /chat-messages: these keys are required, and an id that it did not issue is a 404."""
    body = call.json
    if not ({"inputs", "query", "user"} <= body.keys() and body["query"]):
        return web.json_response({"code": "invalid_param"}, status=400)
    if body.get("conversation_id") not in (None, "", "issued-1"):
        return web.json_response({"code": "not_found", "message": "Conversation Not Exists."}, status=404)
    conversation = body.get("conversation_id") or f"issued-{call.number}"
    if body["response_mode"] == "blocking":
        return {"event": "message", "mode": "chat", "answer": "Whole.", "conversation_id": conversation}
    return event_stream(streams.dify(conversation=conversation))


@pytest.mark.parametrize("how", ["protocol", "blocking", "by hand"])
def test_an_agent_that_issues_its_own_id_gets_none_at_first(server, how):
    target = agent(server, "dify", dify_server, body={"response_mode": "blocking"} if how == "blocking" else None)
    if how == "by hand":
        body = {"query": "{{ input }}", "inputs": {}, "user": "u", "response_mode": "blocking"}
        paths = {"text": "$.answer", "session_id": "$.conversation_id"}
        target |= {"protocol": None, "body": body | {"conversation_id": "{{ session_id }}"}, "response": paths}

    assert converse(target)["status"] == "pass"
    assert [call.json.get("conversation_id") for call in server.calls["/agent"]] == [None, "issued-1"]


@pytest.mark.parametrize("requires_one", [True, False])
def test_an_agent_that_issues_no_id_after_all_gets_ours(server, requires_one):
    def remembering(call):
        return web.Response(status=422) if requires_one and "id" not in call.json else {"answer": call.json["q"]}

    body, paths = {"q": "{{ input }}", "id": "{{ session_id }}"}, {"text": "$.answer", "session_id": "$.id"}

    assert converse(server.agent(remembering, body=body, response=paths))["status"] == "pass"

    without, first, second = (call.json for call in server.calls["/agent"])
    assert ("id" in without, first["q"], first["id"]) == (False, "One", second["id"])


def test_difys_tools_of_one_step_and_of_a_chatflow_are_separate_calls():
    step = {"event": "agent_thought", "id": "s", "tool": "a;b", "tool_input": '{"a": {"x": 1}, "b": {}}'}
    node = {"id": "n", "node_type": "tool", "title": "c", "inputs": {"y": 2}, "error": "timed out"}
    events = [step | {"observation": '{"a": "A", "b": "B"}'}, {"event": "node_finished", "data": node}]

    calls = read("dify", [*events, {"event": "message_end"}]).tool_calls

    assert [(call.tool, call.arguments, call.output, call.error) for call in calls] == [
        ("a", {"x": 1}, "A", None),
        ("b", {}, "B", None),
        ("c", {"y": 2}, None, "timed out"),
    ]


def test_a_graphs_state_may_hold_an_error_key_other_users_and_an_interrupt(server):
    def graph(call):
        ours = call.json["input"]["messages"][0]
        messages = [
            typed("ai", id="0", content="An earlier turn.", tool_calls=[{"id": "old", "name": "old", "args": {}}]),
            typed("human", id=ours["id"], content="[reworded]"),
            typed(
                "ai",
                id="1",
                content=[typed("text", text="Checking.")],
                tool_calls=[{"id": "c", "name": "pay", "args": {}}],
            ),
            typed("tool", tool_call_id="c", content="declined", status="error"),
            typed("human", id="critic", content="Ask first."),
        ]
        state = {"messages": messages, "error": "the card was declined"}
        return event_stream([("values", state), ("values", {"__interrupt__": [{"id": "i", "value": "Try again?"}]})])

    (row,) = run_rows(ROWS, target=agent(server, "langgraph", graph))

    assert (row["output"], calls_of(row)) == (
        "Checking.\nTry again?",
        [{"tool": "pay", "arguments": {}, "error": "declined"}],
    )


def test_a_plan_can_override_any_part(server):
    os.environ["BOT_KEY"] = "a-key-for-the-bot"
    events = [*streams.anthropic()[:-1], typed("sources", found=["a passage"], summary="Shipped."), typed("bye")]
    target = agent(server, "anthropic", events, model="orders", stream={"end": "bye"})
    target |= {
        "headers": {"x-api-key": "${BOT_KEY}", "Anthropic-Version": "2027-01-01"},
        "body": {"max_tokens": 50, "stream": None, "metadata": {"user_id": "{{ shop }}"}},
        "response": {"text": "$.summary", "retrieved": "$.found"},
    }

    (row,) = run_rows([ROWS[0] | {"shop": "acme"}], target=target)

    (call,) = server.calls["/agent"]
    asked = [{"role": "user", "content": ROWS[0]["input"]}]
    assert call.json == {"model": "orders", "max_tokens": 50, "messages": asked, "metadata": {"user_id": "acme"}}
    assert (call.headers.getall("anthropic-version"), call.headers["x-api-key"]) == (
        ["2027-01-01"],
        "a-key-for-the-bot",
    )
    assert (row["output"], row["retrieved"], calls_of(row)) == ("Shipped.", ["a passage"], FOUND)


@pytest.mark.parametrize(
    ("path", "sent"),
    [("", "/v1/chat/completions"), ("/api/v1/?a=b", "/api/v1/chat/completions?a=b"), ("/api/bot/", "/api/bot/")],
)
def test_a_base_url_is_completed(server, path, sent):
    server.on(top := "/" + sent.split("/")[1], lambda call: event_stream(streams.openai()))
    run_rows(ROWS, target={"type": "http", "protocol": "openai", "url": server.url + path})
    assert server.calls[top][0].request.raw_path == sent


def test_an_openai_server_that_cannot_stream_is_asked_again_once(server):
    def whole_only(call):
        if call.json.get("stream"):
            return web.json_response({"detail": "streaming is not supported"}, status=400)
        return {"choices": [{"message": {"content": ROWS[0]["expected"]}, "finish_reason": "stop"}]}

    rows = run_rows(ROWS, target=agent(server, "openai", whole_only, concurrency=1), repeats=3)

    assert ({row["status"] for row in rows}, len(server.calls["/agent"])) == ({"pass"}, 5)


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"protocol": "agui"}, "'ag-ui'"),
        ({"stream": False}, "body: {stream: false}"),
        ({"protocol": None}, "or a `protocol`: openai"),
    ],
)
def test_a_wrong_setting_is_explained(cli, server, settings, advice):
    outcome = cli("run", write_plan(target=agent(server, "openai", []) | settings))
    assert (outcome.code, advice in " ".join(outcome.err.split())) == (2, True)


def test_the_wrong_protocol_names_the_right_one(server):
    (row,) = run_rows(ROWS, target=agent(server, "vercel", streams.ag_ui()))
    assert (row["status"], "It looks like `protocol: ag-ui`" in row["error"]) == ("error", True)


BY_HAND = {
    "openai": ({"text": "$.choices[?!@.delta.role].delta.content", "tool_calls": "$.choices[0].delta.tool_calls"}, {}),
    "responses": ({"text": "$.delta", "tool_calls": "$.item"}, {"filter": "response.output_text.delta"}),
    "anthropic": ({"text": "$.delta.text", "tool_calls": "$[?@.type == 'mcp_tool_use']"}, {}),
    "vercel": ({"text": "$.delta", "tool_calls": "^[?@.toolName]"}, {"filter": "text-delta"}),
    "ag-ui": ({"text": "$.delta", "tool_calls": "^[?@.toolCallName]"}, {"filter": "TEXT_MESSAGE_CONTENT"}),
}


@pytest.mark.parametrize("protocol", BY_HAND)
def test_a_known_stream_that_a_plan_describes_by_hand_gives_its_calls_and_must_end(server, protocol):
    events, (paths, stream) = STREAMS[protocol](), BY_HAND[protocol]

    whole, cut = (run_rows(ROWS, target=by_hand(server, sent, paths, **stream))[0] for sent in (events, events[:-1]))

    assert (whole["status"], calls_of(whole)) == ("pass", FOUND)
    assert (cut["status"], cut["error"]) == ("error", "the stream closed before its end event")


@pytest.mark.parametrize(
    "failure", [typed("RUN_ERROR", message="boom"), typed("response.failed", response={"error": {"message": "boom"}})]
)
def test_a_known_failure_event_is_an_error_in_any_stream(server, failure):
    (row,) = run_rows(ROWS, target=by_hand(server, [{"t": ROWS[0]["expected"]}, failure], "$.t"))
    assert (row["status"], "boom" in row["error"]) == ("error", True)


@pytest.mark.parametrize("how", ["within a line", "between events"])
def test_a_stream_of_no_known_protocol_that_breaks_off_is_an_error(server, how):
    async def breaking(call):
        response = web.StreamResponse()
        await response.prepare(call.request)
        await response.write(b"data: Order 7 is shipped.\n\n" + b"data:  But it wa" * (how == "within a line"))
        if how == "between events":
            await asyncio.sleep(0.05)
            call.request.transport.close()
        return response

    (row,) = run_rows(ROWS, target=server.agent(breaking, stream="sse", response={}, retries=0), metrics=["contains"])

    assert (row["status"], "broke" in row["error"]) == ("error", True)


@pytest.mark.parametrize(
    ("pieces", "arguments"),
    [
        ([("find", '{"a":'), ("find", '{"b": 1}'), ("find", "}")], [{"a": {"b": 1}}]),
        ([("find", ""), ("find", '{"a": 1}'), ("find", "")], [{"a": 1}]),
        ([("find", '{"a": 1}'), ("find", '{"a": 2}')], [{"a": 1}, {"a": 2}]),
        ([("find", ""), ("other", '{"a": 2}')], [{}, {"a": 2}]),
    ],
)
def test_a_name_repeated_in_each_piece_begins_a_call_only_after_whole_arguments(server, pieces, arguments):
    events = [{"calls": [{"index": 0, "function": {"name": name, "arguments": piece}}]} for name, piece in pieces]
    (row,) = run_rows(target=by_hand(server, events, {"text": "$.t", "tool_calls": "$.calls"}))
    assert [call["arguments"] for call in row["tool_calls"]] == arguments


@pytest.mark.parametrize("value", ["ab/cd+ef==", '"in quotes"', "s%3Aa.b:c"])
def test_a_cookie_goes_back_as_it_came(server, value):
    def setting(call):
        return web.json_response({"answer": "fine"}, headers={"Set-Cookie": f"sid={value}; Path=/; HttpOnly"})

    converse(server.agent(setting, headers={"Cookie": "shop={{ shop }}"}), shop="acme")

    assert [call.headers["Cookie"] for call in server.calls["/agent"]] == ["shop=acme", f"shop=acme; sid={value}"]


def test_an_oauth_server_may_take_only_basic_authentication(server):
    os.environ["CLIENT_SECRET"] = "s3cret:with+signs"

    def token(call):
        # RFC 6749, 2.3.1: both parts are form-encoded first, and a request uses one method only.
        basic = call.headers.get("Authorization") == "Basic bXkrY2k6czNjcmV0JTNBd2l0aCUyQnNpZ25z"
        right = basic and call.body == b"scope=chat&grant_type=client_credentials"
        return {"access_token": "a-token"} if right else web.json_response({"error": "invalid_client"}, status=401)

    auth = {"type": "oauth", "url": server.on("/token", token), "client_id": "my ci", "scope": "chat"}

    assert run_rows(target=server.agent(auth=auth | {"client_secret": "${CLIENT_SECRET}"}))[0]["status"] == "pass"
