import json

import pytest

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
