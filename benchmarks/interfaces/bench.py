"""The ways to call evalcore: the command, Python, Prefect and the web app."""

import json
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx

import evalcore
from benchmarks.interfaces.workloads import write_rows

# A child's own resource usage starts from its parent's peak, so it is read from the kernel's status instead.
WITH_PEAK_MEMORY = """
import atexit, importlib, sys
atexit.register(lambda: print(open("/proc/self/status").read(), file=sys.stderr))
sys.exit(importlib.import_module(sys.argv.pop(1)).main())
"""


def command(*arguments, program="evalcore.cli"):
    ran = subprocess.run([sys.executable, "-c", WITH_PEAK_MEMORY, program, *arguments], capture_output=True, text=True)
    assert ran.returncode in (0, 1), ran.stdout + ran.stderr
    assert "Traceback" not in ran.stderr, ran.stderr
    return {"MiB": int(re.findall(r"VmHWM:\s*(\d+)", ran.stderr)[0]) // 1024}


def ways(arguments, python, web=None):
    return {"command": partial(command, *arguments), "python": python} | ({"web": web} if web else {})


def on_each_engine(arguments, python, web=None):
    inline = ways([*arguments, "--engine=inline"], partial(python, engine="inline"), web)
    return inline | {"prefect": partial(command, *arguments, "--engine=prefect")}


@dataclass
class Bench:
    """What one feature works with at one size. Its project is its own."""

    site: httpx.Client
    url: str
    """The address of the stand-ins."""
    size: int
    project: str

    @property
    def model(self):
        return {"model": "openai/some", "api_base": self.url, "concurrency": 32}

    def agent(self, path="agent", **keys):
        return {"type": "agent", "url": f"{self.url}/{path}", "concurrency": 32} | keys

    def rows(self, fields):
        return write_rows("rows.jsonl", self.size, fields)

    def plan(self, dataset, **keys):
        """The id of a stored plan. It asks the plain agent, unless it is given a target."""
        usual = {"name": self.project, "project": self.project, "status": "ready", "target": self.agent()}
        Path("plan.json").write_text(json.dumps(usual | {"dataset": dataset} | keys))
        return evalcore.sync("plan.json")[0].plan.id

    def running(self, plan):
        web = partial(self.start_run, f"/plans/{plan}/runs")
        return on_each_engine(["run", plan], partial(evalcore.run, plan), web)

    def get(self, path, **query):
        """A page or an answer of the web app, once it has been worked out."""
        while (answer := self.site.get(path, params=query).raise_for_status()).status_code == 202:
            time.sleep(0.1)
        return answer

    def post(self, path, **request):
        answer = self.site.post(path, **request)
        assert not answer.is_error, answer.text
        return answer

    def start_run(self, path):
        run_id = self.post(f"/api{path}", json={}).json()["run_id"]
        while not self.get(f"/api/runs/{run_id}").json()["summary"]:
            time.sleep(0.1)

    def start_leaderboard(self, plan, **body):
        board = self.post(f"/api/plans/{plan}/leaderboards", json=body).json()
        while self.get(f"/api/leaderboards/{board['id']}").json()["running"]:
            time.sleep(0.5)

    def importing(self, write):
        """Each interface gets a file of its own, since rows that are already stored cost less."""
        first, second, third = (write(name) for name in ("first", "second", "third"))
        return ways(
            ["dataset", "import", first, f"--project={self.project}"],
            partial(evalcore.import_dataset, second, self.project),
            partial(
                self.post,
                "/api/datasets",
                params={"project": self.project},
                files={"file": (third, Path(third).read_bytes())},
            ),
        )
