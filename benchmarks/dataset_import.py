"""Times `evalcore dataset import`, and measures its memory, for each format.

Usage: python benchmarks/dataset_import.py [ROWS] [FORMAT...]
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FORMATS = ("csv", "jsonl", "json", "yaml", "xlsx")
HEADER = ("question", "expected", "topic")


def write(path: Path, count: int) -> None:
    rows = (
        (f"When will order {n} arrive, and can I still change its address?", f"Day {n}", "parcels")
        for n in range(count)
    )
    if path.suffix == ".xlsx":
        import openpyxl

        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()
        sheet.append(HEADER)
        for row in rows:
            sheet.append(row)
        book.save(path)
        return
    objects = (json.dumps(dict(zip(HEADER, row, strict=True))) for row in rows)
    with path.open("w", newline="") as file:
        if path.suffix == ".csv":
            csv.writer(file).writerows([HEADER, *rows])
        elif path.suffix == ".json":
            file.write(f"[{','.join(objects)}]")
        else:
            file.writelines(f"{'- ' * (path.suffix == '.yaml')}{text}\n" for text in objects)


def measure(path: Path) -> dict[str, float]:
    command = [sys.executable, "-m", "evalcore", "dataset", "import", str(path), "--project", "benchmark", "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"EVALCORE_HOME": f"{path}.home"}) as child:
        rows = json.load(child.stdout)["rows"]
        usage = os.wait4(child.pid, 0)[2]
    return {
        "rows": rows,
        "seconds": round(time.perf_counter() - started, 2),
        "cpu_seconds": round(usage.ru_utime + usage.ru_stime, 2),
        "peak_mib": round(usage.ru_maxrss / 1024),
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for kind in sys.argv[2:] or FORMATS:
            write(file := Path(folder, f"rows.{kind}"), int(sys.argv[1]) if sys.argv[1:] else 100_000)
            print(json.dumps({"benchmark": "dataset_import", "format": kind} | measure(file)), flush=True)
