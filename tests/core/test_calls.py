import asyncio
import os
import time
from email.utils import formatdate

import pytest
from aiohttp import web

import evalcore
from tests.support.server import completion
from tests.support.tools import echo_rows, files_holding, free_port, run_rows, write_plan

RUBRIC = [{"type": "rubric", "criteria": "The reply is polite."}]


def echo(call):
    return {"answer": call.json["q"]}


async def slow_echo(call):
    await asyncio.sleep(0.01)
    return echo(call)


@pytest.mark.parametrize("retry_after", [lambda: "1", lambda: formatdate(time.time() + 2, usegmt=True)])
def test_retry_after_holds_back_every_caller(server, retry_after):
    async def agent(call):
        if call.number == 1:
            return web.Response(status=429, headers={"Retry-After": retry_after()})
        await asyncio.sleep(0.3 if call.number == 2 else 0)
        return echo(call)

    rows = run_rows(echo_rows(6), target=server.agent(agent, concurrency=2))

    first, _, *later = server.calls_to("agent")
    assert min(call.at for call in later) - first.at >= 0.95
    assert {row["status"] for row in rows} == {"pass"}
    assert sum(row["retries"] for row in rows) == 1


def test_concurrency_backs_off_until_the_endpoint_copes(server):
    live = []

    async def agent(call):
        if len(live) >= 2:
            return web.Response(status=429)
        live.append(call)
        await asyncio.sleep(0.005)
        return echo(live.pop() and call)

    summary = evalcore.run(write_plan(echo_rows(60), target=server.agent(agent, concurrency=32)))

    assert summary.passed == 60
    assert summary.retries < 90


def test_limits_hold_across_batches(server):
    summary = evalcore.run(write_plan(echo_rows(150), target=server.agent(slow_echo, concurrency=5)))
    assert (summary.passed, server.peak["/agent"]) == (150, 5)


def test_a_rate_limit_spaces_the_calls(server):
    before = time.monotonic()
    run_rows(echo_rows(11), target=server.agent(requests_per_minute=1200))
    assert server.calls_to("agent")[-1].at - before >= 0.5


def test_a_token_limit_spaces_the_calls(server):
    before = time.monotonic()
    run_rows(echo_rows(4), target=server.agent(), judge=server.model(tokens_per_minute=60_000), metrics=RUBRIC)
    assert server.calls_to("judge")[-1].at - before >= 0.11


def test_the_deadline_ends_a_reply_that_never_does(server):
    async def drip(call):
        response = web.StreamResponse()
        await response.prepare(call.request)
        while True:
            await response.write(b" ")
            await asyncio.sleep(0.05)

    (row,) = run_rows(target=server.agent(drip, timeout=0.3, retries=0))

    assert (row["status"], row["error"]) == ("error", "no whole reply within 0.3 s")


def test_waiting_for_a_retry_is_not_latency(server):
    def agent(call):
        return echo(call) if call.number > 1 else web.Response(status=503, headers={"Retry-After": "1"})

    started = time.monotonic()
    (row,) = run_rows(target=server.agent(agent))

    assert row["latency_ms"] / 1000 <= time.monotonic() - started - 1


def test_a_wrong_key_stops_the_run_and_a_resume_finishes_it(cli, server):
    target = server.agent(lambda call: echo(call) if call.number < 6 else web.Response(status=401), concurrency=1)

    outcome = cli("run", write_plan(echo_rows(50), target=target), "--json")

    summary = outcome.json
    assert (outcome.code, summary["status"], summary["passed"], summary["failed"]) == (3, "stopped", 5, 0)
    assert len(server.calls_to("agent")) == 6
    assert f"evalcore resume {summary['run_id']}" in outcome.err
    server.agent()
    assert cli("resume", "latest", "--json").json["passed"] == 50
    assert len(server.calls_to("agent")) == 51


def test_a_dead_endpoint_stops_the_run_early(server):
    target = server.agent(retries=0) | {"url": f"http://127.0.0.1:{free_port()}/agent"}

    summary = evalcore.run(write_plan(echo_rows(500), target=target))

    assert (summary.status, summary.pass_rate, summary.exit_code) == ("stopped", None, 3)
    assert summary.pending > 400
    assert "cannot connect" in summary.stop_reason


def test_rows_that_always_fail_do_not_stop_the_others(server):
    def agent(call):
        return web.Response(status=500) if int(call.json["q"].split()[1]) % 2 else echo(call)

    summary = evalcore.run(write_plan(echo_rows(60), target=server.agent(agent, retries=1, concurrency=30)))

    assert (summary.status, summary.passed, summary.errors) == ("completed", 30, 30)


def test_an_echoed_credential_is_nowhere(cli, server, home):
    os.environ["BOT_TOKEN"] = token = 's3cr3t/"token"+value'

    def leaky(call):
        echoed = f"{'x' * 270} {call.headers['Authorization']} {call.request.raw_path}"
        return web.json_response({"answer": echoed}, status=400 if call.number == 1 else 200)

    target = server.agent(leaky, headers={"Authorization": "Bearer ${BOT_TOKEN}"}, query={"t": "${BOT_TOKEN}"})
    outcome = cli("run", write_plan(echo_rows(3), target=target, judge=server.model(), metrics=RUBRIC))

    assert server.calls_to("agent")[0].headers["Authorization"] == f"Bearer {token}"
    exported = cli("export", "latest").out
    assert "[redacted ${BOT_TOKEN}]" in exported
    assert "s3cr3t" not in outcome.out + outcome.err + exported + "".join(c.prompt for c in server.calls_to("judge"))
    assert files_holding("s3cr3t", home) == []


def test_a_variable_that_is_no_secret_does_not_change_a_computed_score(server):
    os.environ["REGION"] = "europe"
    (row,) = run_rows(
        [{"input": "europe", "expected": "europe"}], target=server.agent(headers={"X-Region": "${REGION}"})
    )
    assert row["status"] == "pass"


def test_a_url_is_pinned_without_its_path_and_a_resume_refuses_another(cli, server, home):
    target = server.agent(lambda call: web.Response(status=400, text=call.request.path))
    os.environ["BOT_URL"] = target["url"] + "/T0000-secret-hook"

    summary = cli("run", write_plan(target=target | {"url": "${BOT_URL}"}), "--json").json

    assert summary["settings"]["target.url"].startswith(f"127.0.0.1:{server.port}#")
    assert files_holding("secret-hook", home) == []
    os.environ["BOT_URL"] = target["url"]
    refused = cli("resume", "latest")
    assert (refused.code, "target.url has changed" in refused.err) == (2, True)


def test_each_repeat_is_a_call_of_its_own(server):
    rows = run_rows(target=server.agent(), repeats=3)
    assert ([row["repeat"] for row in rows], len(server.calls_to("agent"))) == ([0, 1, 2], 3)


def test_a_budget_stops_the_run_within_the_calls_in_flight(cli, server):
    judge = server.model(lambda c: completion({"reason": "", "score": 1}, tokens=(1000, 0)), concurrency=4)
    judge["price"] = {"input": 10, "output": 0}
    plan = write_plan(echo_rows(100), target=server.agent(), judge=judge, metrics=RUBRIC, budget_usd=0.1)

    outcome = cli("run", plan, "--json")

    assert (outcome.code, outcome.json["status"], outcome.json["errors"]) == (3, "stopped", 0)
    assert 10 <= len(server.calls_to("judge")) <= 14
    assert outcome.json["cost_usd"] == pytest.approx(0.01 * len(server.calls_to("judge")))
    assert cli("resume", "latest").code == 3
    assert cli("resume", "latest", "--budget", 5).code == 0
    assert (len(server.calls_to("agent")), len(server.calls_to("judge"))) == (100, 100)
