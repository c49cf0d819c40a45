import json
from pathlib import Path

import pytest

import evalcore
from tests.support.server import completion
from tests.support.tools import run_rows, write_plan

HISTORY = [
    {"role": "user", "content": "Where is order 7?"},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "a", "function": {"name": "find", "arguments": "{}"}}],
    },
    {"role": "tool", "tool_call_id": "a", "content": "shipped"},
    {"role": "assistant", "content": "It has shipped."},
    {"role": "user", "content": "Thanks"},
]


@pytest.fixture
def function():
    """Writes a module beside the plan, and gives a target that calls its `reply`."""

    def write(source):
        Path("my_agent.py").write_text(source)
        return {"type": "python", "call": "my_agent:reply"}

    return write


def test_an_agent_gets_the_history_and_reports_tools_and_cost(server):
    reply = {"response": None, "tool_calls": [{"tool": "close", "arguments": {"id": 7}}], "metrics": {"cost": 0.5}}
    target = {
        "type": "agent",
        "url": server.on("/agent", lambda call: reply),
        "model": "openai/x",
        "provider": "openai",
    }

    (row,) = run_rows([{"conversation_history": HISTORY, "expected": "bye"}], target=target)

    sent = server.calls_to("agent")[0].json
    assert [message["role"] for message in sent["messages"]] == [message["role"] for message in HISTORY]
    assert sent["model"] == "x"
    assert (row["output"], row["tool_calls"], row["cost_usd"]) == ("", reply["tool_calls"], 0.5)


def test_an_agent_without_a_cost_is_left_out_and_labelled(cli, server):
    outcome = cli(
        "run", write_plan(target={"type": "agent", "url": server.on("/agent", lambda c: {"response": "hello"})})
    )

    assert outcome.code == 0
    assert "target left out" in outcome.out
    assert evalcore.show("latest").cost_usd == 0


def test_a_model_gets_its_prompt_its_tools_and_stubbed_results(server):
    def model(call):
        if call.json["messages"][-1]["role"] == "tool":
            return completion("It is " + call.json["messages"][-1]["content"])
        return completion(None, tool_calls=[{"id": "1", "function": {"name": "find", "arguments": '{"id": 7}'}}])

    tools = [{"name": "find", "parameters": [{"id": "id", "type": "integer", "required": True}]}]
    target = server.model(model, "bot", type="model", system_prompt="You serve {{ shop }}.", tools=tools)

    (row,) = run_rows(
        [{"input": "7?", "expected": "It is late", "shop": "Acme", "tool_stubs": {"find": "late"}}], target=target
    )

    first = server.calls_to("bot")[0].json
    assert first["messages"][0] == {"role": "system", "content": "You serve Acme."}
    assert first["tools"][0]["function"]["parameters"]["required"] == ["id"]
    assert (row["status"], row["tool_calls"][0]["arguments"]) == ("pass", {"id": 7})


@pytest.mark.parametrize(
    "source",
    [
        "def reply(question):\n    print('noise')\n    return question",
        "async def reply(messages, case):\n    return {'text': messages[-1]['content'], 'version': case['id']}",
    ],
)
def test_a_function_may_be_sync_or_async_and_may_print(cli, function, source):
    outcome = cli("run", write_plan(target=function(source)), "--json")
    assert (outcome.code, json.loads(outcome.out)["passed"]) == (0, 1)


@pytest.mark.parametrize(
    ("body", "cause"),
    [("raise KeyError('x')", "raised KeyError"), ("return None", "must return text"), ("exit(1)", "sys.exit")],
)
def test_a_function_that_fails_gives_an_error(function, body, cause):
    (row,) = run_rows(target=function(f"def reply(question):\n    {body}"))
    assert row["status"] == "error"
    assert cause in row["error"]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("async def reply(*, input): exit(1)", "sys.exit"),
        ("import asyncio\nasync def reply(question): raise asyncio.CancelledError", "was cancelled"),
        ("def reply(question): next(iter([]))", "StopIteration"),
    ],
)
def test_no_exception_of_a_function_stalls_the_run(function, source, cause):
    assert cause in run_rows(target=function(source))[0]["error"]


def test_recorded_replies_are_scored_and_a_missing_one_is_an_error():
    rows = [
        {"input": "a", "output": "x", "expected": "x"},
        {"input": "b", "expected": "x"},
        {"input": "c", "output": "x"},
    ]

    scored = run_rows(rows, target={"type": "recorded"})

    assert [row["status"] for row in scored] == ["pass", "error", "error"]
    assert scored[2]["error"] == "no metric applies to this row"


def test_each_plan_gets_the_function_in_its_own_folder_as_it_is_now(function, monkeypatch, tmp_path):
    for folder, answer in [("first", "one"), ("second", "two"), ("first", "edited")]:
        (tmp_path / folder).mkdir(exist_ok=True)
        monkeypatch.chdir(tmp_path / folder)
        assert run_rows(target=function(f"def reply(question):\n    return {answer!r}"))[0]["output"] == answer
