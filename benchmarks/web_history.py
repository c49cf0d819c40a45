"""The first page and a plan's history, with 50 plans and 5,000 runs: python -m benchmarks.web_history [HOURS].

Each plan has a run of 50 cases every HOURS (24 by default). Five cases always fail, and in every fifth plan three more
broke some runs ago. The runs are copies of real, gated ones, rows included.
"""

import os
import sys
import tempfile
from datetime import timedelta

from fastapi.testclient import TestClient

import evalcore
from benchmarks.run_copies import copy
from benchmarks.web import PLANS, REPLY, SITE, measure
from evalcore.api import plans
from evalcore.schema.case import Case
from evalcore.schema.plan import Plan
from evalcore.store import datasets, runs
from evalcore.store.database import writing
from evalcore.web import tokens
from evalcore.web.app import create_app

RUNS_EACH, CASES = 100, 50


def real_run(name, project, failing):
    cases = (
        Case(id=f"case-{n}", input=f"Can I return order {n}?", expected=REPLY, output="No." if n < failing else REPLY)
        for n in range(CASES)
    )
    datasets.name_version("default", project, name, datasets.save_version(cases).id)
    keys = {"dataset": {"name": name}, "target": {"type": "recorded"}, "metrics": ["exact_match"]}
    plan = plans.save(Plan(name=name, project=project, schedule="nightly", gate={"min_pass_rate": 0.5}, **keys)).plan
    return plan, runs.get(evalcore.run(plan.id, engine="inline", baseline="auto").run_id)


def store_plan(number, interval):
    name, project, worse = f"plan {number}", f"project {number % 5}", number % 5 == 0
    first = real_run(name, project, 5)[1]
    good = real_run(name, project, 5)[1]
    plan, last = real_run(name, project, 8 if worse else 5)
    with writing() as db:
        for age in range(1, RUNS_EACH - 2):
            copy(db, last if age <= number // 2 else good, f"{number:06x}{age:06x}", age * interval)
    for age, run in enumerate((good, first), RUNS_EACH - 2):
        runs.change(run.id, created_at=run.created_at - age * interval)
    return plan, last


def main(hours=24):
    plan, last = [store_plan(number, timedelta(hours=hours)) for number in range(PLANS)][-5]
    pages = {
        "first page": "/",
        "first page, a month": "/?period=month",
        "a plan's history": f"/plans/{plan.id}",
        "a case's replies": f"/runs/{last.id}/rows/5/history",
    }
    with TestClient(create_app(SITE), headers={"Origin": SITE}) as browser:
        browser.get(tokens.sign_in_link(SITE))
        for name, address in pages.items():
            measure(browser, name, address)
        assert len(browser.get("/api/overview?period=month").json()["worse"]) == PLANS // 5


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["EVALCORE_HOME"] = home
        main(*map(float, sys.argv[1:]))
