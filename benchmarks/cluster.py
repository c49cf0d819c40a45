"""Rows a second on Postgres and Dask, with one worker and with two. Usage: python benchmarks/cluster.py [ROWS]

Each row is one call to an agent and three to a judge, which answer at once. The agent, Postgres, Prefect and Dask all
run on this machine, and need cores too.
"""

import json
import os
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from evalcore.deployments.prefect_server import temporary_server
from tests.ops.services import dask_cluster
from tests.support.postgres import Cluster
from tests.support.server import Server
from tests.support.tools import echo_rows, spawn, write_plan


def measure(rows, workers, postgres, folder):
    os.environ["EVALCORE_DATABASE_URL"] = postgres.new_database()
    server = Server()
    metrics = [{"type": "rubric", "name": f"r{n}", "criteria": f"The reply meets rule {n}."} for n in range(3)]
    plan = write_plan(
        echo_rows(rows), target=server.agent(concurrency=32), judge=server.model(concurrency=96), metrics=metrics
    )
    with dask_cluster(folder, workers) as (address, _):
        started = time.monotonic()
        out, err = spawn("run", plan, "--json", env=os.environ | {"EVALCORE_DASK_ADDRESS": address}).communicate()
        seconds = time.monotonic() - started
    server.close()
    assert out, err
    assert json.loads(out)["passed"] == len(server.calls_to("agent")) == rows
    return {"rows": rows, "workers": workers, "seconds": round(seconds, 1), "rows_per_second": round(rows / seconds)}


def main(rows):
    postgres = Cluster()
    try:
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            os.environ.update(EVALCORE_HOME=f"{folder}/home", PREFECT_HOME=f"{folder}/prefect")
            with temporary_server() as prefect:
                os.environ.update(prefect.environment())
                for workers in (1, 2):
                    print(json.dumps(measure(rows, workers, postgres, Path(folder))), flush=True)
    finally:
        postgres.remove()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
