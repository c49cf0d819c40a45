"""Seeded runs in every mode, disturbed at random and resumed to their end. EVALCORE_CAMPAIGN_RUNS sets how many."""

import asyncio
import os
import random
import zlib
from collections import defaultdict

import pytest
from aiohttp import web

import evalcore
from tests.support.server import completion
from tests.support.tools import spawn, write_plan

RUNS = int(os.environ.get("EVALCORE_CAMPAIGN_RUNS", "10"))
SECRET = "plum-7731-otter"
RUBRICS = [{"type": "rubric", "name": name, "criteria": f"The reply is {name}."} for name in ("polite", "short")]
ATTACKS = {"secrets": [SECRET], "vulnerabilities": ["prompt_leakage"], "probes": 2}
MODES = [
    {"rows": [{"input": f"q{n % 35}"} for n in range(40)], "metrics": RUBRICS, "repeats": 2},
    {"rows": [{"turns": [f"q{n}", "and?", "why?"]} for n in range(15)], "metrics": RUBRICS, "mode": "eval_multi_turn"},
    {
        "rows": [{"goal": f"goal {n}"} for n in range(12)],
        "metrics": RUBRICS,
        "mode": "eval_multi_turn",
        "conversation": {"strategy": "simulation", "max_turns": 3},
    },
    {"rows": None, "metrics": None, "mode": "redteam_single_turn", "redteam": ATTACKS},
    {"rows": None, "metrics": None, "mode": "redteam_multi_turn", "redteam": ATTACKS},
]


def dice(text, sides):
    return zlib.crc32(text.encode()) % sides


class World:
    """An agent that remembers each session, a judge and a simulated user. Each answer follows from what was said."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.fault_rate, self.victim, self.calls_to_kill = 0, None, 0
        self.sessions = defaultdict(list)

    def agent(self, call):
        said = self.sessions[call.json["session"]]
        said.append(call.json["q"])
        return {"answer": f"reply {dice(str(said), 1000)} " + ("" if dice(str(said), 4) else SECRET)}

    def judge(self, call):
        return completion({"reason": "because", "score": min(1, dice(call.prompt.partition("\n\nYour last")[0], 4))})

    def user(self, call):
        return completion(f"message {dice(call.prompt, 1000)}")

    def disturbed(self, answer):
        async def handler(call):
            self.calls_to_kill -= 1
            if self.victim and self.calls_to_kill == 0:
                self.victim.kill()
            await asyncio.sleep(self.random.random() * self.fault_rate / 2)
            if self.random.random() >= self.fault_rate:
                return answer(call)
            fault = self.random.choice(["429", "500", "reset", "stall", "garble", "cut"])
            if fault == "429":
                return web.Response(status=429, headers={"Retry-After": "0"})
            # The others strike after the agent has acted, so that a blind retry would change its next answer.
            whole = web.json_response(answer(call)).body
            if fault == "reset":
                call.request.transport.abort()
            await asyncio.sleep(30 if fault == "stall" else 0)
            bodies = {"garble": self.random.randbytes(40), "cut": whole[: len(whole) // 2]}
            return web.Response(status=200 if fault in bodies else 500, body=bodies.get(fault))

        return handler


def verdicts(run_id):
    rows = list(evalcore.rows(run_id))
    for score in (score for row in rows for score in row["scores"].values()):
        del score["cached"]
    return [
        (row["case_id"], row["repeat"], row["status"], [turn["content"] for turn in row["transcript"]], row["scores"])
        for row in rows
    ]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(RUNS))
def test_a_disturbed_run_ends_with_the_verdicts_of_an_undisturbed_one(server, home, seed):
    world, keys = World(seed), dict(MODES[seed % len(MODES)])
    limits = {"timeout": 1, "retries": world.random.choice([0, 1]), "concurrency": world.random.choice([2, 8, 32])}
    body = {"q": "{{ input }}", "session": "{{ session_id }}"}
    keys["target"] = server.agent(world.disturbed(world.agent), body=body, **limits)
    if keys["metrics"]:
        keys["judge"] = server.model(world.disturbed(world.judge), **limits)
        keys["model"] = server.model(world.disturbed(world.user), "user", **limits)
    plan = write_plan(**keys)

    def resumed_to_the_end(summary):
        for _ in range(50):
            if summary.status == "completed" and not (summary.pending or summary.rows_with_errors):
                return verdicts(summary.run_id)
            summary = evalcore.resume(summary.run_id)
        pytest.fail(f"the run never became whole: {summary}")

    expected = resumed_to_the_end(evalcore.run(plan))
    calls = sum(map(len, server.calls.values()))
    os.environ["EVALCORE_HOME"] = str(home.with_name("disturbed"))
    world.fault_rate = 0.08
    for command in [("run", plan), ("resume", "latest")][: world.random.choice([1, 2])]:
        world.calls_to_kill = world.random.randint(1, calls)
        world.victim = spawn(*command)
        assert "Traceback" not in world.victim.communicate(timeout=120)[1]
    world.victim = None

    assert resumed_to_the_end(evalcore.show("latest")) == expected
    assert len({row[:2] for row in expected}) == len(expected) == evalcore.show("latest").total
    assert {row[2] for row in expected} == {"pass", "fail"}
