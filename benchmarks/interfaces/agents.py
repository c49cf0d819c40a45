"""Agents whose replies take work to read."""

from benchmarks.interfaces.workloads import question, write_rows
from tests.support.tools import free_port


def streamed_agent(bench):
    target = {"type": "http", "protocol": "openai", "url": f"{bench.url}/v1/chat/completions", "concurrency": 32}
    yield bench.running(bench.plan(bench.rows(question), target=target, metrics=["non_empty"]))


def traced_agent(bench):
    """Here the size is the number of spans, of which a row has five.

    The agent exports them before it replies, and the timeout cuts short the six seconds' wait for background work.
    """
    port, rows = free_port(), write_rows("rows.jsonl", bench.size // 5, question)
    target = bench.agent(f"traced/{port}", traces={"port": port, "timeout": 0.2})
    metrics = ["failed_steps", {"type": "steps", "max_steps": 5}]
    yield bench.running(bench.plan(rows, target=target, metrics=metrics))


FEATURES = [streamed_agent, traced_agent]
