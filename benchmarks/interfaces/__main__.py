"""Each feature through each interface: python -m benchmarks.interfaces [ROWS...] [--store STORE] [--only NAME...]

It prints a line for each store, size and feature, with the seconds that each interface took, the command's peak MiB,
and under `cpu` the seconds of CPU. Those count all of `evalcore up`, and leave out the stand-ins and Postgres.
"""

import argparse
import contextlib
import json
import multiprocessing
import os
import random
import socket
import tempfile
import time
from pathlib import Path

import httpx
import psutil

import evalcore
from benchmarks.interfaces import agents, basic, gating, history, importing, scoring
from benchmarks.interfaces.bench import Bench, command
from benchmarks.interfaces.stand_ins import serve
from evalcore.web.tokens import create_token
from tests.ops.services import Up
from tests.support.postgres import Cluster

GROUPS = {"basic": [basic], "extended": [gating, agents, scoring, importing, history]}
FEATURES = {
    feature.__name__: (group, feature) for group in GROUPS for module in GROUPS[group] for feature in module.FEATURES
}


def cpu_seconds(up):
    """Of this process and the server's, each with its children that have ended."""
    server, total = psutil.Process(up.process.pid), sum(os.times()[:4])
    for process in [server, *server.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def timed(interfaces, up):
    line, cpu = {}, {}
    for interface, call in interfaces.items():
        computed, started = cpu_seconds(up), time.perf_counter()
        outcome = call()
        line[interface] = round(time.perf_counter() - started, 2)
        cpu[interface] = round(cpu_seconds(up) - computed, 2)
        line |= outcome if interface == "command" else {}
    return line | {"cpu": cpu}


def measure(store, url, sizes, features, variables):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder), contextlib.ExitStack() as stack:
        up = Up(Path(folder), **variables).start()
        stack.callback(up.stop)
        os.environ.update(variables, EVALCORE_HOME=str(up.home))
        command("allow", "network", "127.0.0.1")  # The web app attaches what it generates to the plan.
        token = {"Authorization": f"Bearer {create_token('benchmark', role='editor').secret}"}
        site = stack.enter_context(httpx.Client(base_url=up.url, headers=token, timeout=600))
        for size in sizes:
            for name, feature in features.items():
                bench = Bench(site, url, size, project=f"{name} {size}")
                # A feature gets the same inputs when it is run alone.
                random.seed(bench.project)
                for interfaces in feature(bench):
                    line = {"store": store, "rows": size, "feature": name} | timed(interfaces, up)
                    print(json.dumps(line), flush=True)
                # A run that breaks down is fast, and its time means nothing.
                for run in evalcore.runs(bench.project):
                    assert (run.status, run.errors) == ("completed", 0), str(run)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.interfaces", description=__doc__.partition("\n\n")[2])
    parser.add_argument("rows", nargs="*", type=int, default=[30, 300, 3000], help="30, 300 and 3000 by default")
    parser.add_argument("--store", choices=["sqlite", "postgres"], help="both by default")
    names = [*GROUPS, *FEATURES]
    parser.add_argument("--only", nargs="+", choices=names, default=GROUPS, metavar="NAME", help=", ".join(names))
    chosen = parser.parse_args()
    features = {name: feature for name, (group, feature) in FEATURES.items() if {name, group} & {*chosen.only}}
    with socket.create_server(("127.0.0.1", 0), backlog=1024) as listener, contextlib.ExitStack() as cleanup:
        multiprocessing.Process(target=serve, args=(listener,), daemon=True).start()
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        if chosen.store != "postgres":
            measure("sqlite", url, chosen.rows, features, {})
        if chosen.store != "sqlite":
            cleanup.callback((cluster := Cluster()).remove)
            measure("postgres", url, chosen.rows, features, {"EVALCORE_DATABASE_URL": cluster.new_database()})


if __name__ == "__main__":
    main()
