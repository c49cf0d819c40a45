"""With no `concurrency`, calls to a model rise to what it allows. Runs in separate processes share a limit."""

import asyncio
import gc
import json

import pytest
from aiohttp import web
from hypothesis import given, strategies as st
from sqlalchemy import select

import evalcore
from evalcore.engine import bottleneck, shares
from evalcore.net.limiter import limiter_for
from evalcore.net.loop import wait_for
from evalcore.net.window import MOST, USUAL, FindingWindow
from evalcore.schema.connection import Limits
from evalcore.store.database import fetch
from evalcore.store.tables.operations import limit_shares
from tests.support.server import completion
from tests.support.tools import echo_rows, spawn, write_plan

RUBRIC = {"type": "rubric", "criteria": "It is fine."}


class Provider:
    """Answers after a delay, and counts the calls that it has at once."""

    def __init__(self, answer=lambda call: completion({"reason": "fine", "score": 1}), capacity=None, headers=None):
        self.answer, self.capacity, self.headers = answer, capacity, headers
        self.live = self.peak = self.refused = 0

    async def __call__(self, call):
        if self.live == self.capacity:
            self.refused += 1
            return web.json_response({"error": {"message": "Rate limit reached"}}, status=429)
        self.live += 1
        self.peak = max(self.peak, self.live)
        await asyncio.sleep(0.15)
        self.live -= 1
        return web.json_response(self.answer(call), headers=self.headers)


def judged(server, provider, rows=200, budget_usd=None, **settings):
    replies = [row | {"output": row["input"]} for row in echo_rows(rows)]
    judge = server.model(provider.__call__, **settings)
    return evalcore.run(
        write_plan(replies, target={"type": "recorded"}, judge=judge, metrics=[RUBRIC], budget_usd=budget_usd)
    )


def test_calls_rise_to_the_providers_limit_and_few_are_refused(server):
    summary = judged(server, provider := Provider(capacity=24))

    assert (summary.passed, provider.peak) == (200, 24)
    assert provider.refused < 30


def test_a_set_concurrency_is_kept_and_named_as_the_limit(server, monkeypatch):
    monkeypatch.setattr(bottleneck, "_SECONDS_WORTH_A_WORD", 0)
    monkeypatch.setattr(bottleneck, "_BUSY", 100)

    summary = judged(server, provider := Provider(), 12, concurrency=2)

    assert provider.peak == 2
    assert "2 calls at once; raise `judge.concurrency`" in summary.limited_by


def test_rate_limit_headers_hold_the_rise_back(server):
    judged(server, provider := Provider(headers={"X-RateLimit-Remaining-Requests": "10"}), 60)

    assert provider.peak <= 11


def test_a_wide_window_overshoots_a_budget_no_more_than_the_usual_one(server):
    summary = judged(server, Provider(), budget_usd=100, price={"input": 10_000, "output": 0})

    assert 100 <= summary.cost_usd <= 100 + USUAL


def test_an_agent_keeps_its_modest_default(server):
    agent = Provider(lambda call: {"answer": call.json["q"]})

    evalcore.run(write_plan(echo_rows(40), target=server.agent(agent.__call__)))

    assert agent.peak == USUAL


def test_a_server_that_queues_is_not_flooded():
    window = FindingWindow(timeout=60)
    for _ in range(2000):
        window.answered(max(1, window.size / 4), full=True)

    assert (window.size < 50, window.sign) == (True, "latency")


@given(st.lists(st.floats(0.5, 1.5), min_size=1, max_size=7))
def test_replies_of_varied_length_are_no_sign_of_a_limit(seconds):
    window = FindingWindow(timeout=60)
    for number in range(300):
        window.answered(seconds[number % len(seconds)], full=True)

    assert window.size == MOST


@pytest.mark.slow
def test_runs_in_two_processes_share_an_agents_limit(server, any_store):
    agent = Provider(lambda call: {"answer": call.json["q"]})
    target = server.agent(agent.__call__, concurrency=4)
    evalcore.runs()
    plans = [write_plan(echo_rows(50), file=f"{name}.json", name=name, target=target) for name in "ab"]

    first, second = (json.loads(run.communicate()[0]) for run in [spawn("run", plan, "--json") for plan in plans])

    assert (first["passed"], second["passed"], agent.peak) == (50, 50, 4)
    assert max(first["started_at"], second["started_at"]) < min(first["finished_at"], second["finished_at"])


@pytest.mark.parametrize("next_step", [shares.refresh_shares, lambda: shares.give_up_shares(in_cluster=False)])
def test_the_share_of_an_endpoint_that_no_run_uses_any_more_is_left_to_other_processes(next_step):
    limiter = limiter_for("an agent", Limits(concurrency=4))
    held = select(limit_shares.c.wanted, limit_shares.c.slots).filter_by(limiter=limiter.name)
    wait_for(shares.refresh_shares())
    assert fetch(held) == [(True, 4)]

    del limiter
    gc.collect()
    wait_for(next_step())

    assert fetch(held) == [(False, 0)]
