"""Deciding whether an agent got worse, or which one is better."""

import random
from functools import partial

import httpx

import evalcore
from benchmarks.interfaces.bench import command, on_each_engine
from benchmarks.interfaces.stand_ins import trace_of
from benchmarks.interfaces.workloads import question, text, unique_text, write_rows
from evalcore.web.tokens import create_token
from tests.traces.support import export

CONVERSATIONS_IN_AN_EXPORT = 100


def gate(bench):
    """One case in a hundred is flaky, and three break after two good runs. The pytest plugin runs it too."""

    def sometimes_flaky():
        asked = "flaky " * (random.random() < 0.01) + unique_text()
        return {"input": asked, "expected": asked}

    rows = bench.rows(sometimes_flaky)
    plan = bench.plan(rows, target=bench.agent("echo"), metrics=["exact_match"], gate={"min_pass_rate": 0.5})
    evalcore.run(plan, engine="inline")
    evalcore.run(plan, engine="inline")
    broken = random.sample([case for case in evalcore.read_dataset(rows) if not case.input.startswith("flaky")], 3)
    httpx.post(f"{bench.url}/broken", json=[case.input for case in broken], trust_env=False).raise_for_status()
    interfaces = bench.running(plan) | {"pytest": partial(command, "-q", "--evalcore=plan.json", program="pytest")}
    yield interfaces
    gates = [run.gate for run in evalcore.runs(bench.project, limit=len(interfaces))]
    assert not any(gate.passed for gate in gates)
    # By chance, a run may fail for a broad decline, and then asks nothing again.
    assert any(gate.reasks and {case.id for case in broken} <= {*gate.regressed} for gate in gates)


def evaluate(bench):
    cases, metrics = [question() for _ in range(bench.size)], ["exact_match", lambda output: len(output) < 2000]
    yield {"python": lambda: evalcore.evaluate(lambda asked: asked, cases, metrics, project=bench.project)}


def pairwise(bench):
    """Two variants share the rows, so there are half as many cases. Each takes two replies and two verdicts."""
    variants = {name: {"headers": {"X-Prompt": name}} for name in ("warm", "terse")}
    keys = {"variants": variants, "judge": bench.model, "pairwise": "The reply is warm.", "metrics": ["non_empty"]}
    plan = bench.plan(write_rows("rows.jsonl", bench.size // 2, question), **keys)
    web = partial(bench.start_leaderboard, plan)
    yield on_each_engine(["leaderboard", plan], partial(evalcore.leaderboard, plan), web)


def monitor(bench):
    """As many conversations are stored as there are rows, and a tenth of them are sampled, or at least 20."""
    plan = bench.plan(
        {"traffic": {"filter": {"service.name": "bot"}, "sample": max(20, bench.size // 10)}},
        target={"type": "recorded"},
        metrics=["failed_steps", {"type": "length", "max": 2000}],
    )
    sender = {"Authorization": f"Bearer {create_token(bench.project, role='sender', project=bench.project).secret}"}
    for first in range(0, bench.size, CONVERSATIONS_IN_AN_EXPORT):
        numbers = range(bench.size)[first : first + CONVERSATIONS_IN_AN_EXPORT]
        traces = (trace_of(text(), text(), ago=random.uniform(3600, 7200), **{"session.id": f"s{n}"}) for n in numbers)
        spans = [span for trace in traces for span in trace]
        bench.post("/v1/traces", json=export(spans, **{"service.name": "bot"}), headers=sender)
    yield bench.running(plan)


FEATURES = [gate, evaluate, pairwise, monitor]
