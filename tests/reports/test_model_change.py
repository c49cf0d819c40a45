from evalcore.store import runs
from tests.reports.helpers import agent_plan, asked, models
from tests.support.tools import echo_rows, write_plan


def ready_plan(cli, server, name, rows, status="ready", **keys):
    plan = agent_plan(
        server, rows=rows, target={"model": "right-9"}, file=f"{name}.json", name=name, status=status, **keys
    )
    assert cli("sync", plan).code == 0
    return plan


def test_every_ready_plan_runs_on_the_new_model_against_its_own_baseline(cli, server):
    baselines = [
        cli("run", ready_plan(cli, server, name, rows), "--json").json["run_id"]
        for name, rows in (("long", 6), ("short", 3))
    ]
    ready_plan(cli, server, "new", 2)
    ready_plan(cli, server, "draft", 2, status="draft")
    ready_plan(cli, server, "elsewhere", 2, project="other")

    outcome = cli("model-change", "tests", "--model", "right-4", "--json")

    assert outcome.code == 1
    long, new, short = outcome.json["plans"]
    assert [plan["plan"] for plan in (long, new, short)] == ["long", "new", "short"]
    assert [plan["comparison"]["base"]["run_id"] for plan in (long, short)] == baselines
    assert [len(plan["comparison"]["regressed"]) for plan in (long, short)] == [2, 0]
    assert [plan["run"]["gate"]["passed"] for plan in (long, new, short)] == [False, True, True]
    assert new["comparison"] is None
    # The regression is still there on the next try, and the plans themselves are as they were.
    again = cli("model-change", "tests", "--model", "right-4")
    assert (again.code, "2 of 3 plans passed" in again.out, f"evalcore compare {baselines[0]}" in again.out) == (
        1,
        True,
        True,
    )
    assert cli("model-change", "tests").code == 0
    assert asked(server)[-1] == "right-9"


def test_a_leaderboards_run_is_never_the_baseline(cli, server):
    plan = ready_plan(cli, server, "long", 6, gate={"min_pass_rate": 0.5})
    baseline = cli("run", plan, "--json").json["run_id"]
    cli("leaderboard", plan, *models("right-4", "right-5"))
    outcome = cli("model-change", "tests", "--model", "right-4", "--json")
    assert (outcome.code, outcome.json["plans"][0]["comparison"]["base"]["run_id"]) == (1, baseline)


def test_an_agent_that_takes_no_model_runs_as_it_is_and_that_is_said(cli, server):
    deaf = server.agent() | {"url": server.on("/deaf", lambda call: {"answer": call.json["q"]})}
    cli("sync", write_plan(echo_rows(2), name="deaf", status="ready", target=deaf))
    assert "leave out --model" in cli("model-change", "tests", "--model", "right-4").err
    ready_plan(cli, server, "short", 3)
    outcome = cli("model-change", "tests", "--model", "right-4")
    assert (outcome.code, "deaf: its target cannot be given a model" in outcome.out) == (0, True)


def test_a_wrong_plan_or_project_runs_nothing(cli, server):
    assert cli("model-change", "tests").code == 2
    ready_plan(cli, server, "draft", 2, status="draft")
    assert "status: ready" in cli("model-change", "tests").err
    assert "Did you mean `tests`" in cli("model-change", "test").err
    ready_plan(cli, server, "good", 2)
    cli("sync", write_plan(name="locked", status="ready", target=server.agent(headers={"X-Key": "${UNSET_KEY}"})))
    outcome = cli("model-change", "tests")
    assert (outcome.code, "locked: " in outcome.err, "UNSET_KEY" in outcome.err, runs.listed()) == (2, True, True, [])
