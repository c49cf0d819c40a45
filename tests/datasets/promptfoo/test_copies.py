"""An edit to a file that an import read is tested by the next run, or stops it."""

import json
import re
import shlex
from pathlib import Path

import pytest

import evalcore
from evalcore.plans.sources import PlanSource
from tests.datasets.promptfoo.test_importing import HISTORY, ONE_TEST
from tests.support.server import completion
from tests.support.tools import echo_rows, write_plan

PLAN = "evals/plan.yaml"
WITH_TOOLS = {"id": "openai:a", "config": {"tools": "file://a.yaml"}}
FROM_A_FILE = {"vars": {"q": "file://a.txt"}}


@pytest.mark.parametrize(
    ("name", "content", "keys"),
    [
        ("a.json", HISTORY, {"prompts": ["file://a.json"]}),
        ("a.txt", "a\n---\nb", {"prompts": ["file://a.txt"]}),
        ("a.txt", "{{ q }}", {"prompts": ["file://a.txt"], "defaultTest": {"options": {"prefix": "a"}}}),
        ("a.yaml", "- name: t", {"providers": [{"id": "openai:a", "config": {"tools": ["file://a.yaml"]}}]}),
        (
            "a.yaml",
            "- name: t",
            {"providers": [WITH_TOOLS], "tests": [{"assert": [{"type": "is-valid-openai-tools-call"}]}]},
        ),
        ("a.csv", "q,__expected\ntea,tea", {"tests": "file://a.csv"}),
        ("a.txt", "tea", {"tests": [FROM_A_FILE | {"assert": [{"type": "equals", "value": "file://a.txt"}]}]}),
        ("a.yaml", "id: echo", {"providers": ["file://a.yaml"]}),
        ("a.yaml", "one: {id: echo}", {"providers": [{"$ref": "a.yaml#/one"}]}),
        ("a.txt", "tea", {"tests": [FROM_A_FILE | {"assert": [{"type": "equals", "value": "{{ q }}"}]}]}),
        ("a.txt", "tea", {"tests": [FROM_A_FILE], "providers": [{"id": "https://a.example/{{ q }}"}]}),
        (".a.txt", "tea", {"tests": [{"vars": {"q": "file://.a.txt"}}]}),
    ],
)
def test_an_edit_to_a_copied_file_stops_the_run(imported, cli, name, content, keys):
    outcome = imported({name: content}, **{"tests": ONE_TEST} | keys)
    assert (
        outcome.code,
        f"until you import again: promptfooconfig.yaml, {name}." in " ".join(outcome.out.split()),
    ) == (0, True)
    Path("team", name).write_text(f"{content} edited")
    for command in (["run"], ["run", "--dry-run"], ["check"]):
        refused = cli(*command, PLAN)
        assert (refused.code, f"team/{name} changed after the import" in refused.err) == (2, True)


def test_the_refusals_command_brings_the_edit_in(imported, cli):
    imported(
        {"a b.txt": "{{ q }}\n"}, prompts=["file://a b.txt"], tests=ONE_TEST, defaultTest={"options": {"prefix": "a"}}
    )
    assert cli("run", PLAN).code == 0
    Path("team/a b.txt").write_text("coffee")
    command = re.search(r"`evalcore (import .*?)`", cli("run", PLAN).err)[1]
    assert (cli(*shlex.split(command)).code, cli("run", PLAN).code) == (0, 1)


def test_other_line_endings_a_deleted_file_and_a_rescore_stop_nothing(imported, cli):
    imported({"a.yaml": "id: echo\n"}, providers=["file://a.yaml"], tests=ONE_TEST)
    (file := Path("team/a.yaml")).write_bytes(b"id: echo\r\n")
    assert cli("run", PLAN).code == 0
    file.write_text("id: other")
    assert evalcore.rescore("latest").passed == 1
    file.unlink()
    assert cli("run", PLAN).code == 0


def test_a_stored_plan_is_guarded_unless_it_came_through_the_web(cli):
    Path("a.txt").write_text("edited")
    guard = {"configuration": "a.yaml", "copies": {"a.txt": "0"}}
    rows = [{"input": "a", "expected": "a", "output": "a"}]
    (synced,) = evalcore.sync(write_plan(rows, target={"type": "recorded"}, imported=guard))
    assert "a.txt changed" in cli("run", synced.plan.id).err
    assert evalcore.run(PlanSource(synced.plan.load(), Path.cwd(), restricted=True)).passed == 1


def test_an_edit_to_the_configuration_or_a_generator_stops_the_run(imported, cli):
    imported({"make.py": f"def generate_tests(): return {ONE_TEST}"}, tests="file://make.py")
    cli("import", "team/promptfooconfig.yaml", "--output", "evals", "--generate-tests", "--replace")
    for file in (Path("team/promptfooconfig.yaml"), Path("team/make.py")):
        assert cli("run", "--dry-run", PLAN).code == 0
        file.write_text((before := file.read_text()) + "\n# edited")
        assert f"{file} changed after the import" in cli("run", PLAN).err
        file.write_text(before)


@pytest.mark.parametrize("output", ["evals", "team/more"])
def test_a_new_file_under_a_pattern_stops_the_run(imported, cli, output):
    imported({"more/a.yaml": ONE_TEST}, tests="file://more/**/*.yaml")
    cli("import", "team/promptfooconfig.yaml", "--output", output, "--replace")
    Path("team/more/notes.txt").write_text("no test")
    assert cli("run", f"{output}/plan.yaml").code == 0
    Path("team/more/a.yaml").rename("team/more/b.yaml")
    refused = cli("run", f"{output}/plan.yaml")
    assert (refused.code, "team/more/b.yaml appeared after the import" in refused.err) == (2, True)


def test_a_plan_that_was_not_imported_has_no_such_key():
    assert (
        "imported"
        not in evalcore.Plan(**json.loads(Path(write_plan(target={"type": "recorded"})).read_text())).content()
    )


def test_replacing_spares_the_configurations_own_files(imported, cli):
    imported({"tests.jsonl": (written := json.dumps(ONE_TEST[0]))}, tests="file://tests.jsonl")
    assert cli("import", "team/promptfooconfig.yaml", "--output", "team", "--replace").code == 2
    assert Path("team/tests.jsonl").read_text() == written


def test_each_run_reads_a_file_of_tools(imported, cli, server):
    address = server.model(lambda call: completion(json.dumps(call.json["tools"])), "bot")["api_base"]
    provider = {"id": "openai:a", "config": {"tools": "file://a.yaml", "apiBaseUrl": address, "apiKeyRequired": False}}
    tools = "- {name: brew, input_schema: {type: object, required: [tea]}}"
    assert imported({"a.yaml": tools}, providers=[provider], tests=ONE_TEST).code == 0
    assert cli("run", PLAN).code == 0
    Path("team/a.yaml").write_text(tools.replace("tea", "rum"))
    assert cli("run", PLAN).code == 1
    Path("team/a.yaml").write_text("")
    assert "a.yaml holds no tool" in cli("run", PLAN).err


def test_a_plan_from_the_web_cannot_name_a_file_of_tools():
    target = {"type": "model", "model": "openai/a", "tools": "file://a.yaml"}
    plan = evalcore.Plan(**json.loads(Path(write_plan(echo_rows(1), target=target)).read_text()))
    with pytest.raises(evalcore.UsageError, match="cannot name a file on the server; paste the tools"):
        evalcore.dry_run(PlanSource(plan, Path.cwd(), restricted=True))
