"""Looking into stored runs, and deleting them."""

import random
import uuid
from datetime import timedelta
from functools import partial

import evalcore
from benchmarks.interfaces.bench import ways
from benchmarks.interfaces.workloads import question, unique_text, write_rows
from benchmarks.run_copies import copy
from evalcore import api
from evalcore.store import runs
from evalcore.store.database import writing


def often_wrong():
    row = question() | {"customer": f"customer {random.randrange(1000)}"}
    return row | {"output": random.choice([row["expected"], "I cannot help with that.", unique_text()])}


def stored_runs(bench, count, rows=None, **keys):
    """The ids of a plan and of its last run, in which two thirds of the rows fail. The runs before it are copies."""
    dataset = write_rows("rows.jsonl", rows or bench.size, often_wrong)
    scoring = {"target": {"type": "recorded"}, "metrics": ["exact_match", "token_f1"], "gate": {"min_pass_rate": 0}}
    plan = bench.plan(dataset, **scoring, **keys)
    last = runs.get(evalcore.run(plan, engine="inline").run_id)
    with writing() as db:
        for age in range(1, count):
            copy(db, last, uuid.uuid4().hex[:12], timedelta(hours=age))
    return plan, last.id


def show_failed(bench):
    """The command and Python give every failed row, and the web app a page of them."""
    _, run = stored_runs(bench, 1)
    web = partial(bench.get, f"/runs/{run}", status="fail", metric="token_f1")
    yield ways(["show", run, "--failed"], lambda: list(evalcore.rows(run, failed=True)), web)


def show_by(bench):
    _, run = stored_runs(bench, 1)
    python = partial(evalcore.export, run, "groups.csv", by=["tags", "customer"])
    yield ways(["show", run, "--by=tags", "--by=customer"], python)


def show_case(bench):
    _, run = stored_runs(bench, 10)
    position = bench.size - 1
    case = f"case-{position}"
    web = partial(bench.get, f"/runs/{run}/rows/{position}/history")
    yield ways(["show", run, f"--case={case}"], partial(api.results.triage, run, cases=[case]), web)


def plan_history(bench):
    """The page of a plan with 30 runs."""
    plan, _ = stored_runs(bench, 30)
    yield {"web": partial(bench.get, f"/plans/{plan}")}


def pruning(bench, count, rows):
    projects = f"{bench.project} by command", f"{bench.project} by Python"
    for project in projects:
        stored_runs(bench, count, rows, project=project)
    yield ways(["prune", "--keep=2", f"--project={projects[0]}"], partial(evalcore.prune, keep=2, project=projects[1]))
    assert [len(evalcore.runs(project)) for project in projects] == [2, 2]


def prune_large_runs(bench):
    yield from pruning(bench, 10, bench.size)


def prune_many_runs(bench):
    """Here the size is the number of runs, each of ten rows."""
    yield from pruning(bench, bench.size, 10)


FEATURES = [show_failed, show_by, show_case, plan_history, prune_large_runs, prune_many_runs]
