"""Other tools' files."""

import random
from functools import partial
from pathlib import Path

import pyarrow
import pyarrow.parquet
import yaml

import evalcore
from benchmarks.interfaces.bench import ways
from benchmarks.interfaces.workloads import WORDS, question, text, unique_text, write_rows


def write_promptfoo_suite(bench):
    def test():
        word = random.choice(WORDS)
        checks = [{"type": "icontains", "value": word}, {"type": "not-regex", "value": rf"\b{random.random()}\b"}]
        return {"vars": {"topic": word, "question": unique_text()}, "assert": checks}

    request = {"method": "POST", "body": {"messages": [{"role": "user", "content": "{{prompt}}"}]}}
    suite = {
        "prompts": ["On {{topic}}: {{question}}"],
        "providers": [{"id": f"{bench.url}/echo", "config": request | {"transformResponse": "json.response"}}],
        "defaultTest": {"assert": [{"type": "starts-with", "value": "On"}]},
        "evaluateOptions": {"maxConcurrency": 32},
        "tests": [test() for _ in range(bench.size)],
    }
    Path("promptfooconfig.yaml").write_text(yaml.dump(suite, Dumper=yaml.CSafeDumper, allow_unicode=True))
    return "promptfooconfig.yaml"


def import_promptfoo(bench):
    suite = write_promptfoo_suite(bench)
    yield ways(
        ["import", suite, "--output=by command", "--replace"],
        partial(evalcore.import_promptfoo, suite, "by Python", replace=True),
    )


def run_promptfoo(bench):
    (imported,) = evalcore.import_promptfoo(write_promptfoo_suite(bench), bench.project, project=bench.project).plans
    yield bench.running(evalcore.sync(imported.path)[0].plan.id)


def import_parquet(bench):
    def write(name):
        rows = [question() | {"context": [text(), text()]} for _ in range(bench.size)]
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), f"{name}.parquet")
        return f"{name}.parquet"

    yield bench.importing(write)


def import_chats(bench):
    def chat():
        roles = ["system", *["user", "assistant"] * random.randint(1, 4)]
        return {"messages": [{"role": role, "content": text()} for role in roles]}

    yield bench.importing(lambda name: write_rows(f"{name}.jsonl", bench.size, chat))


FEATURES = [import_promptfoo, run_promptfoo, import_parquet, import_chats]
