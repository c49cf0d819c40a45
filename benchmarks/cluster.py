"""What Postgres and Dask cost, and how workers scale. Usage: python -m benchmarks.cluster [cost|scaling] [ROWS]

Each row is one call to an agent and three to a judge. `cost` gives the CPU time that each process spends on a row
when calls are answered at once. `scaling` times 1, 2 and 4 workers with calls of 500 ms, and 64 in flight for each.
"""

import asyncio
import contextlib
import json
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import psutil

from evalcore.deployments.prefect_server import temporary_server
from tests.ops.services import dask_cluster
from tests.support.postgres import Cluster
from tests.support.server import Server, completion
from tests.support.tools import echo_rows, spawn, write_plan

METRICS = [{"type": "rubric", "name": f"r{n}", "criteria": f"The reply meets rule {n}."} for n in range(3)]


def run(rows, variables, *, delay=0, in_flight=64):
    """Runs the command. Gives the seconds that it took by the clock, and those of CPU."""

    async def answer(call):
        await asyncio.sleep(delay)
        return {"answer": f"{call.json['q']} {time.time()}"}

    async def judge(call):
        await asyncio.sleep(delay)
        return completion({"reason": "fine", "score": 1})

    engine = "prefect" if "EVALCORE_DASK_ADDRESS" in variables else "inline"
    with contextlib.closing(Server()) as server:
        plan = write_plan(
            echo_rows(rows),
            name=f"plan of {rows}",
            target=server.agent(answer, concurrency=in_flight // 4),
            judge=server.model(judge, concurrency=in_flight * 3 // 4),
            metrics=METRICS,
        )
        started, used = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        out, err = spawn("run", plan, "--json", "--engine", engine, env=os.environ | variables).communicate()
        seconds, cpu = time.monotonic() - started, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - used
    assert out, err
    assert json.loads(out)["passed"] == len(server.calls_to("agent")) == len(server.calls_to("judge")) / 3 == rows
    return seconds, cpu


def cpu_of(process):
    """The CPU seconds of a process and of all that it has started."""
    return sum(sum(one.cpu_times()[:4]) for one in (process, *process.children(recursive=True)))


def child_running(word):
    return next(one for one in psutil.Process().children() if word in " ".join(one.cmdline()))


def report_cost(setting, rows, variables, helpers):
    run(30, variables)
    before = {name: cpu_of(process) for name, process in helpers.items()}
    seconds, command = run(rows, variables)
    spent = {"command": command} | {name: cpu_of(process) - before[name] for name, process in helpers.items()}
    spent["all"] = sum(spent.values())
    per_row = {name: round(cpu / rows * 1000, 3) for name, cpu in spent.items()}
    print(json.dumps({"setting": setting, "rows": rows, "seconds": round(seconds, 1), "ms_a_row": per_row}), flush=True)


def cost(postgres, folder, rows=20_000):
    database = {"postgres": psutil.Process(postgres.pid)}
    report_cost("inline on SQLite", rows, {}, {})
    report_cost("inline on Postgres", rows, {"EVALCORE_DATABASE_URL": postgres.new_database()}, database)
    os.environ["EVALCORE_DATABASE_URL"] = postgres.new_database()
    with dask_cluster(folder, 1) as (address, (worker,)):
        helpers = {"worker": psutil.Process(worker.pid), "scheduler": child_running("dask scheduler")}
        helpers |= {"prefect": child_running("prefect_server")} | database
        report_cost("one Dask worker", rows, {"EVALCORE_DASK_ADDRESS": address}, helpers)


def scaling(postgres, folder, rows=4000):
    for workers in (1, 2, 4):
        os.environ["EVALCORE_DATABASE_URL"] = postgres.new_database()
        with dask_cluster(folder, workers) as (address, _):
            # As in a cluster that is in use, the workers have done their imports.
            run(500 * workers, {"EVALCORE_DASK_ADDRESS": address})
            seconds, _ = run(rows, {"EVALCORE_DASK_ADDRESS": address}, delay=0.5, in_flight=64 * workers)
        allowed = rows * 4 * 0.5 / (64 * workers)
        print(
            json.dumps({"workers": workers, "rows": rows, "seconds": round(seconds, 1), "limit": allowed}), flush=True
        )


def main(works, *rows):
    postgres = Cluster()
    try:
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            os.environ.update(EVALCORE_HOME=f"{folder}/home", PREFECT_HOME=f"{folder}/prefect")
            with temporary_server() as prefect:
                os.environ.update(prefect.environment())
                for work in works:
                    work(postgres, Path(folder), *rows)
    finally:
        postgres.remove()


if __name__ == "__main__":
    main([work for work in (cost, scaling) if sys.argv[1:2] in ([], [work.__name__])], *map(int, sys.argv[2:]))
