"""How long `evalcore compare` takes on two large runs. Usage: python benchmarks/compare.py [ROWS]"""

import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def evalcore(*arguments):
    return json.loads(subprocess.run([sys.executable, "-m", "evalcore", *arguments], stdout=subprocess.PIPE).stdout)


def recorded_run(name, rows, seed):
    rng = random.Random(seed)
    with open(f"{name}.jsonl", "w") as file:
        for n in range(rows):
            answer = f"The parcel {n} arrives on day {n % 28}."
            wrong = f"The parcel {rng.randrange(10 ** rng.randrange(1, 9))} is {'very ' * rng.randrange(9)}late."
            case = {"id": f"case-{n}", "input": f"Where is parcel {n}?", "expected": answer, "tags": [f"t{n % 10}"]}
            print(json.dumps(case | {"output": answer if rng.random() < 0.9 else wrong}), file=file)
    plan = {"name": "parcels", "project": "benchmark", "dataset": f"{name}.jsonl", "target": {"type": "recorded"}}
    Path(f"{name}.json").write_text(json.dumps(plan | {"metrics": ["exact_match", "contains", "token_f1"]}))
    return evalcore("run", f"{name}.json", "--json")["run_id"]


def cpu_seconds():
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(rows):
    base, new = recorded_run("base", rows, 1), recorded_run("new", rows, 2)
    for _ in range(3):
        started, cpu = time.perf_counter(), cpu_seconds()
        comparison = evalcore("compare", base, new, "--json")
        took = {"seconds": round(time.perf_counter() - started, 2), "cpu_seconds": round(cpu_seconds() - cpu, 2)}
        print(json.dumps({"paired": comparison["paired"], "regressed": len(comparison["regressed"])} | took))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        os.environ["EVALCORE_HOME"] = str(Path(folder, "home"))
        os.environ.pop("EVALCORE_DATABASE_URL", None)
        main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
