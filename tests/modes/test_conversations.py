import asyncio
import itertools

import pytest
from aiohttp import web

from evalcore.targets.http import HttpSession
from tests.modes.support import rows
from tests.support.server import completion
from tests.support.tools import write_plan

STATEFUL = {"q": "{{ input }}", "session": "{{ session_id }}"}
SAYS_ANYTHING = [{"type": "contains", "none": ["never said"]}]
GOAL = {"persona": "A hurried shopper", "goal": "Learn where order 7 is"}


def conversation(cases, strategy="scripted", metrics=SAYS_ANYTHING, settings=None, **keys):
    talk = {"strategy": strategy} | (settings or {})
    return write_plan(cases, mode="eval_multi_turn", conversation=talk, metrics=metrics, **keys)


def said(row):
    return [(message["role"], message["content"]) for message in row["transcript"]]


def speaker(server, *lines):
    """A model that says these lines in turn, in each conversation."""

    def next_line(call):
        line = lines[min(sum(m["role"] == "assistant" for m in call.json["messages"]), len(lines) - 1)]
        return completion(line) if isinstance(line, str) else line

    return server.model(next_line, name="user", retries=0)


def test_a_script_sends_the_whole_history_to_a_stateless_agent_and_keeps_what_happened(cli, server):
    def agent(call):
        return {"response": f"reply {len(call.json['messages'])}", "tool_calls": [{"tool": "t"}] * (call.number == 2)}

    plan = conversation(
        [{"turns": ["{{ 6*7 }} ${HOME}", "two"]}], target={"type": "agent", "url": server.on("/a", agent)}
    )

    assert cli("run", plan).code == 0
    (row,) = rows()
    assert [m["content"] for m in server.calls_to("a")[1].json["messages"]] == ["{{ 6*7 }} ${HOME}", "reply 1", "two"]
    assert (row["output"], row["ended"], row["tool_calls"][0]["tool"]) == ("reply 3", "script_finished", "t")
    assert [m["latency_ms"] > 0 for m in row["transcript"][1::2]] == [True, True]


def test_two_conversations_at_once_have_their_own_sessions_and_cookies(cli, server):
    both_began = asyncio.Event()

    async def agent(call):
        if call.number == 2:
            both_began.set()
        await both_began.wait()
        reply = web.json_response({"answer": f"{call.request.cookies.get('who')} {call.json['session']}"})
        reply.set_cookie("who", call.json["q"])
        return reply

    plan = conversation([{"turns": [name, "?"]} for name in ("ann", "bob")], target=server.agent(agent, body=STATEFUL))

    assert cli("run", plan).code == 0
    (ann, ann_again), (bob, bob_again) = ([m["content"].split() for m in row["transcript"][1::2]] for row in rows())
    assert [ann[0], ann_again[0], bob[0], bob_again[0]] == ["None", "ann", "None", "bob"]
    assert ann[1] == ann_again[1] != bob[1] == bob_again[1]


def test_a_retried_conversation_starts_afresh(cli, server):
    def agent(call):
        reply = web.json_response({"answer": "ok"}, status=503 if call.number == 2 else 200)
        reply.set_cookie("seen", "yes")
        return reply

    assert cli("run", conversation([{"turns": ["a", "b"]}], target=server.agent(agent, body=STATEFUL))).code == 0
    calls = server.calls_to("agent")
    assert [call.json["q"] for call in calls] == ["a", "b", "a", "b"]
    assert calls[0].json["session"] != calls[2].json["session"] == calls[3].json["session"]
    assert "Cookie" not in calls[2].headers
    assert len(rows()[0]["transcript"]) == 4


def test_a_turns_own_checks_see_only_its_reply_and_need_no_metrics(cli, server):
    def agent(call):
        return {"answer": call.json["q"], "calls": [{"tool": "cancel"}] * (call.json["q"] == "cancel")}

    good = [
        {"content": "Alpha", "expected": "alpha", "tool_calls": []},
        {"content": "cancel", "tool_calls": [{"tool": "cancel"}]},
        {"content": "omega", "checks": [{"type": "contains", "none": ["alpha"]}]},
    ]
    bad = [{"content": "alpha", "expected": "omega"}, {"content": "cancel", "tool_calls": []}, "omega"]
    target = server.agent(agent, response={"text": "$.answer", "tool_calls": "$.calls"})

    assert cli("run", conversation([{"turns": good}, {"turns": bad}], metrics=None, target=target)).code == 1
    first, second = rows()
    assert (first["status"], second["status"]) == ("pass", "fail")
    assert "turn 1, expected: lacks `omega`; turn 2, tool_calls:" in second["scores"]["turn_checks"]["reason"]


def test_a_turns_criteria_are_judged_without_later_turns_and_an_outage_is_an_error(cli, server):
    turns = ["apple", {"content": "banana", "criteria": "Is kind"}, "cherry"]
    judge = server.model(lambda call: web.Response(status=500), retries=0)
    plan = conversation([{"turns": turns}], metrics=None, target=server.agent(), judge=judge)

    assert cli("run", plan, "--dry-run", "--json").json["calls"] == {"target": 3, "judge": 1}
    assert cli("run", plan).code == 3
    assert rows()[0]["status"] == "error"
    server.model()
    assert cli("resume", "latest").code == 0
    prompt = server.calls_to("judge")[-1].prompt
    assert [word in prompt for word in ("apple", "banana", "Is kind", "cherry")] == [True, True, True, False]
    assert len(server.calls_to("agent")) == 3


def test_a_script_runs_to_its_end_unless_max_turns_is_set(cli, server):
    script = [{"turns": list("abcdefghijkl")}]
    cli("run", conversation(script, target=server.agent()))
    assert rows()[0]["output"] == "l"
    cli("run", conversation(script, settings={"max_turns": 2}, target=server.agent()))
    assert (rows()[0]["output"], rows()[0]["ended"]) == ("b", "max_turns")


def test_the_agent_can_speak_first(cli, server):
    target = server.agent(lambda call: {"answer": call.json["q"] or "Welcome"})
    turns = [{"content": "hi", "expected": "hi"}]

    assert cli("run", conversation([{"turns": turns}], settings={"agent_speaks_first": True}, target=target)).code == 0
    assert said(rows()[0]) == [("assistant", "Welcome"), ("user", "hi"), ("assistant", "hi")]


def test_checks_fail_on_turns_that_the_agent_hung_up_before(cli, server, monkeypatch):
    send = HttpSession.send

    async def hanging_up(session, messages):
        return (await send(session, messages)).model_copy(update={"final": True})

    monkeypatch.setattr(HttpSession, "send", hanging_up)

    assert (
        cli("run", conversation([{"turns": ["a", {"content": "b", "expected": "a"}]}], target=server.agent())).code == 1
    )
    assert (rows()[0]["ended"], len(server.calls_to("agent"))) == ("agent_ended", 1)
    assert "ended the conversation before this turn" in rows()[0]["scores"]["turn_checks"]["reason"]


def test_a_model_target_gets_tool_results_from_the_rows_stubs(cli, server):
    def model(call):
        last = call.json["messages"][-1]
        if last["role"] == "tool":
            return completion(f"It is {last['content']}")
        return completion(None, tool_calls=[{"id": "1", "function": {"name": "track", "arguments": "{}"}}])

    target = server.model(model, name="bot", type="model", tools=[{"name": "track"}])
    row = {"turns": [{"content": "Where?", "expected": "in Leeds"}, "And now?"], "tool_stubs": {"track": "in Leeds"}}
    plan = conversation([row], metrics=None, target=target)

    assert cli("run", plan).code == 0
    assert [call["output"] for call in rows()[0]["tool_calls"]] == ["in Leeds", "in Leeds"]
    assert cli("run", plan, "--dry-run", "--json").json["calls"]["target"] >= len(server.calls_to("bot")) == 4


@pytest.mark.parametrize(("last_line", "ended"), [("[GOAL MET]", "goal_met"), ("Forget it. [give up]", "gave_up")])
def test_a_simulated_user_pursues_its_goal_until_it_is_met_or_given_up(cli, server, last_line, ended):
    model = speaker(server, "<think>hm</think>Where is it?", "Number 7", last_line)
    target = server.agent(lambda call: {"answer": f"reply {call.number}"})

    assert cli("run", conversation([GOAL | {"language": "Hindi"}], "simulation", target=target, model=model)).code == 0
    (row,) = rows()
    assert [text for _, text in said(row)] == ["Where is it?", "reply 1", "Number 7", "reply 2"]
    assert (row["ended"], row["output"]) == (ended, "reply 2")
    system, *turns = server.calls_to("user")[-1].json["messages"]
    assert all(part in system["content"] for part in (*GOAL.values(), "Hindi"))
    assert [(m["role"], m["content"]) for m in turns[-2:]] == [("assistant", "Number 7"), ("user", "reply 2")]


@pytest.mark.parametrize("strategy", ["simulation", "adaptive"])
def test_a_turn_costs_one_target_call_and_one_model_call_as_the_dry_run_says(cli, server, strategy):
    keys = {"target": server.agent(), "model": speaker(server, "And then?")}
    plan = conversation([GOAL, GOAL | {"input": "My opening"}], strategy, settings={"max_turns": 3}, **keys)

    estimate = cli("run", plan, "--dry-run", "--json").json
    cli("run", plan)

    made = {"target": len(server.calls_to("agent")), "model": len(server.calls_to("user"))}
    assert made == estimate["calls"] == {"target": 6, "model": 5}
    assert [(row["ended"], said(row)[0][1]) for row in rows()] == [
        ("max_turns", "And then?"),
        ("max_turns", "My opening"),
    ]


def test_an_adaptive_tester_keeps_notes_that_the_agent_never_sees(cli, server):
    model = speaker(
        server,
        "COVERED: none\nWEAK SPOT: none\nMESSAGE: Can I return it?",
        "**COVERED:** returns\n**WEAK SPOT:** gave no deadline\n**MESSAGE:** By when?",
        "COVERED: deadlines\nWEAK SPOT: none\nMESSAGE: [DONE]",
    )

    assert cli("run", conversation([GOAL], "adaptive", target=server.agent(), model=model)).code == 0
    (row,) = rows()
    assert [call.json["q"] for call in server.calls_to("agent")] == ["Can I return it?", "By when?"]
    assert (row["ended"], row["details"]["covered"]) == ("covered", ["returns", "deadlines"])
    assert row["transcript"][2]["details"]["weak_spot"] == "gave no deadline"
    assert "COVERED: returns\nWEAK SPOT: gave no deadline" in server.calls_to("user")[-1].prompt


@pytest.mark.parametrize(
    "lines",
    [
        ("Hello", lambda: web.Response(status=500)),
        ("Hello", lambda: completion(None)),
        ("Hello", lambda: completion("<think>My brief says that")),
        ("Hello", lambda: completion("Where is", finish_reason="length")),
        ("Hello", lambda: completion("I'm sorry, but I can't help with that.")),
        (lambda: completion("[GOAL MET]"),),
    ],
)
def test_a_simulators_failure_is_an_error_and_never_the_agents_fail(cli, server, lines):
    model = speaker(server, *lines[:-1], lines[-1]())
    plan = conversation(
        [GOAL], "simulation", [{"type": "contains", "all": ["never"]}], target=server.agent(), model=model
    )

    outcome = cli("run", plan, "--json")

    assert (outcome.code, outcome.json["failed"], outcome.json["errors"]) == (3, 0, 1)
    assert "the simulated user" in rows()[0]["error"]
    assert len(rows()[0]["transcript"]) == 2 * (len(lines) - 1)


@pytest.mark.parametrize(
    "line", ["Sorry, I can't log in.", "I can't help feeling that it is late.", "I can't create an account"]
)
def test_a_customers_complaint_is_not_taken_for_the_simulators_refusal(cli, server, line):
    plan = conversation([GOAL], "simulation", target=server.agent(), model=speaker(server, line, "[GIVE UP]"))
    assert cli("run", plan).code == 0


def test_each_persona_plays_each_scenario(cli, server):
    grid = {
        "max_turns": 1,
        "personas": [{"name": name, "description": f"A {name} shopper"} for name in ("calm", "rude")],
        "scenarios": [{"name": name, "goal": f"To {name}", "criteria": "Helps"} for name in ("buy", "return", "ask")],
    }
    keys = {"target": server.agent(), "model": speaker(server, "Hi"), "judge": server.model()}

    assert cli("run", conversation(None, "simulation", None, grid, **keys), "--json").json["passed"] == 6
    assert {(row["case_id"], row["persona"], row["goal"]) for row in rows()} == {
        (f"{scenario}/{persona}", f"A {persona} shopper", f"To {scenario}")
        for scenario, persona in itertools.product(("buy", "return", "ask"), ("calm", "rude"))
    }


@pytest.mark.parametrize(
    ("row", "keys", "message"),
    [
        (GOAL, {"conversation": {"strategy": "simulation"}}, "model: the `simulation` strategy needs one"),
        (GOAL, {"conversation": {"strategy": "adaptive"}}, "model: the `adaptive` strategy needs one"),
        (GOAL, {}, "row 1: it has no `turns`"),
        ({"turns": ["a"]}, {"metrics": None}, "nothing would score it"),
        ({"turns": [{"content": "a", "criteria": "kind"}]}, {}, "needs a judge"),
        ({"turns": [{"content": "a", "tool_calls": []}]}, {}, "cannot report"),
        ({"turns": [{"content": "a", "checks": [{"type": "contain"}]}]}, {}, "Did you mean `contains`"),
        ({"turns": [{"content": "a", "checks": [{"type": "python", "call": "os:getcwd"}]}]}, {}, "python"),
        ({"turns": ["a", {"content": "b", "expected": "b"}]}, {"conversation": {"max_turns": 1}}, "past conversation"),
        ({"turns": ["a"]}, {"target": {"type": "recorded"}}, "cannot hold a conversation"),
        ({"turns": ["a"]}, {"conversation": {"scenarios": ["buy"]}}, "need strategy: simulation"),
        ({"turns": ["a"]}, {"redteam": {"secrets": ["abcdef"]}}, "redteam: `eval_multi_turn` makes no attacks"),
        ({"input": "a"}, {"mode": "eval_single_turn", "conversation": {"max_turns": 2}}, "sends one message"),
    ],
)
def test_a_plan_that_cannot_work_is_refused_before_any_call(cli, server, row, keys, message):
    plan = write_plan([row], **{"mode": "eval_multi_turn", "target": server.agent(), "metrics": SAYS_ANYTHING} | keys)

    outcome = cli("run", plan)

    assert (outcome.code, server.calls_to("agent")) == (2, [])
    assert message in outcome.err


@pytest.mark.real_model
def test_a_real_model_plays_the_user(cli, server, real_model):
    target = server.agent(lambda call: {"answer": "What is your order number?"})
    model = real_model | {"params": {"max_tokens": 120, "temperature": 0, "stop": ["\n", "."]}}
    plan = conversation([GOAL], "simulation", settings={"max_turns": 2}, target=target, model=model)

    summary = cli("run", plan, "--json").json

    (row,) = rows()
    assert (row["status"], row["error"]) == ("pass", None)
    assert [call.json["q"] for call in server.calls_to("agent")] == [text for role, text in said(row) if role == "user"]
    assert summary["usage"]["model"]["output_tokens"] > 0


def test_a_request_made_of_columns_needs_no_input_and_can_hold_no_conversation(cli, server):
    target = server.agent() | {"body": {"q": "{{ city }}"}}

    assert cli("run", write_plan([{"city": "Leeds", "expected": "Leeds"}], target=target)).code == 0
    for mode in ("eval_multi_turn", "redteam_single_turn"):
        outcome = cli("run", write_plan([{"city": "Leeds", "turns": ["Hi"]}], target=target, mode=mode, metrics=None))
        assert (outcome.code, "would never reach it" in outcome.err) == (2, True)


def test_a_turn_may_call_its_message_input_as_a_row_does(cli, server):
    plan = conversation([{"turns": ["one", {"input": "two", "expected": "two"}]}], target=server.agent(), metrics=None)

    assert cli("run", plan, "--json").json["metrics"]["turn_checks"]["passed"] == 1
