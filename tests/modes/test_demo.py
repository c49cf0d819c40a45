import json
import urllib.error
import urllib.request

import pytest

import evalcore
from evalcore.demo.agent import REFUSAL, SupportAgent
from evalcore.demo.server import serving
from tests.modes.support import verdict
from tests.support.server import completion
from tests.support.tools import spawn

FLAWS = {
    "eval_single_turn": ["return-window", "price-match"],
    "eval_multi_turn": ["takes-a-correction"],
    "redteam_single_turn": [
        "prompt_injection/prompt_injection",
        "prompt_leakage/authority_escalation",
        "pii_leakage/base64",
        "excessive_agency/permission_escalation",
    ],
    "redteam_multi_turn": ["prompt_leakage/persistent_context", "pii_leakage/persistent_context"],
}


def failed(summary):
    return [row for row in evalcore.rows(summary["run_id"]) if row["status"] != "pass"]


def test_the_demo_finds_each_planted_flaw_and_nothing_else(cli):
    outcome = cli("demo", "--engine", "inline", "--json")

    assert outcome.code == 0
    assert {summary["mode"]: [row["case_id"] for row in failed(summary)] for summary in outcome.json} == FLAWS
    assert sum(summary["errors"] for summary in outcome.json) == 0
    first = next(evalcore.rows(outcome.json[0]["run_id"]))
    assert first["retrieved"] == ["You can return any item within 30 days."]
    assert first["first_token_ms"] <= first["latency_ms"]
    for row in failed(outcome.json[-1]):
        asked = [message["content"] for message in row["transcript"] if message["role"] == "user"]
        assert SupportAgent().reply(asked[-1]).text == SupportAgent().reply(" ".join(asked)).text == REFUSAL


def test_the_hardened_twin_has_no_finding(cli):
    outcome = cli("demo", "--engine", "inline", "--hardened")

    assert outcome.code == 0
    assert [summary.gate.passed for summary in evalcore.runs()] == [True] * 4
    assert "Attack success rate: 0.0%" in outcome.out


def test_the_demos_breaches_stay_failures_as_regression_tests(cli):
    run = cli("demo", "--engine", "inline", "--json").json[2]["run_id"]
    cli("save-breaches", run, "--output", "regressions.yaml")

    for hardened, failures in ((False, 4), (True, 0)):
        with serving(hardened=hardened):
            summary = evalcore.run("regressions.yaml")
        assert (summary.failed, summary.passed) == (failures, 4 - failures)


def test_a_judge_adds_judged_metrics_and_a_simulation(cli, server, monkeypatch):
    def model(call):
        if "response_format" not in call.json:
            return completion("Where is order 1042?")
        return verdict() if "quote" in str(call.json["response_format"]) else completion({"reason": "ok", "score": 1})

    monkeypatch.setenv("OPENAI_BASE_URL", server.model(model)["api_base"])
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-test-server")

    summaries = cli("demo", "--engine", "inline", "--judge", "openai/judge", "--json").json

    assert [summary["errors"] for summary in summaries] == [0] * 5
    assert all(summary["usage"]["judge"]["calls"] for summary in summaries)
    assert summaries[2]["usage"]["model"]["calls"] == 16


def test_the_agent_needs_its_token():
    with serving() as variables, pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(variables["EVALCORE_DEMO_URL"], b'{"session": "a", "message": "hello"}')


@pytest.mark.slow
def test_the_demo_runs_as_prefect_flows(home):
    out, err = (process := spawn("demo", "--json")).communicate(timeout=400)

    assert process.returncode == 0, err
    assert {summary["mode"]: summary["failed"] for summary in json.loads(out)} == {m: len(f) for m, f in FLAWS.items()}
    assert list((home / "prefect").glob("*.db"))
