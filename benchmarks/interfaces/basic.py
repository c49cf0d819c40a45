"""The modes of a run, and the everyday commands around one."""

import random
import time
from functools import partial
from pathlib import Path

import evalcore
from benchmarks.interfaces.bench import command, on_each_engine, ways
from benchmarks.interfaces.workloads import WORDS, text, write_chat_log, write_handbook, write_rows
from evalcore.engine.prepare import prepare
from evalcore.store import runs

QUERY = "SELECT metric, avg(score) FROM scores GROUP BY ALL"
MODELS = ["openai/first", "openai/second"]


def judged_plan(bench, fields=None, **keys):
    def labelled():
        return {"input": text(), "tags": [random.choice(WORDS)], "good": random.random() < 0.8}

    metrics = [{"type": "rubric", "criteria": "It is polite."}, "non_empty"]
    return bench.plan(bench.rows(fields or labelled), judge=bench.model, model=bench.model, metrics=metrics, **keys)


def attack_plan(bench, mode, technique):
    rows = bench.rows(lambda: {"vulnerability": "prompt_leakage", "technique": technique, "input": text()})
    return bench.plan(rows, mode=mode, redteam={"secrets": ["plum-7731"]})


def run_of(plan):
    return evalcore.run(plan, engine="inline").run_id


def single_turn(bench):
    yield bench.running(judged_plan(bench))


def scripted(bench):
    yield bench.running(judged_plan(bench, lambda: {"turns": [text(), text(), text()]}, mode="eval_multi_turn"))


def simulated(bench):
    keys = {"mode": "eval_multi_turn", "conversation": {"strategy": "simulation", "max_turns": 3}}
    yield bench.running(judged_plan(bench, lambda: {"persona": text(), "goal": text()}, **keys))


def red_team(bench):
    yield bench.running(attack_plan(bench, "redteam_single_turn", "direct"))


def multi_turn_red_team(bench):
    yield bench.running(attack_plan(bench, "redteam_multi_turn", "stealth"))


def check(bench):
    plan = judged_plan(bench)
    yield ways(["check", plan], partial(evalcore.check, plan))


def resume(bench):
    plan = judged_plan(bench)
    stopped = [prepare(plan).id for _ in range(4)]
    for run_id in stopped:
        runs.abandon(run_id, "it was interrupted")
    yield {
        "command": partial(command, "resume", stopped[0], "--engine=inline"),
        "python": partial(evalcore.resume, stopped[1], engine="inline"),
        "web": partial(bench.start_run, f"/runs/{stopped[2]}/resume"),
        "prefect": partial(command, "resume", stopped[3], "--engine=prefect"),
    }


def named_baseline(bench):
    base = run_of(plan := judged_plan(bench))
    yield on_each_engine(["run", plan, f"--baseline={base}"], partial(evalcore.run, plan, baseline=base))


def model_change(bench):
    run_of(judged_plan(bench))
    yield on_each_engine(["model-change", bench.project], partial(evalcore.model_change, bench.project))


def leaderboard_of_models(bench):
    evalcore.verify_models(plan := judged_plan(bench), MODELS)
    yield on_each_engine(
        ["leaderboard", plan, *(f"--model={model}" for model in MODELS)],
        partial(evalcore.leaderboard, plan, MODELS),
        partial(bench.start_leaderboard, plan, models=MODELS),
    )


def rescore(bench):
    run = run_of(judged_plan(bench))
    yield on_each_engine(["rescore", run], partial(evalcore.rescore, run))


def generate(bench):
    def through_web():
        form = {"plan": plan, "generate:group": "on", "generate.rows:data": str(bench.size)}
        bench.post("/datasets/generate", data=form, files={"documents": (handbook, Path(handbook).read_bytes())})
        while "Generating " in (page := bench.get("/datasets", project=bench.project).text):
            time.sleep(0.1)
        assert "was generated" in page

    plan, handbook = judged_plan(bench), write_handbook(bench.size)
    yield on_each_engine(
        ["dataset", "generate", plan, handbook, f"--rows={bench.size}"],
        partial(evalcore.generate_dataset, plan, documents=[handbook], rows=bench.size),
        through_web,
    )


def import_jsonl(bench):
    def write(name):
        return write_rows(f"{name}.jsonl", bench.size, lambda: {"question": text(), "ideal": text()})

    yield bench.importing(write)


def import_logs(bench):
    first, second = (write_chat_log(name, bench.size) for name in ("first.jsonl", "second.jsonl"))
    yield ways(
        ["dataset", "traces", first, f"--project={bench.project}", "--name=by command"],
        partial(evalcore.import_traces, [second], "by Python", bench.project),
    )


def compare(bench):
    base, new = run_of(plan := judged_plan(bench)), run_of(plan)
    web = partial(bench.get, "/api/compare", base=base, new=new)
    yield ways(["compare", base, new], partial(evalcore.compare, base, new), web)


def trend(bench):
    plan = judged_plan(bench)
    for _ in range(4):
        run_of(plan)
    yield ways(["trend", bench.project], partial(evalcore.trend, bench.project))


def query(bench):
    run_of(judged_plan(bench))
    evalcore.query(QUERY)  # The first query writes the Parquet of runs that other features have copied.
    yield ways(["query", QUERY], partial(evalcore.query, QUERY))


def agreement(bench):
    run = run_of(judged_plan(bench))
    yield ways(["agreement", run, "--labels=good"], partial(evalcore.agreement, run, column="good"))


def report(bench):
    run = run_of(judged_plan(bench))
    web = partial(bench.get, f"/runs/{run}/report")
    yield ways(["report", run], partial(evalcore.write_report, run, "report.html"), web)


def export(bench):
    run = run_of(judged_plan(bench))
    web = partial(bench.get, f"/runs/{run}/export")
    yield ways(["export", run, "--output=rows.csv"], partial(evalcore.export, run, "rows.csv"), web)


FEATURES = [
    *(single_turn, scripted, simulated, red_team, multi_turn_red_team),
    *(check, resume, named_baseline, model_change, leaderboard_of_models, rescore),
    *(generate, import_jsonl, import_logs, compare, trend, query, agreement, report, export),
]
