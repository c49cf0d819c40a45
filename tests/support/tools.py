"""Small helpers for tests."""

import json
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

import evalcore

ROOT = Path(__file__).resolve().parents[2]


def write_plan(rows=({"input": "hello", "expected": "hello"},), file="plan.json", **keys):
    """Writes a plan and its JSONL dataset into the current folder, and gives the plan's file name."""
    plan = {"name": "test", "project": "tests", "metrics": ["exact_match"]}
    if rows is not None:
        plan["dataset"] = f"{Path(file).stem}-rows.jsonl"
        Path(plan["dataset"]).write_text("".join(json.dumps(row) + "\n" for row in rows))
    Path(file).write_text(json.dumps({key: value for key, value in (plan | keys).items() if value is not None}))
    return file


def echo_rows(count):
    """Rows that an echoing agent passes."""
    return [{"input": f"question {n}", "expected": f"question {n}"} for n in range(count)]


def spawn(*arguments, **options):
    """Starts evalcore as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "evalcore", *map(str, arguments)], **pipes | options)


def shared_data(path):
    """A public data file from beside the checkout. The test is skipped where it is absent."""
    file = ROOT.parent / "shared" / "data" / path
    if not file.exists():
        pytest.skip(f"the public data file {path} is not here")
    return file


def wait_until(condition, seconds=60):
    """The condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return value


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def files_holding(text, folder):
    """The files below a folder that hold the text."""
    return [file for file in Path(folder).rglob("*") if file.is_file() and text.encode() in file.read_bytes()]


def run_rows(*arguments, **keys):
    """Writes a plan, runs it, and gives its rows."""
    return list(evalcore.rows(evalcore.run(write_plan(*arguments, **keys)).run_id))
