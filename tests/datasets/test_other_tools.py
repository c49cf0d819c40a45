import csv
import json
from pathlib import Path

import pytest

import evalcore
from tests.support.server import completion
from tests.support.tools import shared_data, write_plan

RECORDED = {"type": "recorded"}


@pytest.mark.parametrize(
    ("name", "rows", "first"),
    [
        (
            "deepeval_goldens.csv",
            15,
            {
                "output": "Mount Everest",
                "context": ["Geography", "Mountains"],
                "retrieved": ["Mountain heights list", "Moutain list"],
                "tool_calls": [{"tool": "mountain_lookup", "arguments": {"query": "tallest mountain"}}],
            },
        ),
        (
            "deepeval_convo_goldens.csv",
            15,
            {
                "goal": "User asks for weather forecast for Paris",
                "turns": ["What's the weather like in Paris this weekend?"],
                "criteria": "User receives accurate weather forecast",
            },
        ),
        ("ragas_hf_doc_qa_eval.csv", 66, {"expected": "x86_64-unknown-linux-musl"}),
        ("ragas_support_triage.csv", 20, {"id": "1", "expected": "Billing;RefundCancel", "priority": "P1"}),
        ("inspect_biology_qa.jsonl", 20, {"id": "q1", "expected": "Leprosy"}),
        (
            "openai_evals_pattern_identification.jsonl",
            50,
            {
                "expected": "bar",
                "conversation_history": [{"role": "system", "content": "You are a helpful assistant."}],
            },
        ),
        (
            "calibrate_llm_config.json",
            4,
            {"tool_calls": [{"tool": "check_order", "arguments": {"order_id": "ORD-12345"}}]},
        ),
        ("calibrate_simulation.json", 4, {"name": "friendly customer: simple order inquiry", "language": "english"}),
        (
            "promptfoo_metadata_tests.csv",
            3,
            {"input": "machine learning", "tags": ["ai", "data science", "algorithms"]},
        ),
        ("promptfoo_self_grading_tests.csv", 10, {"name": "Bob"}),
    ],
)
def test_public_files_are_read_and_read_back(shown, name, rows, first):
    own = {
        "ragas_support_triage.csv": ["--column", "input=text", "--column", "expected=labels"],
        "promptfoo_metadata_tests.csv": ["--column", "input=topic"],
    }
    cases = shown(shared_data(f"user_files/{name}"), None, *own.get(name, ()))
    assert len(cases) == rows
    assert {key: cases[0][key] for key in first} == first
    assert all(case.keys() & {"input", "conversation_history", "goal"} for case in cases)
    assert shown("again.json", json.dumps(cases)) == cases


def test_promptfoos_javascript_is_refused_by_row(refused):
    lines = refused(shared_data("user_files/promptfoo_simple_tests.csv")).splitlines()
    assert [("row 1" in line, "row 2" in line, "JavaScript" in line) for line in lines] == [(1, 0, 1), (0, 1, 1)]


def write_csv(rows):
    with Path("tests.csv").open("w", newline="") as file:
        csv.writer(file).writerows(rows)
    return "tests.csv"


def test_promptfoos_assertions_keep_their_meaning():
    verdicts = {
        ("Paris, France", ""): "pass",
        ("Note: Paris", ""): "fail",
        ("equals: Paris", ""): "fail",
        ("not-equals: Paris", "Paris, France"): "pass",
        ("contains: paris", ""): "fail",
        ("icontains: paris", "starts-with:Par"): "pass",
        ("contains: Paris", "not-contains: France"): "fail",
        ("contains-all: Paris, Rome", ""): "fail",
        ('contains-any: Rome, "Paris, F"', ""): "pass",
        ("not-icontains-any: rome,oslo", "regex:^P.*e$"): "pass",
        ("contains: {{city}}", ""): "pass",
        ("is-json", ""): "fail",
        ("not-is-json", ""): "pass",
    }
    rows = [("city", "__providerOutput", "__expected1", "__expected2")]
    file = write_csv(rows + [("Paris", "Paris, France", *cells) for cells in verdicts])
    evalcore.run(write_plan(None, dataset=file, target=RECORDED, metrics=None))
    assert [row["status"] for row in evalcore.rows("latest")] == list(verdicts.values())


@pytest.mark.parametrize(
    "cell",
    ["python: 1", "javascript: 1", "file://check.py", "similar(0.8): a", "is-sql", "contains: {{ nope }}", "regex:("],
)
def test_an_assertion_that_cannot_be_run_is_never_skipped(refused, cell):
    assert "row 2 (line 3)" in refused(write_csv([("input", "__expected"), ("a", "b"), ("a", cell)]))


def test_promptfoos_yaml_brings_its_default_assertions_and_a_rubric_needs_the_judge(cli, server):
    Path("tests.yaml").write_text(
        "defaultTest:\n  assert: [{type: llm-rubric, value: 'It is about {{question}}', threshold: 0.9}]\n"
        "tests:\n- vars: {question: tea}\n  assert: [{type: contains, value: tea}, {type: latency, threshold: 60000}]\n"
    )
    keys = {"dataset": "tests.yaml", "target": server.agent(), "metrics": None}

    outcome = cli("run", write_plan(None, **keys))
    assert (outcome.code, server.calls_to("agent")) == (2, [])
    assert "row 1: its `llm-rubric` check needs a judge" in outcome.err

    plan = write_plan(None, judge=server.model(lambda _: completion({"reason": "off topic", "score": 0.8})), **keys)
    assert cli("run", plan, "--dry-run", "--json").json["calls"]["judge"] == 1
    summary = evalcore.run(plan)
    assert (summary.failed, bool(summary.judge_fingerprint)) == (1, True)
    assert "It is about tea" in server.calls_to("judge")[0].prompt
    assert next(evalcore.rows("latest"))["scores"]["checks"]["reason"] == "llm-rubric: off topic"


def test_a_check_that_errs_is_an_error_even_when_negated(server):
    rows = [{"input": "a", "checks": [{"type": "rubric", "criteria": "rude", "not": True}, "non_empty"]}]
    judge = server.model(lambda _: completion("no idea"))
    assert evalcore.run(write_plan(rows, target=server.agent(), judge=judge, metrics=None)).errors == 1


@pytest.mark.parametrize(
    "check",
    [
        {"type": "python", "call": "os:getcwd"},
        {"type": "semantic_similarity", "local": "."},
        {"type": "semantic_similarity", "model": {"model": "openai/x", "api_key": "${HOME}"}},
        {"preset": "mine"},
        {"type": "checks"},
    ],
)
def test_a_dataset_cannot_name_code_files_or_endpoints(refused, check):
    assert "checks[0]" in refused("a.jsonl", json.dumps({"input": "a", "checks": [check]}))
    assert "turns[0].checks[0]" in refused("a.jsonl", json.dumps({"turns": [{"content": "a", "checks": [check]}]}))


def test_a_variable_in_a_check_stays_text():
    rows = [{"output": "${HOME}", "checks": [{"type": "contains", "all": "${HOME}"}]}]
    assert evalcore.run(write_plan(rows, target=RECORDED, metrics=None)).passed == 1


def test_ragas_lists_as_pandas_writes_them_and_inspects_choices(shown):
    rows = [("user_input", "retrieved_contexts", "response", "reference"), ("q", "['a, b'\n \"it's\"]", "r", "e")]
    (case,) = shown(write_csv(rows))
    assert (case["retrieved"], case["output"], case["expected"]) == (["a, b", "it's"], "r", "e")
    (case,) = shown("a.jsonl", json.dumps({"input": "Which?", "choices": ["x", "y"], "target": "B"}))
    assert "A) x\nB) y" in case["input"]


@pytest.mark.parametrize("file", ["run.csv", "run.jsonl"])
def test_an_exported_run_loads_again(shown, server, file):
    calls = [{"tool": "find", "arguments": {"n": 1}}]
    rows = [
        {"name": "sum", "input": "=1+1", "expected": ["=1+1", "2"], "tags": ["maths"], "tool_calls": calls},
        {"input": "b", "expected": "c", "topic": "letters"},
    ]
    target = server.agent(lambda call: {"answer": call.json["q"], "calls": [{"tool": "other"}]})
    target["response"]["tool_calls"] = "$.calls"
    evalcore.run(write_plan(rows, target=target, repeats=2))
    evalcore.export("latest", file)

    first, again, second, _ = shown(file)

    assert {key: first[key] for key in rows[0]} == rows[0]
    assert (first["output"], first["tools_called"]) == ("=1+1", [{"tool": "other", "arguments": {}}])
    assert (again["id"], again["case_id"]) == ("sum#1", "sum")
    assert (second["topic"], second["exact_match.status"], "tool_calls" in second) == ("letters", "fail", False)
    assert evalcore.run(write_plan(None, dataset=file, target=RECORDED)).metrics["exact_match"].passed == 2
