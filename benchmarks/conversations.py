"""Conversations of 5 turns against a server that takes 200 ms, beside the least time that the network allows.

python benchmarks/conversations.py [CONVERSATIONS]
"""

import asyncio
import json
import multiprocessing
import os
import resource
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from aiohttp import web

TURNS, DELAY, CONCURRENCY = 5, 0.2, 32


def serve(listener: socket.socket) -> None:
    async def answer(request: web.Request) -> web.Response:
        await request.read()
        await asyncio.sleep(DELAY)
        return web.json_response({"response": "Noted.", "choices": [{"message": {"content": "And then?"}}]})

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    web.run_app(app, sock=listener, print=None, access_log=None)


def measure(strategy: str, count: int, url: str, folder: Path) -> dict[str, object]:
    scripted = strategy == "scripted"
    rows = ({"turns": [f"{n}, {t}" for t in range(TURNS)]} if scripted else {"goal": f"goal {n}"} for n in range(count))
    (folder / "rows.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    plan = {
        "name": strategy,
        "project": "benchmarks",
        "mode": "eval_multi_turn",
        "dataset": "rows.jsonl",
        "conversation": {"strategy": strategy, "max_turns": TURNS},
        "target": {"type": "agent", "url": f"{url}/agent", "concurrency": CONCURRENCY},
        "model": None if scripted else {"model": "openai/user", "api_base": f"{url}/v1", "concurrency": CONCURRENCY},
        "metrics": [{"type": "contains", "all": ["Noted"]}],
    }
    (folder / "plan.json").write_text(json.dumps(plan))
    command = [sys.executable, "-m", "evalcore", "run", "plan.json", "--json", "--engine", "inline"]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    ran = subprocess.run(
        command, cwd=folder, env=os.environ | {"EVALCORE_HOME": str(folder / strategy)}, capture_output=True, check=True
    )
    seconds, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
    # The agent and the model each have their own slots, so either one's calls set the limit.
    limit = count * TURNS * DELAY / CONCURRENCY
    return {
        "benchmark": f"conversations, {strategy}",
        "conversations": count,
        "calls": {role: used["calls"] for role, used in json.loads(ran.stdout)["usage"].items()},
        "seconds": round(seconds, 2),
        "cpu_seconds": round(after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, 2),
        "network_limit_seconds": round(limit, 2),
        "ratio": round(seconds / limit, 3),
    }


if __name__ == "__main__":
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener, tempfile.TemporaryDirectory() as scratch:
        multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
        address, size = f"http://127.0.0.1:{listener.getsockname()[1]}", int(sys.argv[1]) if sys.argv[1:] else 500
        for kind in ("scripted", "simulation"):
            print(json.dumps(measure(kind, size, address, Path(scratch))), flush=True)
