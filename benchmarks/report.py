"""How long a large report takes to write, open and search. Usage: python -m benchmarks.report [ROWS]"""

import contextlib
import json
import os
import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from benchmarks.compare import evalcore
from evalcore.api.reports import write_report

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
POLICY = "Parcels leave the depot within two working days, and the carrier then needs three to five more. "


def recorded_run(rows):
    with open("rows.jsonl", "w") as file:
        for n in range(rows):
            answer = f"Parcel {n} arrives on day {n % 28}. {POLICY}"
            case = {
                "input": f"Where is parcel {n}?",
                "expected": answer,
                "retrieved": [POLICY * 2],
                "tags": [f"t{n % 10}"],
            }
            print(json.dumps(case | {"output": answer if n % 10 else f"Parcel {n} is lost. {POLICY}"}), file=file)
    plan = {"name": "parcels", "project": "benchmark", "dataset": "rows.jsonl", "target": {"type": "recorded"}}
    Path("plan.json").write_text(json.dumps(plan | {"metrics": ["exact_match", "contains", "token_f1"]}))
    return evalcore("run", "plan.json", "--json")["run_id"]


def seconds(action):
    started = time.perf_counter()
    action()
    return round(time.perf_counter() - started, 2)


def visit(browser, file, rows):
    page = browser.new_page()
    opened = seconds(lambda: (page.goto(file.as_uri()), page.wait_for_selector("#list > .row")))
    searched = seconds(lambda: page.fill("#search", f"parcel {rows - 1}?"))
    assert page.inner_text("#count") == "1 to 1 of 1"
    page.close()
    return {"open_seconds": opened, "first_search_seconds": searched}


def main(rows):
    run, file, cpu = recorded_run(rows), Path("report.html").absolute(), time.process_time()
    written = {
        "write_seconds": seconds(lambda: write_report(run, file)),
        "cpu_seconds": round(time.process_time() - cpu, 2),
    }
    print(json.dumps({"rows": rows, "megabytes": round(file.stat().st_size / 1e6, 1)} | written))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        for _ in range(3):
            print(json.dumps(visit(browser, file, rows)))


if __name__ == "__main__":
    os.environ.pop("EVALCORE_DATABASE_URL", None)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["EVALCORE_HOME"] = folder
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 20_000)
