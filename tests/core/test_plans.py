import json
from pathlib import Path

import jsonschema
import pytest

import evalcore
from tests.support.tools import ROOT, echo_rows, write_plan

RECORDED = {"type": "recorded"}
ROWS = [{"input": "q", "output": "a", "expected": "a"}]
HTTP = {"type": "http", "url": "http://127.0.0.1:9/chat", "body": {"q": "{{ input }}"}}
LITERAL = "abcd1234efgh5678"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"metrcs": []}, "unknown key `metrcs`. Did you mean `metrics`?"),
        ({"project": None}, "project: this key is required"),
        ({"repeats": 0}, "repeats: should be greater than or equal to 1"),
        ({"target": {"type": "htp"}}, "target: unknown type `htp`. Did you mean `http`?"),
        ({"target": HTTP | {"response": {"txt": "$.a"}}}, "target.response: unknown key `txt`. Did you mean `text`?"),
        ({"target": HTTP | {"response": {"text": "$.a[["}}}, "target.response.text: `$.a[[` is not a JSONPath"),
        ({"target": HTTP | {"body": {"q": "{{ inpt }}"}}}, "Did you mean `input`?"),
        ({"target": HTTP | {"body": None}}, "never sends the question"),
        ({"target": HTTP | {"url": "http://{{ input }}/x"}}, "a row cannot choose the host"),
        ({"target": HTTP | {"body": {"query": '{ ask(q: "{{ input }}") }'}}}, "body.variables"),
        ({"target": HTTP | {"headers": {"X-Key": "${NOT_SET}"}}}, "not set: NOT_SET"),
        ({"target": HTTP | {"headers": {"Authorization": f"Bearer {LITERAL}"}}}, "write ${NAME}"),
        ({"target": HTTP | {"url": f"http://127.0.0.1:9/?api_key={LITERAL}"}}, "write ${NAME}"),
        ({"target": HTTP | {"url": f"http://ann:{LITERAL}@127.0.0.1:9/"}}, "write ${NAME}"),
        ({"target": {"type": "python", "call": "nowhere:fn"}}, "target.call: cannot load"),
        ({"judge": {"model": "openai/x", "api_key": LITERAL}}, "judge.api_key: a literal credential"),
        ({"target": HTTP | {"headers": {"X-Bot": f"Bearer {LITERAL}"}}}, "write ${NAME}"),
        ({"target": {"type": "model", "model": "openai/x", "base_url": "x"}}, "target: unknown key `base_url`"),
        ({"judge": {"model": "openai/x"}}, "OPENAI_API_KEY is not set"),
        ({"metrics": ["exact_mach"]}, "metrics[0]: unknown type `exact_mach`. Did you mean `exact_match`?"),
        ({"metrics": ["exact_match", "exact_match"]}, "give each a `name`"),
        ({"metrics": [{"type": "rubric", "criteria": "x"}]}, "judge: `rubric` needs one"),
        ({"metrics": [{"type": "latency", "max_ms": 5}]}, "which this target cannot report"),
        ({"metrics": []}, "nothing would score these rows"),
        ({"dataset": "absent.csv"}, "absent.csv"),
    ],
)
def test_a_wrong_plan_exits_2_with_the_key_and_the_mend(cli, keys, message):
    outcome = cli("run", write_plan(ROWS, **{"target": RECORDED} | keys), "--json")

    assert (outcome.code, outcome.out, evalcore.runs()) == (2, "", [])
    assert message in outcome.err
    assert LITERAL not in outcome.err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name: a\ntarget: {body: {q: {{ input }}}}", "Put quotes around"),
        ("name: a\nname: b", "line 2"),
        ("", "write this as keys and values"),
        (
            "a: &a [1,1,1,1,1,1,1,1,1]\n"
            + "".join(f"{c}: &{c} [{f'*{p},' * 9}]\n" for p, c in zip("abcdefgh", "bcdefghi", strict=True)),
            "more than",
        ),
        ("a: " + "[" * 600, "plan.yaml"),
    ],
    ids=["unquoted", "repeated", "empty", "aliases", "deep"],
)
def test_a_file_that_is_no_plan_is_refused(cli, text, message):
    Path("plan.yaml").write_text(text)
    outcome = cli("run", "plan.yaml")
    assert (outcome.code, message in outcome.err) == (2, True), outcome.err


def test_a_dataset_with_no_rows_exits_2(cli):
    assert cli("run", write_plan([], target=RECORDED)).code == 2


def test_yaml_keeps_no_as_text_and_paths_start_at_the_plan(cli):
    Path("evals").mkdir()
    Path("evals/rows.csv").write_text("input,output\nq,No\n")
    Path("evals/plan.yaml").write_text(
        "name: No\nproject: p\ndataset: rows.csv\ntarget: {type: recorded}\nmetrics:\n- {type: contains, all: [No]}\n"
    )
    summary = cli("run", "evals/plan.yaml", "--json").json
    assert (summary["plan"], summary["passed"]) == ("No", 1)


def test_sync_makes_a_version_only_when_something_changed(cli, any_store):
    def sync(rows, **keys):
        (synced,) = cli("sync", write_plan(rows, target=RECORDED, **keys), "--json").json
        return synced["change"], synced["plan"]["number"]

    assert [sync(ROWS), sync(ROWS), sync(ROWS, repeats=2)] == [("created", 1), ("unchanged", 1), ("updated", 2)]
    assert sync(ROWS * 2, repeats=2) == ("updated", 3)
    assert sync(ROWS * 2, repeats=2, status="ready") == ("updated", 3)
    Path("plan-rows.jsonl").unlink()
    assert evalcore.run("test").total == 4
    Path("first.yaml").write_text(cli("plan", "export", "tests/test", "--version", 1).out)
    assert evalcore.run("first.yaml").total == 1


def test_only_a_person_changes_the_status_and_an_archived_plan_keeps_its_runs(cli):
    plan = write_plan(ROWS, target=RECORDED, status="ready")
    cli("sync", ".")
    run_id = evalcore.run("test").run_id

    cli("plan", "status", "test", "archived")
    cli("sync", plan)
    evalcore.run(write_plan(ROWS, target=RECORDED, status="ready", repeats=3))

    assert cli("plans", "--json").json == []
    (stored,) = cli("plans", "--all", "--json").json
    assert (stored["status"], stored["number"]) == ("archived", 1)
    assert evalcore.show(run_id).passed == 1


def test_subsets_pick_the_same_cases_every_time(server):
    rows = [row | {"id": f"c{n}", "tags": ["odd"] if n % 2 else []} for n, row in enumerate(echo_rows(20))]
    rows[4]["expected"] = "something else"

    def ids(rows, **options):
        return [
            row["case_id"]
            for row in evalcore.rows(evalcore.run(write_plan(rows, target=server.agent()), **options).run_id)
        ]

    assert ids(rows, limit=2, tags=["odd"]) == ["c1", "c3"]
    assert ids(rows, cases=["c7", "c4"]) == ["c4", "c7"]
    assert ids(rows, failed_from="latest") == ["c4"]
    assert len(ids(rows, sample=5)) == 5
    assert ids(rows, sample=5) == ids(rows[::-1], sample=5)[::-1] != ids(rows, limit=5)
    with pytest.raises(evalcore.UsageError, match="no case has the id `c99`"):
        ids(rows, cases=["c99"])


def test_a_run_picks_one_of_several_datasets():
    Path("big.jsonl").write_text((json.dumps(ROWS[0]) + "\n") * 3)
    plan = write_plan(ROWS, target=RECORDED, dataset=["plan-rows.jsonl", "big.jsonl"])

    first, chosen = evalcore.run(plan), evalcore.run(plan, dataset="big")

    assert (first.total, chosen.total) == (1, 3)
    assert "--dataset picks another" in first.notes[0]
    assert evalcore.run(plan, dataset=chosen.dataset_version[:8]).total == 3


def test_an_env_file_supplies_variables(cli, server):
    Path(".env").write_text("BOT_KEY=pa$$word-${X}\n")
    assert cli("run", write_plan(target=server.agent(headers={"X-Key": "${BOT_KEY}"})), "--env-file", ".env").code == 0
    assert server.calls_to("agent")[0].headers["X-Key"] == "pa$$word-${X}"


def test_the_published_schema_is_current_and_checks_plans(cli):
    schema = cli("schema").json
    plan = json.loads(
        Path(write_plan(target=HTTP, judge="openai/x", metrics=["contains", {"type": "exact_match"}])).read_text()
    )

    jsonschema.validate(plan, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(plan | {"metrics": [{"type": "exact_match", "cas": True}]}, schema)
    assert schema == json.loads((ROOT / "docs/plan.schema.json").read_text()), (
        "run: evalcore schema > docs/plan.schema.json"
    )
