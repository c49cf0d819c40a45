"""Each feature through each interface, on SQLite and Postgres: python -m benchmarks.interfaces [ROWS...]

It prints a line for each store, size and feature, with the seconds that each interface took and the command's peak MiB.
"""

import contextlib
import json
import multiprocessing
import os
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from functools import partial
from pathlib import Path

import httpx
from aiohttp import web

import evalcore
from evalcore.api.tokens import create_token
from tests.ops.services import Up
from tests.support.postgres import Cluster
from tests.support.server import completion

WORDS = ["refund", "parcel", "late", "कब", "आएगा", "ಮರುಪಾವತಿ", "order", '"quoted"', "a, b", "😀", "warranty", "why"]
MODELS = ["openai/first", "openai/second"]
# A child's own resource usage starts from its parent's peak, so it is read from the kernel's status instead.
WITH_PEAK_MEMORY = """
import atexit, sys, evalcore.cli
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
evalcore.cli.main()
"""


def serve(listener):
    async def answer(request):
        await request.read()
        # No two replies are alike, so no verdict comes from the cache.
        reply = {"response": f"{' '.join(random.choices(WORDS, k=random.randint(5, 120)))} {uuid.uuid4()}"}
        return web.json_response(reply | completion({"reason": "It answers the question.", "score": 1}))

    app = web.Application()
    app.router.add_post("/{path:.*}", answer)
    web.run_app(app, sock=listener, print=None, access_log=None)


def write_rows(name, size, fields):
    def text():
        return " ".join(random.choices(WORDS, k=random.randint(3, 60)))

    Path(name).write_text("".join(json.dumps({"id": f"case-{n}"} | fields(text)) + "\n" for n in range(size)))
    return name


def stored_plans(url, size):
    attack = {"vulnerability": "prompt_leakage", "technique": "direct"}
    judge = {"model": "openai/judge", "api_base": url, "concurrency": 32}
    judged = {"judge": judge, "metrics": [{"type": "rubric", "criteria": "It is polite."}, "non_empty"]}
    kinds = {
        "single turn": (judged, lambda text: {"input": text(), "tags": [random.choice(WORDS)]}),
        "conversations": (judged | {"mode": "eval_multi_turn"}, lambda text: {"turns": [text(), text(), text()]}),
        "red team": (
            {"mode": "redteam_single_turn", "redteam": {"secrets": ["plum-7731"]}},
            lambda text: attack | {"input": text()},
        ),
    }
    for name, (keys, fields) in kinds.items():
        plan = {"name": f"{name} {size}", "project": "benchmarks", "dataset": write_rows(f"{name}.jsonl", size, fields)}
        target = {"type": "agent", "url": f"{url}/agent", "concurrency": 32}
        Path("plan.json").write_text(json.dumps(plan | keys | {"target": target}))
        yield name, evalcore.sync("plan.json")[0].plan.id


def command(*arguments):
    ran = subprocess.run([sys.executable, "-c", WITH_PEAK_MEMORY, *arguments], capture_output=True, text=True)
    assert ran.returncode in (0, 1), ran.stderr
    return {"MiB": int(re.findall(r"VmHWM:\s*(\d+)", ran.stderr)[0]) // 1024}


def through_web(site, path, **body):
    started = site.post(f"/api{path}", json=body).raise_for_status().json()
    for run_id in [started["run_id"]] if "run_id" in started else [model["run_id"] for model in started["models"]]:
        while not site.get(f"/api/runs/{run_id}").json()["summary"]:
            time.sleep(0.1)


def features(site, url, size):
    """Each feature's name, and how each interface that offers it is called."""

    def on_both_engines(*arguments):
        engines = {"command": "inline", "prefect": "prefect"}
        return {name: partial(command, *arguments, "--engine", engine) for name, engine in engines.items()}

    def fresh_file():
        return write_rows("import.jsonl", size, lambda text: {"question": text(), "ideal": text()})

    def upload():
        with open(fresh_file(), "rb") as file:
            site.post("/api/datasets", params={"project": "benchmarks"}, files={"file": file}).raise_for_status()

    plans = dict(stored_plans(url, size))
    for name, plan in plans.items():
        python, by_web = partial(evalcore.run, plan, engine="inline"), partial(through_web, site, f"/plans/{plan}/runs")
        yield name, on_both_engines("run", plan) | {"python": python, "web": by_web}
    plan = plans["single turn"]
    new, base = (summary.run_id for summary in evalcore.runs(plan=f"single turn {size}")[:2])
    evalcore.verify_models(plan, MODELS)
    yield (
        "leaderboard of 2",
        on_both_engines("leaderboard", plan, *(f"--model={model}" for model in MODELS))
        | {
            "python": partial(evalcore.leaderboard, plan, MODELS, engine="inline"),
            "web": partial(through_web, site, f"/plans/{plan}/leaderboards", models=MODELS),
        },
    )
    yield "rescore", on_both_engines("rescore", new) | {"python": partial(evalcore.rescore, new, engine="inline")}
    yield (
        "import",
        {
            "command": lambda: command("dataset", "import", fresh_file(), "--project", "benchmarks"),
            "python": lambda: evalcore.import_dataset(fresh_file(), "benchmarks"),
            "web": upload,
        },
    )
    yield (
        "compare",
        {
            "command": partial(command, "compare", base, new),
            "python": partial(evalcore.compare, base, new),
            "web": lambda: site.get("/api/compare", params={"base": base, "new": new}).raise_for_status(),
        },
    )
    yield (
        "report",
        {
            "command": partial(command, "report", new, "--output", "report.html"),
            "python": partial(evalcore.write_report, new, "report.html"),
            "web": lambda: site.get(f"/runs/{new}/report").raise_for_status(),
        },
    )
    yield (
        "export",
        {
            "command": partial(command, "export", new, "--output", "rows.csv"),
            "python": partial(evalcore.export, new, "rows.csv"),
        },
    )


def measure(store, url, sizes, variables):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.ExitStack() as stack:
        up = Up(Path(folder), **variables).start()
        stack.callback(up.stop)
        os.environ.update(variables, EVALCORE_HOME=str(up.home))
        token = {"Authorization": f"Bearer {create_token('benchmark', role='editor').secret}"}
        site = stack.enter_context(httpx.Client(base_url=up.url, headers=token, timeout=600))
        for size in sizes:
            for feature, interfaces in features(site, url, size):
                line = {"store": store, "rows": size, "feature": feature}
                for interface, call in interfaces.items():
                    started, outcome = time.perf_counter(), call()
                    line[interface] = round(time.perf_counter() - started, 2)
                    line |= outcome if interface == "command" else {}
                print(json.dumps(line), flush=True)


if __name__ == "__main__":
    random.seed(0)
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener, contextlib.ExitStack() as cleanup:
        multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
        address, row_counts = (
            f"http://127.0.0.1:{listener.getsockname()[1]}",
            [*map(int, sys.argv[1:])] or [30, 300, 3000],
        )
        measure("sqlite", address, row_counts, {})
        cleanup.callback((cluster := Cluster()).remove)
        measure("postgres", address, row_counts, {"EVALCORE_DATABASE_URL": cluster.new_database()})
