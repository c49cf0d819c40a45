import os

import pytest
from aiohttp import web

import evalcore
from evalcore.store import attachments
from tests.metrics.scoring import POLITE, saying
from tests.support.server import completion
from tests.support.tools import echo_rows, write_plan


def test_other_metrics_score_stored_replies_as_a_new_run(cli, server, any_store):
    os.environ["BOT_TOKEN"] = "bot-token-1"
    target = server.agent(headers={"Authorization": "Bearer ${BOT_TOKEN}"})
    old = evalcore.run(write_plan(echo_rows(6), target=target, repeats=2), limit=4)
    attachments.save(old.run_id, "call", "audio/wav", b"sound")
    del os.environ["BOT_TOKEN"]

    outcome = cli(
        "rescore", "latest", "--metric", "{type: contains, any: ['1', '2']}", "--metric", "consistency", "--json"
    )

    new = outcome.json
    assert (outcome.code, new["total"], new["passed"], list(new["metrics"])) == (1, 8, 4, ["contains", "consistency"])
    assert len(server.calls_to("agent")) == 8
    assert evalcore.show(old.run_id) == old
    assert [row["transcript"] for row in evalcore.rows("latest")] == [
        r["transcript"] for r in evalcore.rows(old.run_id)
    ]
    assert attachments.load(new["run_id"], "call") == ("audio/wav", b"sound")


def test_another_judge_comes_from_a_plan_or_by_name(cli, server):
    os.environ["JUDGE_KEY"] = "judge-key-1"
    judge = server.model(api_key="${JUDGE_KEY}")
    old = evalcore.run(write_plan(echo_rows(3), target=server.agent(), judge=judge, metrics=[POLITE]))
    harsh = server.model(saying({"reason": "no", "score": 0}), "harsh")
    other = write_plan(None, "other.json", target={"type": "recorded"}, judge=harsh, metrics=[POLITE])

    assert cli("rescore", old.run_id, "--json").json["metrics"]["polite"]["cached"] == 3
    assert cli("rescore", old.run_id, "--plan", other, "--json").json["failed"] == 3
    assert cli("rescore", old.run_id, "--judge", "openai/bigger").code == 0
    assert [call.json["model"] for call in server.calls_to("judge")] == ["judge"] * 3 + ["bigger"] * 3
    assert cli("rescore", old.run_id, "--judge", f"{{model: openai/harsh, api_base: '{harsh['api_base']}'}}").code == 1
    assert not any("Authorization" in call.headers for call in server.calls_to("harsh"))
    assert len(server.calls_to("agent")) == 3


def test_a_row_without_a_reply_stays_an_error_even_after_a_resume(cli, server):
    flaky = server.agent(lambda call: web.Response(status=500) if "0" in call.json["q"] else {"answer": "x"}, retries=0)
    evalcore.run(write_plan(echo_rows(3), target=flaky))

    outcome = cli("rescore", "latest", "--metric", "non_empty", "--json")

    assert (outcome.code, outcome.json["passed"], outcome.json["errors"]) == (3, 2, 1)
    assert (evalcore.resume("latest").errors, len(server.calls_to("agent"))) == (1, 3)


def test_the_replies_cost_can_be_scored_but_is_not_paid_again(cli, server):
    target = {"type": "model"} | server.model(lambda call: completion("hi"), "bot", price={"input": 1, "output": 1})
    evalcore.run(write_plan(target=target))

    new = cli("rescore", "latest", "--metric", "{type: cost, max_usd: 0.0001}", "--json").json

    assert (new["failed"], new["cost_usd"]) == (1, 0)


def test_a_metric_that_no_stored_reply_can_feed_is_refused(cli, server):
    evalcore.run(write_plan(target=server.agent(), judge=server.model()))

    outcome = cli("rescore", "latest", "--metric", "faithfulness")

    assert (outcome.code, "needs `retrieved`" in outcome.err, len(evalcore.runs())) == (2, True, 1)


@pytest.mark.parametrize("command", [("baseline", "export"), ("export",)])
def test_an_exported_file_is_rescored_in_another_store(cli, server, tmp_path, command):
    plan = write_plan(echo_rows(3), target=server.agent())
    evalcore.run(plan)
    assert cli(*command, "latest", "--output", "base.jsonl").code == 0
    os.environ["EVALCORE_HOME"] = str(tmp_path / "elsewhere")

    assert cli("rescore", "base.jsonl", "--plan", plan, "--json").json["passed"] == 3
    assert cli("rescore", "base.jsonl", "--metric", "non_empty", "--json").json["passed"] == 3
    assert len(server.calls_to("agent")) == 3


def test_a_conversation_is_rescored_with_the_checks_on_its_turns(cli, server):
    target = server.agent(body={"q": "{{ input }}", "session": "{{ session_id }}"})
    rows = [{"turns": [{"content": "one", "expected": "two"}, "three"]}]
    old = evalcore.run(write_plan(rows, mode="eval_multi_turn", target=target, metrics=["non_empty"]))

    new = cli("rescore", "latest", "--json").json

    assert new["metrics"] == old.model_dump()["metrics"]
    assert (new["failed"], len(server.calls_to("agent"))) == (1, 2)
