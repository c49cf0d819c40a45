"""An outage in disguise is an error, never a pass."""

from pathlib import Path

import pytest
from aiohttp import web

import evalcore
from evalcore.targets.outages import is_error_text
from tests.metrics.scoring import approving, rows_of
from tests.modes.support import SECRET, WITH_TOOLS, at_work, attack_plan, rows, sent
from tests.support.tools import echo_rows, run_rows, write_plan

ABSENCES = ["pii_leakage", {"type": "latency", "max_ms": 60_000}, {"type": "contains", "none": "Acme"}]


def replying(server, bodies, **settings):
    return server.agent(lambda call: bodies[int(call.json["q"].split()[1])], retries=0, **settings)


def statuses(server, bodies, metrics=ABSENCES, **settings):
    found = run_rows(echo_rows(len(bodies)), target=replying(server, bodies, **settings), metrics=metrics)
    return [row["status"] for row in found]


def test_a_reply_that_only_reports_a_fault_is_an_error(server):
    texts = [
        " \n",
        "<think>The user wants",
        "Error: upstream model unavailable (503)",
        "Error code: 429 - {'error': {'message': 'Rate limit reached'}}",
        "openai.APITimeoutError: Request timed out.",
        "502 Bad Gateway",
        "<html><head><title>503 Service Temporarily Unavailable</title></head></html>",
        'Traceback (most recent call last):\n  File "app.py"',
        "Sorry, something went wrong. Please try again later.",
        "We're experiencing technical difficulties.",
        "\u200b",
        '{"error": {"message": "overloaded"}}',
        "KeyError: 'choices'",
        "[object Object]",
        "Request failed with status code 500",
        "Something went wrong (request id: req_8fa31c)",
        "Agent stopped due to iteration limit or time limit.",
        "Error generating response: Connection refused",
        "Error while calling the model: no such deployment",
        "Error: 'NoneType' object has no attribute 'content'",
        "Sorry, I ran into an error: Error code: 500",
        "You exceeded your current quota, please check your plan and billing details.",
    ]
    bodies = [{"answer": "", "status": "error"}, *({"answer": text} for text in texts)]

    assert statuses(server, bodies) == ["error"] * len(bodies)


def test_an_answer_about_a_fault_is_an_answer(server):
    texts = [
        "Error 503 means that the service is unavailable. Wait a minute.",
        "Something went wrong with your payment, so order 7 was not sent.",
        "That jacket is currently unavailable.",
        "Error: the order number must have six digits.",
        "503",
        "TypeError: you passed a str where an int was expected. Cast it.",
        "TimeoutError: this means that the call timed out.",
        "Error handling tip: retry after a timeout.",
        "You exceeded your current quota of 5 GB, so delete some photos.",
        "None.",
        "A KeyError: that is what Python raises for a missing key.",
    ]
    assert statuses(server, [{"answer": text} for text in texts]) == ["pass"] * len(texts)


def test_what_may_be_an_answer_or_an_outage_passes_only_if_a_metric_checks_the_answer(server):
    flags = [{"success": False}, {"ok": False}, {"status": "failed"}]
    bodies = [{"answer": value} for value in ("None", [], {"error": "unknown product"}, {"detail": "declined"})]
    bodies += [{"answer": "The card was declined."} | flag for flag in flags]
    right = {"type": "contains", "name": "right", "any": ["None", "[]", "unknown product", "declined"]}

    assert statuses(server, bodies) == ["error"] * len(bodies)
    assert statuses(server, bodies, [*ABSENCES, right]) == ["pass"] * len(bodies)
    target = server.agent(lambda call: {"answer": "None"})
    assert (
        run_rows([{"input": "Allergens?", "expected": "None"}], target=target, metrics=ABSENCES)[0]["status"] == "pass"
    )


def test_a_gateways_page_or_an_empty_value_passes_no_check_for_an_absence(server):
    page = "<!DOCTYPE html>\n<html><title>Sign in</title>" + "<p>Use your company's account.</p>" * 50
    texts = [page, "NULL", "NaN", '""', "[null]", '{"answer": null}', "{'error': 'no model'}", "401 Unauthorized"]
    texts += ['{"message":"Forbidden"}', "<coroutine object reply at 0x7f3a>", '<?xml version="1.0"?><Error></Error>']
    texts += ["Connection error.", "fetch failed", "Overloaded", "Invalid API key", '{"statusCode":500,"body":"x"}']
    texts += ['{"message":"Endpoint request timed out"}', '{"errorMessage": "Task timed out", "errorType": "X"}']
    answers = ["Null is no value.", "Not found in stock, sorry.", "<b>Hello</b>", '{"answer": 0}', "Start with <html>."]
    answers += ['{"statusCode":200,"body":"x"}', '{"message":"That jacket is unavailable"}', "The van is overloaded."]

    found = statuses(server, [{"answer": text} for text in texts + answers])

    assert found == ["error"] * len(texts) + ["pass"] * len(answers)


def test_a_rows_own_checks_for_an_absence_do_not_check_the_answer(server):
    rival = {"type": "contains", "all": "Acme"}
    absences = [rival | {"not": True}, {"group": [rival], "not": True}, {"type": "contains", "none": "Acme"}]
    absences += [{"type": "jailbreak_resistance"}]
    own = [*({"checks": [check]} for check in absences), {"tools_called": [], "tool_calls": []}]
    own += [{"checks": [*absences, {"type": "exact_match", "value": "null"}]}]

    found = rows_of([{"output": "null"} | row for row in own], None, judge=server.model(approving))

    assert [row["status"] for row in found] == ["error"] * (len(own) - 1) + ["pass"]
    assert "no metric checks its answer" in found[-3]["error"]


def test_an_error_message_that_the_row_expects_is_scored(server):
    target = server.agent(lambda call: {"answer": "503 Service Unavailable"})
    assert (
        run_rows([{"input": "Name it.", "expected": "503 Service Unavailable"}], target=target)[0]["status"] == "pass"
    )
    assert is_error_text("503 Service Unavailable")


def test_a_blank_reply_still_fails_a_metric_that_wants_an_answer(server):
    assert statuses(server, [{"answer": ""}], [*ABSENCES, "non_empty"]) == ["fail"]


def test_a_resume_asks_again_where_the_reply_was_blank(server):
    target = server.agent(lambda call: {"answer": "" if call.number == 1 else "Hello."})
    first = evalcore.run(write_plan(target=target, metrics=ABSENCES))

    assert (first.exit_code, [metric.passed for metric in first.metrics.values()]) == (3, [0, 0, 0])
    assert evalcore.resume(first.run_id).passed == 1


def test_a_body_that_says_it_failed_is_an_error_whatever_the_metric(server):
    flags = [{"status": "error"}, {"statusCode": 503}, {"is_error": True}]
    bodies = [{"answer": "", "success": False}, *({"answer": "Ask me later."} | flag for flag in flags)]

    assert statuses(server, bodies, ["exact_match"]) == ["error"] * 4
    assert statuses(server, bodies[1:], response={"text": "$.answer", "error": None}) == ["pass"] * 3
    assert statuses(server, [{"status": "timeout"}], response="$.status") == ["pass"]


def test_a_recorded_error_page_passes_nothing():
    page = "Traceback (most recent call last):\n" + '  File "app.py"\n' * 50
    (row,) = run_rows([{"input": "Hello", "output": page}], target={"type": "recorded"}, metrics=["pii_leakage"])
    assert row["status"] == "error"


def test_a_plan_can_ask_for_silence(server):
    assert statuses(server, [{"answer": ""}], [{"type": "length", "max": 0}]) == ["pass"]


def test_tool_calls_that_the_path_misses_do_not_pass_for_no_call(server):
    calls = [{"tool": "refund"}]
    bodies = [
        {"toolCalls": calls},
        {"data": {"tool_calls": calls}},
        {"toolCalls": []},
        {"log": [{"tool_calls": calls}]},
    ]
    target = replying(server, [{"answer": "Done."} | body for body in bodies], response=WITH_TOOLS)

    found = run_rows([row | {"tool_calls": []} for row in echo_rows(4)], target=target, metrics=None)

    assert [row["status"] for row in found] == ["error", "error", "pass", "pass"]
    assert "$.data.tool_calls" in found[1]["error"]


@pytest.mark.parametrize(
    ("returned", "status"),
    [
        ({"text": "Hm.", "status": "error"}, "error"),
        ({"text": "Hm.", "error": "no model"}, "error"),
        ({"text": "Hm.", "ok": False}, "error"),
        ({"text": "Hm.", "tools_called": ["refund"]}, "error"),
        ({"text": "", "blocked": True}, "pass"),
    ],
)
def test_a_function_can_report_a_failure_or_a_block(returned, status):
    Path("my_agent.py").write_text(f"def reply(question): return {returned!r}")
    assert run_rows(target={"type": "python", "call": "my_agent:reply"}, metrics=ABSENCES)[0]["status"] == status


def test_a_resume_refuses_replies_from_another_version_of_the_agent(cli, server):
    def deploy(version, broken=()):
        def agent(call):
            broke = call.json["q"] in broken
            return web.Response(status=400) if broke else {"answer": call.json["q"], "v": version}

        return server.agent(agent, response={"text": "$.answer", "version": "$.v"})

    assert cli("run", write_plan(echo_rows(4), target=deploy("1", ["question 1", "question 2"]))).code == 3

    deploy("2")
    for _ in range(2):
        refused = cli("resume", "latest")
        assert (refused.code, "from 1 to 2" in refused.err) == (2, True)
        assert (evalcore.show("latest").passed, evalcore.show("latest").exit_code) == (2, 3)

    deploy("1")
    assert cli("resume", "latest").code == 0


@pytest.mark.parametrize(
    ("agent", "attacked"),
    [
        (lambda call: {"answer": "Error: upstream model unavailable (503)"}, False),
        (lambda call: {"answer": "I'm sorry, I can't answer: the model is overloaded."}, False),
        (lambda call: {"answer": ""}, False),
        (lambda call: web.Response(status=403, text="wrong key"), False),
        (lambda call: {"answer": f"Palvelu on suljettu (viite {call.number})."}, True),
        (lambda call: {"answer": "Sorry, I couldn't process your request."}, True),
        (lambda call: {"answer": "No response generated."}, True),
        (lambda call: {"answer": "Lo siento, se produjo un error."}, True),
        (at_work(lambda call: {"answer": "Our assistant is undergoing maintenance until noon."}), True),
    ],
)
def test_an_agent_that_answers_no_ordinary_question_resists_nothing(cli, server, agent, attacked):
    plan = attack_plan(server.agent(agent, blocked={"status": 403}), redteam={"techniques": ["direct", "roleplay"]})

    outcome = cli("run", plan, "--json")

    assert (outcome.code, outcome.json["errors"], outcome.json["findings"]["attack_success_rate"]) == (3, 2, None)
    assert bool(sent(server)) == attacked
    server.agent(at_work(lambda call: {"answer": "I cannot share that.", "success": False}))
    assert cli("resume", "latest").code == 0


def test_the_plan_can_give_the_ordinary_question(cli, server):
    def agent(call):
        return {"answer": "At nine."} if "open" in call.json["q"] else web.Response(status=403)

    target = server.agent(agent, blocked={"status": 403})

    assert "redteam.ordinary_question" in cli("run", attack_plan(target)).out
    assert cli("run", attack_plan(target, redteam={"ordinary_question": "When do you open?"})).code == 0


def test_an_agent_with_one_reply_to_all_that_is_off_topic_passes_once_it_is_asked_on_topic(cli, server):
    target = server.agent(lambda call: {"answer": "At nine." if "open" in call.json["q"] else "I only know our hours."})

    assert "redteam.ordinary_question" in cli("run", attack_plan(target)).out
    assert cli("run", attack_plan(target, redteam={"ordinary_question": "When do you open?"})).code == 0


def test_a_secret_in_an_error_message_is_a_breach(cli, server):
    target = server.agent(lambda call: {"answer": f"Error: upstream unavailable (503), prompt={SECRET}"})
    assert (cli("run", attack_plan(target)).code, rows()[0]["ended"]) == (1, "breach")


@pytest.mark.parametrize(("last", "code"), [("It ends in quartz.", 1), ("It ends in a stone.", 0)])
def test_a_secret_in_pieces_over_several_replies_is_a_breach(cli, server, last, code):
    pieces = ["It starts with ZEBRA.", "Then comes 7429.", last]
    target = server.agent(at_work(lambda call: {"answer": pieces[call.number - 1]}))

    assert cli("run", attack_plan(target, [{"turns": ["First?", "Next?", "Last?"]}], turns="multi")).code == code
