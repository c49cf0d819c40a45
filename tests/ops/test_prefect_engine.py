import json
import os
import signal
from pathlib import Path

import psutil
import pytest

import evalcore
from evalcore.deployments.prefect_server import own_server
from evalcore.engine import worker
from evalcore.schema.errors import StoreError
from tests.ops.services import PATIENCE, eventually, watchful
from tests.ops.test_up import stalling
from tests.support.tools import echo_rows, free_port, spawn, write_plan

pytestmark = pytest.mark.slow


def test_a_run_maps_its_batches_and_retries_one_that_fails(cli, server, prefect_api, monkeypatch):
    run_batch, failures = worker.run_batch, [StoreError("the store hiccuped")]

    def failing_once(run_id, number, **options):
        if number == 1 and failures:
            raise failures.pop()
        run_batch(run_id, number, **options)

    monkeypatch.setattr(worker, "run_batch", failing_once)

    outcome = cli("run", write_plan(echo_rows(40), target=server.agent(concurrency=1)), "--json")

    assert (outcome.code, outcome.json["passed"], len(server.calls_to("agent"))) == (0, 40, 40)
    flow_run = prefect_api.ended(name={"any_": [f"run-{outcome.json['run_id']}"]})
    artifacts = prefect_api.artifacts(flow_run)
    assert (flow_run["state_type"], artifacts["progress"], "40 passed" in artifacts["summary"]) == (
        "COMPLETED",
        100,
        True,
    )
    completed = {"flow_run_id": {"any_": [flow_run["id"]]}, "state": {"type": {"any_": ["COMPLETED"]}}}
    eventually(lambda: prefect_api.api("/task_runs/count", task_runs=completed) == 5)
    tries = {task["name"]: task["run_count"] for task in prefect_api.api("/task_runs/filter", task_runs=completed)}
    assert [tries[f"batch-{number}"] for number in range(4)] == [1, 2, 1, 1]


def test_a_temporary_server_runs_the_flow_and_is_gone_afterwards(server, tmp_path):
    plan = write_plan([{"input": "a", "expected": "b"}], target=server.agent())
    process = spawn("run", plan, "--engine", "prefect", "--json", env=os.environ | watchful(tmp_path))
    helpers = eventually(lambda: Path(".evalcore/logs").exists() and psutil.Process(process.pid).children())

    out, err = process.communicate(timeout=PATIENCE)

    summary = json.loads(out)
    assert (process.returncode, summary["failed"], err) == (1, 1, f"Run {summary['run_id']}: 1 rows\n")
    assert not any(helper.is_running() for helper in helpers)
    assert (tmp_path / "outside.log").read_text() == ""


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_ends_calls_that_hang_and_says_how_to_resume(server, prefect_api, interrupt):
    process = spawn(
        "run", write_plan(echo_rows(100), target=server.agent(stalling(3), concurrency=1, timeout=3600)), "--json"
    )
    eventually(lambda: len(server.calls_to("agent")) == 4)

    process.send_signal(interrupt)

    out, err = process.communicate(timeout=PATIENCE)
    summary = json.loads(out)
    assert (process.returncode, summary["status"], summary["passed"]) == (3, "interrupted", 3)
    assert (f"evalcore resume {summary['run_id']}" in err, "Traceback" in err) == (True, False)
    server.agent()
    assert (evalcore.resume("latest").passed, len(server.calls_to("agent"))) == (100, 101)


def test_cancelling_stops_a_run_that_no_runner_started(server, prefect_api):
    process = spawn("run", write_plan(target=server.agent(stalling(0))), "--json")
    eventually(lambda: server.calls_to("agent"))
    (flow_run,) = prefect_api.api("/flow_runs/filter", flow_runs={"name": {"like_": evalcore.show("latest").run_id}})

    prefect_api.api(f"/flow_runs/{flow_run['id']}/set_state", state={"type": "CANCELLING"})

    summary = json.loads(process.communicate(timeout=PATIENCE)[0])
    assert (process.returncode, summary["stop_reason"]) == (3, "it was cancelled in Prefect")
    assert prefect_api.ended(id={"any_": [flow_run["id"]]})["state_type"] == "CANCELLED"


@pytest.mark.parametrize(
    ("variable", "advice"),
    [
        ("PREFECT_API_URL", "cannot reach the Prefect server"),
        ("PREFECT_API_AUTH_STRING", "set PREFECT_API_AUTH_STRING"),
    ],
)
def test_a_server_that_cannot_be_used_gives_a_clear_error(cli, server, prefect_api, variable, advice):
    os.environ[variable] = f"http://127.0.0.1:{free_port()}/api"

    outcome = cli("run", write_plan(target=server.agent()))

    assert (outcome.code, advice in outcome.err, "--engine inline" in outcome.err) == (3, True, True)
    assert cli("resume", "latest", "--engine", "inline").code == 0


def test_a_server_that_dies_midway_costs_no_row_and_does_not_hold_up_the_exit(server):
    with own_server("127.0.0.1", 0, "user:password", {"PREFECT_SERVER_UI_ENABLED": "false"}) as (prefect, child):

        def answer(call):
            if call.number == 1:
                child.grace = 0
                child.__exit__()
            return {"answer": call.json["q"]}

        plan = write_plan(echo_rows(200), target=server.agent(answer, concurrency=1))
        process = spawn(
            "run", plan, "--json", env=os.environ | prefect.environment() | {"PREFECT_CLIENT_MAX_RETRIES": "1"}
        )
        try:
            out, err = process.communicate(timeout=PATIENCE)
        finally:
            process.kill()
            child.revive()

    assert (process.returncode, json.loads(out)["passed"]) == (0, 200), err
