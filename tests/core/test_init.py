from pathlib import Path

import pytest


@pytest.mark.parametrize("plan", ["plan", "nightly", "nightly-conversations", "weekly-redteam", "monthly-redteam"])
def test_every_starter_plan_passes_as_it_is(cli, plan):
    cli("init", "evals", "--rhythm")
    assert cli("run", f"evals/{plan}.yaml").code == 0


def test_the_rhythm_can_be_stored_with_its_schedules(cli):
    cli("init", "--rhythm", "--url", "https://bot.example.com/chat")
    assert len(cli("sync", ".", "--json").json) == 6


def test_init_overwrites_nothing(cli):
    Path("plan.yaml").write_text("mine")
    assert cli("init").code == 0
    assert Path("plan.yaml").read_text() == "mine"
