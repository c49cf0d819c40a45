"""How long each page takes with a very large run and many runs stored: python benchmarks/web.py [ROWS [RUNS]]."""

import json
import os
import statistics
import sys
import tempfile
import time
from datetime import timedelta

from fastapi.testclient import TestClient

from evalcore.api import plans, running, sharing
from evalcore.engine.finalize import finalize
from evalcore.engine.prepare import prepare
from evalcore.schema.case import Case
from evalcore.schema.plan import Plan
from evalcore.schema.result import RowResult, Score
from evalcore.schema.transcript import Message, Transcript
from evalcore.store import datasets, results, runs
from evalcore.web.access import first_sign_in_link
from evalcore.web.app import create_app

SITE = "http://testserver"
REPLY = "You can return an item within thirty days of delivery, and we refund it to the card that you paid with. " * 3
PLANS = 50


def store_plan(name, project, size):
    cases = (Case(id=f"case-{n}", input=f"Can I return order {n}?", expected="Yes", output=REPLY) for n in range(size))
    datasets.name_version("default", project, name, datasets.save_version(cases).id)
    keys = {"dataset": {"name": name}, "target": {"type": "recorded"}, "metrics": ["exact_match"]}
    return plans.save(Plan(name=name, project=project, **keys)).plan


def large_run(plan):
    """A run whose rows are all saved, and which has not been summed up."""
    run = prepare(plan.id)
    for start in range(0, run.total, 5000):
        rows = (result(n) for n in range(start, min(start + 5000, run.total)))
        results.save(run.id, [results.encode(run.id, row) for row in rows])
    return run


def result(n):
    status = "fail" if n % 10 == 0 else "pass"
    said = [Message(role="user", content=f"Can I return order {n}?"), Message(role="assistant", content=REPLY)]
    score = Score(status=status, score=float(status == "pass"), reason="The reply gives the time limit.")
    keys = {"transcript": Transcript(messages=said), "replied": True, "scores": {"exact_match": score}}
    return RowResult(case_id=f"case-{n}", position=n, status=status, **keys)


def many_runs(count):
    """Copies of one real run of each plan."""
    for number in range(PLANS):
        plan = store_plan(f"plan {number}", f"project {number % 5}", 20)
        first = runs.get(running.run(plan.id, engine="inline").run_id)
        for age in range(1, count // PLANS):
            copy = {"id": f"{number:06x}{age:06x}", "created_at": first.created_at - timedelta(days=age)}
            runs.create(first.model_copy(update=copy | {"summary": None}), plan.load(), [])
            runs.finish(first.summary.model_copy(update={"run_id": copy["id"]}))
    return plan


def measure(browser, name, address):
    wall, cpu = [], []
    for _ in range(6):
        started, used = time.perf_counter(), time.process_time()
        browser.get(address).raise_for_status()
        wall.append(1000 * (time.perf_counter() - started))
        cpu.append(1000 * (time.process_time() - used))
    figures = {"first_ms": wall[0], "median_ms": statistics.median(wall[1:]), "cpu_ms": statistics.median(cpu[1:])}
    print(json.dumps({"page": name} | {key: round(value) for key, value in figures.items()}), flush=True)


def main(rows=100_000, stored_runs=1000):
    small, plan = many_runs(stored_runs), store_plan("large", "project 0", rows)
    ended, live = large_run(plan), large_run(plan)
    finalize(ended.id)
    last, run = rows // 50, f"/runs/{ended.id}"
    pages = {
        "projects": "/",
        "plans": "/plans?project=project 0",
        "plan with 20 runs": f"/plans/{small.id}",
        "plan with the large runs": f"/plans/{plan.id}",
        "wizard": f"/plans/{plan.id}/edit",
        "runs": "/runs",
        "runs, last page": f"/runs?page={max(1, stored_runs // 50)}",
        "run": run,
        "run, last page": f"{run}?page={last}",
        "run, last page of passed rows": f"{run}?status=pass&page={last * 9 // 10}",
        "run, failed rows": f"{run}?status=fail",
        "run, rows that a metric failed": f"{run}?metric=exact_match",
        "run, a search that finds nothing": f"{run}?search=nowhere",
        "one row": f"{run}/rows/{rows - 1}",
        "judge agreement": f"{run}/agreement",
        "choose a run to compare with": f"/compare?new={ended.id}",
        "unfinished run": f"/runs/{live.id}",
        "shared run": sharing.share("run", ended.id, "default").url(SITE),
        "agents": "/agents?project=project 0",
        "datasets": "/datasets?project=project 0",
        "dataset, last page": f"/datasets/cases?project=project 0&name=large&page={last}",
        "test editor": f"/datasets/test?project=project 0&name=large&case=case-{rows - 1}",
        "API: rows": f"/api{run}/rows?page={last}",
    }
    with TestClient(create_app(SITE)) as browser:
        browser.get(first_sign_in_link(SITE))
        for name, address in pages.items():
            measure(browser, name, address)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["EVALCORE_HOME"] = home
        main(*map(int, sys.argv[1:]))
