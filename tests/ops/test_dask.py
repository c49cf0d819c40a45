import asyncio
import json
import os
from collections import Counter
from itertools import pairwise

import pytest
from aiohttp import web

import evalcore
from evalcore.store import results
from tests.ops.services import PATIENCE, dask_cluster, eventually
from tests.support.server import completion
from tests.support.tools import echo_rows, spawn, write_plan

pytestmark = pytest.mark.slow

POLITE = {"type": "rubric", "criteria": "The reply is polite."}


async def slowly(call):
    await asyncio.sleep(0.01)
    return {"answer": call.json["q"]}


def test_limits_and_every_row_hold_across_workers_that_die(server, cluster, postgres_store, prefect_api, tmp_path):
    with dask_cluster(tmp_path, workers=2) as (address, workers):
        os.environ["EVALCORE_DASK_ADDRESS"] = address
        check_rate_pause_and_budget(server)
        process = spawn("run", write_plan(echo_rows(20_000), target=server.agent(slowly, concurrency=32)), "--json")
        calls = server.calls_to("agent")
        calls.clear()

        eventually(lambda: len(calls) > 4000)
        workers[0].kill()
        workers[0].wait()
        eventually(lambda: len(calls) > 9000)
        cluster.stop()
        cluster.start()
        out, err = process.communicate(timeout=PATIENCE)

    assert (process.returncode, json.loads(out)["passed"]) == (0, 20_000), err
    assert [row["output"] for row in evalcore.rows("latest")] == [row["input"] for row in echo_rows(20_000)]
    assert results.counts(json.loads(out)["run_id"]) == {"pass": 20_000}
    asked = Counter(call.json["q"] for call in calls)
    # Only what the killed worker had not yet saved is asked again.
    assert (max(asked.values()) <= 2, len(calls) < 21_000, server.peak["/agent"] <= 32) == (True, True, True)
    assert (tmp_path / "outside.log").read_text() == ""


def check_rate_pause_and_budget(server):
    def judging(call):
        if call.number == 60:
            return web.Response(status=429, headers={"Retry-After": "3"})
        return completion({"reason": "fine", "score": 1}, tokens=(1000, 0))

    judge = server.model(judging, concurrency=4, requests_per_minute=3000, price={"input": 10})
    plan = write_plan(echo_rows(400), target=server.agent(), judge=judge, metrics=[POLITE], budget_usd=2)

    summary = evalcore.run(plan)

    arrived = [call.at for call in server.calls_to("judge")]
    assert (summary.status, "budget" in summary.stop_reason) == ("stopped", True)
    assert 200 <= round(summary.cost_usd * 100) == len(arrived) - 1 <= 200 + 4
    assert max(later - earlier for earlier, later in pairwise(arrived[59:])) > 1
    assert (len(arrived) - 8) / (arrived[-1] - arrived[0] - 1) <= 50
    assert server.peak["/judge/chat/completions"] <= 4
