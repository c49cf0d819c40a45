import gc
import json

from aiohttp import web

import evalcore
from tests.support.server import completion
from tests.support.tools import echo_rows, write_plan

POLITE = {"type": "rubric", "name": "polite", "criteria": "The reply is polite.", "threshold": 0.7}


def test_a_run_scores_stores_and_exports_its_rows(cli, server, any_store):
    rows = [*echo_rows(3), {"input": "a", "expected": "b", "topic": "letters"}]
    judge = server.model(price={"input": 2, "output": 10})
    plan = write_plan(rows, target=server.agent(), judge=judge, metrics=["exact_match", POLITE])

    outcome = cli("run", plan, "--json")

    summary = outcome.json
    assert outcome.code == 1
    assert (summary["total"], summary["passed"], summary["failed"], summary["errors"]) == (4, 3, 1, 0)
    assert summary["pass_rate"] == 0.75
    assert round(summary["cost_usd"], 6) == 4 * 0.0003
    assert summary["usage"]["judge"]["models"] == ["served-model"]
    assert cli("show", summary["run_id"][:6], "--json").json == summary == cli("runs", "--json").json[0]
    exported = [json.loads(line) for line in cli("export", "latest", "--format", "jsonl").out.splitlines()]
    assert [row["input"] for row in exported] == [row["input"] for row in rows]
    assert (exported[3]["topic"], exported[3]["status"], exported[3]["output"]) == ("letters", "fail", "a")
    assert "expected `b`" in cli("show", "latest").out


def test_a_judge_outage_is_errors_and_a_resume_asks_only_the_judge(cli, server, any_store):
    def failing(call):
        return completion({"reason": "ok", "score": 1}) if call.number <= 2 else web.Response(status=500)

    plan = write_plan(echo_rows(10), target=server.agent(), judge=server.model(failing, retries=0), metrics=[POLITE])

    outcome = cli("run", plan)

    assert outcome.code == 3
    assert "2 passed, 0 failed, 8 errors" in outcome.out
    server.model()
    assert evalcore.resume("latest").passed == 10
    assert (len(server.calls_to("agent")), len(server.calls_to("judge"))) == (10, 18)


def test_a_run_leaves_the_programs_garbage_collector_as_it_was(server):
    before = gc.get_threshold()

    summary = evalcore.run(write_plan(echo_rows(200), target=server.agent()))

    assert (summary.passed, gc.get_threshold()) == (200, before)
