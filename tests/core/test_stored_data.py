"""What is stored stays whole, small and tidy, whatever an agent sends and however the process ends."""

import io
import os
import shutil
import subprocess
import sys

import pyarrow.parquet
from aiohttp import web
from hypothesis import given, strategies as st

import evalcore
from evalcore.store.arrow import write_parquet
from tests.support.tools import echo_rows, run_rows, spawn, write_plan

RECORDED = {"rows": [{"input": "a", "output": "a", "expected": "a"}], "target": {"type": "recorded"}}


def test_a_copy_of_the_database_file_alone_holds_the_runs(home, tmp_path):
    spawn("run", write_plan(**RECORDED)).communicate()
    (tmp_path / "copy").mkdir()
    shutil.copy(home / "evalcore.db", tmp_path / "copy")

    os.environ["EVALCORE_HOME"] = str(tmp_path / "copy")

    assert [row["status"] for row in evalcore.rows("latest")] == ["pass"]


def test_only_an_excerpt_of_an_endless_stream_is_kept(server, monkeypatch):
    monkeypatch.setattr("evalcore.net.curl.LARGEST_REPLY", 2**20)

    async def endless(call):
        await (stream := web.StreamResponse(headers={"Content-Type": "text/event-stream"})).prepare(call.request)
        while True:
            await stream.write(b'data: {"answer": "%s"}\n\n' % (b"and so on " * 1000))

    (row,) = run_rows(target=server.agent(endless, stream="sse"))

    assert (row["status"], row["output"][:9], len(row["output"]) < 5000) == ("error", "and so on", True)


def test_a_nul_in_a_refusal_is_a_rows_error(server, any_store):
    summary = evalcore.run(write_plan(target=server.agent(lambda call: web.Response(status=401, text="no\0way"))))

    (row,) = evalcore.rows(summary.run_id)
    assert (summary.exit_code, row["status"], "HTTP 401" in row["error"]) == (3, "error", True)
    assert "HTTP 401" in evalcore.show("latest").stop_reason


def test_what_a_killed_process_had_written_of_the_parquet_file_is_tidied(home):
    run = evalcore.run(write_plan(**RECORDED)).run_id
    (file,) = (home / "results" / run).iterdir()
    file.unlink()
    killed = (
        "import os, pathlib, sys; from evalcore.store.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])) as draft: draft.write_text('half'); os.kill(os.getpid(), 9)"
    )
    subprocess.run([sys.executable, "-c", killed, file], check=False)
    assert len(os.listdir(file.parent)) == 1

    evalcore.resume(run)

    assert [left.suffix for left in file.parent.iterdir()] == [".parquet"]


def test_a_row_of_several_megabytes_is_whole_in_every_format(cli, server):
    reply = "é and so on " * 250_000

    summary = evalcore.run(write_plan(echo_rows(2), target=server.agent(lambda call: {"answer": reply})))
    exported = cli("export", summary.run_id, "--output", "rows.parquet")

    assert (summary.failed, exported.code) == (2, 0)
    assert pyarrow.parquet.read_table("rows.parquet")["output"].to_pylist() == [reply, reply]
    assert evalcore.query("SELECT length(output) FROM results").rows == [[len(reply)]] * 2


TEXT = st.text(max_size=4)
SCORE = st.fixed_dictionaries({"status": TEXT, "score": st.none() | st.floats(0, 1), "reason": TEXT})
VALUES = {
    "text": TEXT,
    "texts": st.lists(TEXT, max_size=3),
    "integer": st.integers(-(2**31), 2**31 - 1),
    "number": st.floats(allow_nan=False),
    "boolean": st.booleans(),
    "time": st.datetimes(),
    "scores": st.dictionaries(TEXT, SCORE, max_size=3),
}


@given(st.lists(st.fixed_dictionaries({kind: st.none() | value for kind, value in VALUES.items()}), max_size=12))
def test_parquet_gives_back_what_was_written(records):
    written = (record | {"time": record["time"] and record["time"].isoformat()} for record in records)

    write_parquet(written, {kind: kind for kind in VALUES}, file := io.BytesIO())

    assert pyarrow.parquet.read_table(file).to_pylist(maps_as_pydicts="strict") == records
