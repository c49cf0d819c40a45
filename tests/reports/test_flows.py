import json

import pytest

from evalcore.api import leaderboards
from evalcore.deployments.launch import run_flow
from evalcore.store import runs
from tests.reports.helpers import agent_plan, models
from tests.support.tools import spawn

pytestmark = pytest.mark.slow


def test_a_leaderboard_runs_on_prefect(server):
    process = spawn("leaderboard", agent_plan(server), *models("right-5", "right-20"), "--engine", "prefect", "--json")
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert [(model["model"], model["passed"]) for model in json.loads(out)["models"]] == [
        ("right-20", 20),
        ("right-5", 5),
    ]


def test_the_flows_for_stored_plans(cli, server):
    plan = agent_plan(server, rows=4, target={"model": "right-4"}, status="ready")
    cli("sync", plan)
    baseline = cli("run", plan, "--json").json["run_id"]

    run_flow("evalcore.flows.groups.leaderboard", plan="test", models=["right-1", "right-3"])
    assert [(model.model, model.passed) for model in leaderboards.get("latest").models] == [
        ("right-3", 3),
        ("right-1", 1),
    ]

    run_flow("evalcore.flows.groups.model_change", project="tests", model="right-3")
    gate = runs.find("latest").summary.gate
    assert (gate.passed, gate.baseline, len(gate.regressed)) == (False, baseline, 1)
