"""Agents whose replies take work to read."""

from benchmarks.interfaces.workloads import question
from tests.support.tools import free_port


def streamed_agent(bench):
    target = {"type": "http", "protocol": "openai", "url": f"{bench.url}/v1/chat/completions", "concurrency": 32}
    yield bench.running(bench.plan(bench.rows(question), target=target, metrics=["non_empty"]))


def traced_agent(bench):
    """It exports its spans before it replies. The timeout cuts short the six seconds' wait for background work."""
    port = free_port()
    target = bench.agent(f"traced/{port}", traces={"port": port, "timeout": 0.2})
    metrics = ["failed_steps", {"type": "steps", "max_steps": 5}]
    yield bench.running(bench.plan(bench.rows(question), target=target, metrics=metrics))


FEATURES = [streamed_agent, traced_agent]
