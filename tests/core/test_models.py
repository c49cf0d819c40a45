import os

import pytest
from aiohttp import web

import evalcore
from evalcore.llm.prices import price_table, table_entry
from tests.support.server import completion
from tests.support.tools import echo_rows, run_rows, shared_data, write_plan

RUBRIC = [{"type": "rubric", "criteria": "The reply is polite."}]
FINE = {"reason": "fine", "score": 1}


def judged(server, judge, rows=1, **keys):
    return evalcore.run(write_plan(echo_rows(rows), target=server.agent(), judge=judge, metrics=RUBRIC, **keys))


@pytest.mark.parametrize("route", ["auto", pytest.param("litellm", marks=pytest.mark.slow)])
@pytest.mark.parametrize("key", [None, "${JUDGE_KEY}"])
def test_a_custom_address_gets_only_an_explicit_key(server, route, key):
    os.environ.update(OPENAI_API_KEY="sk-from-the-environment", JUDGE_KEY="judge-key")

    assert judged(server, server.model(route=route, api_key=key, params={"seed": 7})).passed == 1

    (call,) = server.calls_to("judge")
    assert "environment" not in str(call.headers)
    assert ("judge-key" in call.headers.get("Authorization", "")) == bool(key)
    assert (call.json["model"], call.json["seed"]) == ("judge", 7)


@pytest.mark.parametrize("variable", ["OPENAI_BASE_URL", "OPENAI_API_BASE"])
def test_the_environments_key_goes_to_the_environments_address(server, variable):
    os.environ.update({"OPENAI_API_KEY": "gateway-key", variable: server.model()["api_base"]})

    assert judged(server, "openai/judge").passed == 1
    assert server.calls_to("judge")[0].headers["Authorization"] == "Bearer gateway-key"


def test_one_entry_of_the_table_reads_as_in_the_whole():
    table = price_table()
    for key in list(table)[::150]:
        assert table_entry(key) == table.get(table[key].get("alias_of"), table[key])
    assert table_entry("openai/no-such-model") == {}


@pytest.mark.parametrize(
    ("parameter", "refusals", "recorded"),
    [
        ("temperature", 1, "temperature left out"),
        ("max_tokens", 1, "max_tokens sent as max_completion_tokens"),
        ("response_format", 2, "response_format left out"),
    ],
)
def test_a_refused_parameter_is_adapted_once_and_recorded(server, parameter, refusals, recorded):
    def fussy(call):
        if parameter in call.json:
            return web.json_response({"error": {"param": parameter, "code": "unsupported_value"}}, status=400)
        return completion(FINE)

    summary = judged(server, server.model(fussy, concurrency=1), rows=30)

    assert (summary.passed, len(server.calls_to("judge"))) == (30, 30 + refusals)
    assert summary.usage["judge"].adapted == [recorded]


@pytest.mark.parametrize(("error", "passed", "calls"), [({"code": 502}, 1, 2), ({"message": "bad prompt"}, 0, 1)])
def test_an_error_inside_a_200_is_retried_only_if_it_may_pass(server, error, passed, calls):
    summary = judged(server, server.model(lambda call: {"error": error} if call.number == 1 else completion(FINE)))
    assert (summary.passed, summary.errors, len(server.calls_to("judge"))) == (passed, 1 - passed, calls)


def test_an_unknown_price_is_not_zero_and_cannot_be_budgeted(cli, server):
    assert judged(server, server.model()).cost_usd is None
    assert "unknown" in cli("show", "latest").out

    with pytest.raises(evalcore.UsageError, match="cannot be enforced"):
        judged(server, server.model(), budget_usd=1)
    assert len(server.calls_to("judge")) == 1


def test_the_table_prices_cached_tokens_apart(server):
    name, rates = next(
        (name, rates)
        for name, rates in price_table().items()
        if rates.get("litellm_provider") == "openai" and rates.get("cache_read_input_token_cost") and "/" not in name
    )
    reply = completion(FINE, tokens=(1000, 50))
    reply["usage"]["prompt_tokens_details"] = {"cached_tokens": 600}

    summary = judged(server, server.model(lambda call: reply, model=f"openai/{name}"))

    parts = {"input_cost_per_token": 400, "cache_read_input_token_cost": 600, "output_cost_per_token": 50}
    assert summary.cost_usd == pytest.approx(sum(rates[key] * tokens for key, tokens in parts.items()))
    assert (summary.usage["judge"].cached_tokens, summary.usage["judge"].output_tokens) == (600, 50)


def test_a_dry_run_counts_calls_and_makes_none(cli, server):
    judge = server.model(price={"input": 1, "output": 1})
    plan = write_plan(echo_rows(10), target=server.agent(), judge=judge, metrics=RUBRIC, repeats=2)

    estimate = cli("run", plan, "--dry-run", "--json").json

    assert estimate["calls"] == {"target": 20, "judge": 20}
    assert estimate["cost_usd"] > 0
    assert "40 calls" in cli("run", plan, "--dry-run").out
    assert (server.calls_to("agent"), evalcore.runs()) == ([], [])


@pytest.mark.real_model
@pytest.mark.parametrize("route", ["auto", "litellm"])
def test_a_real_server_answers_and_its_broken_verdicts_are_errors(real_model, route):
    rows = run_rows(
        None,
        dataset=str(shared_data("user_files/inspect_biology_qa.jsonl")),
        target=real_model | {"type": "model"},
        judge=real_model | {"route": route, "params": {"max_tokens": 12}},
        metrics=["contains", *RUBRIC],
    )

    assert len(rows) == 20
    assert all(row["output"] and row["usage"][0]["output_tokens"] for row in rows)
    assert all(row["usage"][-1]["role"] == "judge" for row in rows)
    errors = [row["scores"]["rubric"] for row in rows if row["scores"]["rubric"]["status"] == "error"]
    assert errors
    assert all(score["score"] is None and "verdict" in score["reason"] for score in errors)
