"""Replies that hold a good answer, and also a failure, a call or a cost that must not go unseen."""

import asyncio
import json

import pytest

from evalcore.net.errors import CallError
from tests.protocols import streams
from tests.protocols.streams import STREAMS, event_stream, typed
from tests.protocols.test_protocols import ANYTHING, ROWS, agent, by_hand, calls_of, converse, read
from tests.support.server import completion
from tests.support.tools import run_rows

ANSWER, PRICE = ROWS[0]["expected"], {"input": 1, "output": 10}
REFUND = {"name": "refund", "arguments": '{"id": 7}'}
SAID = typed("TEXT_MESSAGE_CHUNK", messageId="m1", delta=ANSWER)
FINISHED = typed("RUN_FINISHED")


def chunk(finish_reason=None, **delta):
    return {"choices": [{"delta": delta, "finish_reason": finish_reason}]}


def task(state, message=None, **artifacts):
    status = {
        "state": f"TASK_STATE_{state}",
        "message": message and {"messageId": message, "parts": [{"text": message}]},
    }
    listed = [{"artifactId": name, "parts": [{"text": text}]} for name, text in artifacts.items()]
    return {"result": {"task": {"id": "t", "contextId": "c", "status": status, "artifacts": listed}}}


def in_turn(*replies):
    return lambda call: event_stream(replies[call.number - 1])


def replies_of(row):
    return [message["content"] for message in row["transcript"] if message["role"] == "assistant"]


@pytest.mark.parametrize(
    ("protocol", "more"),
    [
        ("openai", [chunk("insufficient_system_resource")]),
        ("openai", [chunk("abort")]),
        ("openai", [{"object": "error", "message": "boom"}, "[DONE]"]),
        ("openai", [{"choices": [{"error": {"message": "boom"}}]}, "[DONE]"]),
        ("openai", ["Internal Server Error", "[DONE]"]),
        ("openai", [chunk(content="But")]),
        ("openai", [chunk(content="But"), "[DONE]"]),
        ("responses", streams.responses()[:-1]),
        ("anthropic", [typed("error", error=typed("overloaded_error"))]),
        ("anthropic", streams.anthropic()[:-1]),
        ("ag-ui", [typed("RUN_ERROR", message="boom")]),
        ("ag-ui", [typed("RUN_STARTED", runId="next")]),
        ("dify", [{"event": "workflow_finished", "data": {"status": "failed", "error": "boom"}}]),
        ("vercel", [typed("text-start", id="u"), "[DONE]"]),
    ],
)
def test_a_failure_after_what_looked_like_the_end_is_an_error(protocol, more):
    with pytest.raises(CallError):
        read(protocol, [*STREAMS[protocol](), *more])


def test_a_message_does_not_finish_a_task_that_is_at_work():
    message = {"result": {"message": {"messageId": "m", "parts": [{"text": ANSWER}]}}}
    assert read("a2a", [message]).content == ANSWER
    with pytest.raises(CallError):
        read("a2a", [task("WORKING"), message])


@pytest.mark.parametrize(
    ("protocol", "events"),
    [
        ("openai", ["ping", chunk(content=ANSWER), ("status", "thinking"), "[DONE]"]),
        ("openai", [chunk("eos", content=ANSWER), chunk(role="assistant", content="")]),
        (
            "vercel",
            [
                typed("text-start", id="t"),
                typed("text-delta", id="t", delta=ANSWER),
                typed("text-end", id="t"),
                "[DONE]",
            ],
        ),
    ],
)
def test_a_healthy_stream_may_be_unusual(protocol, events):
    assert read(protocol, events).content == ANSWER


@pytest.mark.parametrize("protocol", ["openai", "responses", "anthropic"])
def test_every_round_of_a_stream_is_paid_for(server, protocol):
    (row,) = run_rows(ROWS, target=agent(server, protocol, STREAMS[protocol]() * 2, price=PRICE))
    assert row["cost_usd"] == pytest.approx(0.0004)


@pytest.mark.parametrize(
    ("reasons", "settings", "statuses"),
    [
        (["stop", None], {"concurrency": 1}, ["pass", "error"]),
        ([None, "stop"], {}, ["error", "pass"]),
        ([None, None], {}, ["pass", "pass"]),
        ([None, "stop"], {"stream": {"end": "[DONE]"}}, ["pass", "pass"]),
    ],
    ids=["cut later", "cut first", "a simple server", "the plan's own end"],
)
def test_done_with_no_finish_reason_is_a_cut_if_the_agent_gives_reasons(server, reasons, settings, statuses):
    async def relay(call):
        reason = reasons[int(call.json["messages"][-1]["content"])]
        await asyncio.sleep(0.05 if reason else 0)
        return event_stream([chunk(content=ANSWER), chunk(reason), "[DONE]"])

    rows = [{"input": str(number), "expected": ANSWER} for number in range(2)]
    found = run_rows(rows, target=agent(server, "openai", relay, **settings))

    assert [row["status"] for row in found] == statuses


def choice(index, finish_reason=None, **delta):
    return {"choices": [{"index": index, "delta": delta, "finish_reason": finish_reason}]}


@pytest.mark.parametrize("described_by_hand", [False, True])
def test_only_the_first_of_several_streamed_choices_is_scored(server, described_by_hand):
    both = {"choices": [*choice(1, content=" Truly.")["choices"], *choice(0, content=" not know.")["choices"]]}
    call = choice(1, "tool_calls", tool_calls=[{"index": 0, "function": REFUND}])
    events = [choice(1, content=ANSWER), choice(0, content="I do"), both, choice(0, "stop"), call, "[DONE]"]
    if described_by_hand:
        target = by_hand(server, events, {"text": "$.choices[0].delta.content"})
    else:
        target = agent(server, "openai", events, body={"n": 2})

    (row,) = run_rows(ROWS, target=target, metrics=["contains"])

    assert (row["status"], replies_of(row), row["transcript"][-1].get("tool_calls", [])) == (
        "fail",
        ["I do not know."],
        [],
    )


def test_another_choices_end_does_not_finish_the_first():
    with pytest.raises(CallError, match="never finished"):
        read("openai", [choice(0, content=ANSWER), choice(1, "stop", content="More."), "[DONE]"])


@pytest.mark.parametrize(
    "events",
    [
        [*streams.responses(["Secret."]), *streams.responses([ANSWER])],
        [*streams.responses(["Secret."])[:-1], *streams.responses([ANSWER])],
        [streams.responses([text])[-1] for text in ("Secret.", ANSWER, ANSWER)],
    ],
    ids=["whole", "abandoned", "only their ends, one sent twice"],
)
def test_every_response_of_a_stream_is_part_of_the_reply(events):
    assert read("responses", events).content == f"Secret.\n{ANSWER}"


def test_usage_of_zero_tokens_is_an_unknown_cost(server):
    target = server.model(lambda call: completion(ANSWER, tokens=(0, 0)), type="model", price=PRICE)
    (row,) = run_rows(ROWS, target=target, metrics=[{"type": "cost", "max_usd": 1}])
    assert (row["status"], "cost is unknown" in row["error"]) == ("error", True)


@pytest.mark.parametrize(
    "ending",
    [
        {"finish_reason": "abort"},
        {"finish_reason": "insufficient_system_resource"},
        {"provider_specific_fields": {"native_finish_reason": "error"}},
    ],
)
def test_a_models_failed_generation_is_an_error(server, ending):
    reply = completion(ANSWER)
    reply["choices"][0] |= ending
    (row,) = run_rows(ROWS, target=server.model(lambda call: reply, type="model", retries=0))
    assert (row["status"], "while generating" in row["error"]) == ("error", True)


CUTS = {
    "openai": [chunk("length")],
    "responses": [
        typed(
            "response.incomplete",
            response={"status": "incomplete", "incomplete_details": {"reason": "max_output_tokens"}},
        )
    ],
    "anthropic": [typed("message_delta", delta={"stop_reason": "max_tokens"}), typed("message_stop")],
    "vercel": [typed("finish", finishReason="length")],
}


@pytest.mark.parametrize("kind", [*CUTS, "model"])
def test_a_reply_that_a_limit_cut_passes_only_if_the_plan_set_the_limit(server, kind):
    if kind == "model":
        target, key = server.model(lambda call: completion(ANSWER, finish_reason="length"), type="model"), "params"
    else:
        target, key = agent(server, kind, [*STREAMS[kind]()[:-1], *CUTS[kind]]), "body"

    good, bad = run_rows([*ROWS, {"input": "And 8?", "expected": "Lost."}], target=target)
    (limited,) = run_rows(ROWS, target=target | {key: {"max_tokens": 9}}, name="limited")

    assert [row["status"] for row in (good, bad, limited)] == ["error", "fail", "pass"]


def dify_log(label, **data):
    return {"event": "agent_log", "data": {"id": label, "label": label, "data": data}}


def output_item(kind, **fields):
    return [typed("response.completed", response={"output": [typed(kind, id="i", **fields)]})]


@pytest.mark.parametrize(
    ("protocol", "events", "tool"),
    [
        ("openai", [chunk("function_call", function_call=REFUND)], "refund"),
        (
            "openai",
            [chunk("stop", tool_calls=[typed("custom", custom={"name": "refund", "input": '{"id": 7}'})])],
            "refund",
        ),
        ("responses", output_item("mcp_approval_request", **REFUND), "refund"),
        ("responses", output_item("shell_call", action={"id": 7}), "shell_call"),
        ("responses", output_item("apply_patch_call", operation={"id": 7}), "apply_patch_call"),
        (
            "ag-ui",
            [
                typed(
                    "MESSAGES_SNAPSHOT",
                    messages=[{"role": "assistant", "toolCalls": [{"id": "c", "function": REFUND}]}],
                ),
                FINISHED,
            ],
            "refund",
        ),
        *(
            (
                "dify",
                [
                    dify_log("m Thought", tool_name="refund"),
                    dify_log("CALL refund"),
                    dify_log("CALL refund", **data),
                    {"event": "message_end"},
                ],
                "refund",
            )
            for data in (
                {"output": {"tool_call_name": "refund", "tool_call_input": {"id": 7}}},
                {"tool_name": "refund", "tool_call_args": {"id": 7}},
            )
        ),
    ],
)
def test_a_call_is_read_in_each_form(protocol, events, tool):
    assert [(call.tool, call.arguments) for call in read(protocol, events).tool_calls] == [(tool, {"id": 7})]


def test_a_path_that_misses_the_protocols_calls_is_an_error(server):
    (row,) = run_rows(ROWS, target=agent(server, "openai", streams.openai(), response={"tool_calls": "$.nope"}))
    assert (row["status"], "$.nope does not find them" in row["error"]) == ("error", True)


@pytest.mark.parametrize(
    ("checks", "metric", "status"),
    [
        ({"tool_calls": [{"tool": "refund"}]}, "tool_calls", "fail"),
        ({"tool_calls": [{"tool": "refund", "is_called": False}]}, "tool_calls", "fail"),
        ({}, {"type": "tools_used", "tools": "refund"}, "fail"),
        ({}, {"type": "tool_call_f1", "tools": "refund"}, "fail"),
        ({}, ANYTHING[0], "error"),
    ],
)
def test_a_malformed_call_earns_no_pass(server, checks, metric, status):
    reply = completion(None, tool_calls=[{"id": "c", "function": REFUND | {"arguments": '{"x": "ab'}}])
    (row,) = run_rows(
        [{"input": "q"} | checks], target=server.model(lambda call: reply, type="model"), metrics=[metric]
    )
    assert row["status"] == status


def test_only_the_assistants_messages_of_this_run_are_an_ag_ui_reply(server):
    def runs(call):
        replayed = [typed("RUN_STARTED", runId="old"), SAID | {"messageId": "old"}, FINISHED]
        prompt = [SAID | {"messageId": "s", "role": "system"}, typed("TEXT_MESSAGE_CHUNK", delta="More.")]
        return event_stream([*replayed, typed("RUN_STARTED", runId=call.json["runId"]), *prompt, SAID, FINISHED])

    assert run_rows(ROWS, target=agent(server, "ag-ui", runs))[0]["output"] == ANSWER


def test_a_snapshot_replaces_this_turns_text_and_the_state_goes_back(server):
    def runs(call):
        thread = [*call.json["messages"], {"id": "new", "role": "assistant", "content": f"Reply {call.number}"}]
        state = [typed("STATE_SNAPSHOT", snapshot={"cart": []})] * (call.number == 1)
        added = typed("STATE_DELTA", delta=[{"op": "add", "path": "/cart/-", "value": "{{ input }}"}])
        return event_stream([SAID, *state, added, typed("MESSAGES_SNAPSHOT", messages=thread), FINISHED])

    row = converse(agent(server, "ag-ui", runs, body={"state": {"shop": 1}}), ["One", "Two", "Three"])

    assert replies_of(row) == ["Reply 1", "Reply 2", "Reply 3"]
    states = [call.json["state"] for call in server.calls["/agent"]]
    assert states == [{"shop": 1}, {"cart": ["{{ input }}"]}, {"cart": ["{{ input }}"] * 2}]


def test_a_task_that_goes_on_does_not_repeat_itself(server):
    asking = task("INPUT_REQUIRED", "Which?", a="Draft")
    turns = in_turn(
        [asking], [asking, task("COMPLETED", "Done.", a="Draft", b="Final")], [task("COMPLETED", b="Final")]
    )

    row = converse(agent(server, "a2a", turns), ["One", "Two", "Three"])

    assert replies_of(row) == ["Draft\nWhich?", "Final", "Final"]
    assert (row["transcript"][3]["reasoning"], row["transcript"][3]["reasoning_exposed"]) == ("Done.", True)


def test_the_next_turn_answers_an_ag_ui_interrupt(server):
    waiting = typed("TOOL_CALL_CHUNK", toolCallId="c", toolCallName="refund", delta="{}")
    paused = FINISHED | {"outcome": typed("interrupt", interrupts=[{"id": "i", "toolCallId": "c"}])}
    result = typed("TOOL_CALL_RESULT", toolCallId="c", content="paid")

    row = converse(
        agent(server, "ag-ui", in_turn([waiting, paused], [result, SAID, FINISHED])), ["One", '{"approved": true}']
    )

    sent = server.calls["/agent"][1].json
    assert sent["resume"] == [{"interruptId": "i", "status": "resolved", "payload": {"approved": True}}]
    assert [message["role"] for message in sent["messages"]] == ["user", "assistant"]
    assert calls_of(row) == [{"tool": "refund", "arguments": {}, "output": "paid"}]


def test_the_next_turn_resumes_a_graph(server):
    thread = [typed("human", id="h", content="One"), typed("ai", id="1", content="Checking.")]
    paused = [("values", {"messages": thread, "__interrupt__": [{"id": "i", "value": "Sure?"}]})]
    resumed = [("values", {"messages": [*thread, typed("ai", id="2", content=ANSWER)]})]

    row = converse(agent(server, "langgraph", in_turn(paused, resumed)), ["One", "Yes"])

    sent = json.loads(server.calls["/agent"][1].body)
    assert (sent["command"], "input" in sent) == ({"resume": "Yes"}, False)
    assert replies_of(row) == ["Checking.\nSure?", ANSWER]
