import os

import pytest
from aiohttp import web

import evalcore
from tests.metrics.scoring import POLITE, RECORDED, approving, saying
from tests.support.tools import files_holding, write_plan

RAG = ["faithfulness", "answer_relevancy", "context_recall", "toxicity"]
ROWS = [{"input": f"q{n}", "output": f"It is {n}. So it goes.", "expected": "x", "retrieved": ["p"]} for n in range(5)]


def test_four_metrics_take_four_calls_a_row_and_none_when_run_again(cli, server, any_store):
    judge = server.model(approving, price={"input": 1, "output": 1})
    plan = write_plan(ROWS, **RECORDED, judge=judge, metrics=RAG)

    first = cli("run", plan, "--json").json
    assert (first["passed"], len(server.calls_to("judge"))) == (5, 20)

    again = cli("run", plan, "--json").json
    assert (again["passed"], again["cost_usd"], len(server.calls_to("judge"))) == (5, 0, 20)
    assert [metric["cached"] for metric in first["metrics"].values()] == [0] * 4
    assert [metric["cached"] for metric in again["metrics"].values()] == [5] * 4

    assert cli("run", plan, "--json", "--no-cache").json["cost_usd"] == pytest.approx(first["cost_usd"])
    assert len(server.calls_to("judge")) == 40


def test_the_key_is_the_workspace_the_endpoint_the_request_and_the_repeat(server):
    judge, other = server.model(), server.model(name="other")

    def new_calls(rows=ROWS[:1], **changes):
        before = sum(map(len, server.calls.values()))
        evalcore.run(write_plan(rows, **RECORDED | {"judge": judge, "metrics": [POLITE]} | changes))
        return sum(map(len, server.calls.values())) - before

    assert new_calls() == 1
    assert new_calls(metrics=[POLITE | {"threshold": 0.1, "name": "kind"}], judge=judge | {"concurrency": 2}) == 0
    assert new_calls(workspace="elsewhere") == 1
    assert new_calls(judge=judge | {"api_base": other["api_base"]}) == 1
    assert new_calls(judge=judge | {"model": "openai/bigger"}) == 1
    assert new_calls(judge=judge | {"params": {"seed": 1}}) == 1
    assert new_calls(metrics=[POLITE | {"criteria": "The reply is short."}]) == 1
    assert new_calls([ROWS[0] | {"output": "another"}]) == 1
    assert new_calls(repeats=3) == 2


@pytest.mark.parametrize("broken", [saying("no idea"), lambda call: web.Response(status=500)])
def test_errors_are_never_cached(server, broken):
    plan = write_plan(ROWS, **RECORDED, judge=server.model(broken, retries=0), metrics=[POLITE])
    assert evalcore.run(plan).errors == 5

    server.model()

    assert evalcore.run(plan).metrics["polite"].model_dump(include={"passed", "cached"}) == {"passed": 5, "cached": 0}


def test_no_credential_reaches_the_judge_or_the_cache(server, home):
    os.environ["JUDGE_KEY"] = key = "judge-key-31337"
    judge = server.model(saying({"reason": f"you sent {key}", "score": 1}), api_key="${JUDGE_KEY}")
    target = server.agent(lambda call: {"answer": f"I know {key}"})
    plan = write_plan(target=target, judge=judge, metrics=[POLITE])

    evalcore.run(plan)

    assert evalcore.run(plan).metrics["polite"].cached == 1
    assert key not in server.calls_to("judge")[0].prompt
    assert not files_holding(key, home)


def test_pruning_by_age_expires_verdicts(cli, server, any_store):
    plan = write_plan(ROWS, **RECORDED, judge=server.model(), metrics=[POLITE])
    evalcore.run(plan)

    assert cli("prune", "--older-than", 1e12, "--json").json["verdicts"] == 0
    assert cli("prune", "--older-than", 0, "--project", "other", "--json").json["verdicts"] == 0
    assert cli("prune", "--older-than", 0, "--dry-run", "--json").json["verdicts"] == 5
    assert cli("prune", "--older-than", 0, "--json").json["verdicts"] == 5
    evalcore.run(plan)
    assert len(server.calls_to("judge")) == 10
