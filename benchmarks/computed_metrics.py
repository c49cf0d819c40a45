"""Rows a second and peak memory on recorded rows with five computed metrics, at a tenth of the size and in full.

Usage: python benchmarks/computed_metrics.py [ROWS]
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

METRICS = ["exact_match", "contains", "token_f1", {"type": "regex", "pattern": r"\d+"}, {"type": "length", "max": 200}]


def measure(rows, folder):
    with (folder / "rows.jsonl").open("w") as file:
        for n in range(rows):
            answer = f"Refunds for order {n} are paid within {n % 28} working days."
            reply = answer if n % 10 else f"I am not sure when order {n} will be refunded, sorry."
            print(json.dumps({"input": f"When is order {n} refunded?", "expected": answer, "output": reply}), file=file)
    plan = {"name": "refunds", "project": "benchmark", "dataset": "rows.jsonl", "target": {"type": "recorded"}}
    (folder / "plan.json").write_text(json.dumps(plan | {"metrics": METRICS}))
    command = [sys.executable, "-m", "evalcore", "run", "plan.json", "--json", "--engine", "inline"]
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        summary = json.load(process.stdout)
        used = os.wait4(process.pid, 0)[2]
    seconds, cpu_seconds = time.perf_counter() - started, used.ru_utime + used.ru_stime
    assert summary["passed"] + summary["failed"] == rows
    return {
        "rows": rows,
        "seconds": round(seconds, 2),
        "rows_per_second": round(rows / seconds),
        "rows_per_cpu_second": round(rows / cpu_seconds),
        "peak_mib": round(used.ru_maxrss / 1024),
    }


if __name__ == "__main__":
    for name in ("EVALCORE_HOME", "EVALCORE_DATABASE_URL"):
        os.environ.pop(name, None)
    size = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    for count in (size // 10, size):
        with tempfile.TemporaryDirectory() as scratch:
            print(json.dumps(measure(count, Path(scratch))), flush=True)
