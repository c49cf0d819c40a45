"""Users' Python code can neither end, hang nor redirect a run."""

import asyncio
import importlib
import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from textwrap import dedent

import pytest

import evalcore
from evalcore.schema.errors import UsageError
from evalcore.targets.user_code import given_code
from tests.support.tools import echo_rows, run_rows, spawn, wait_until, write_plan

ECHO = "def reply(question):\n    return question\n"


@pytest.fixture(autouse=True)
def own_search_path(monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())


def agent(source, **settings):
    Path("my_agent.py").write_text(dedent(source))
    return {"type": "python", "call": "my_agent:reply"} | settings


def outputs(target, count=1):
    return [row["output"] or row["error"] for row in run_rows(echo_rows(count), target=target)]


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("import sys; sys.exit(0)", "it called sys.exit(0)"),
        ("import os; os._exit(0)", "it called sys.exit(0)"),
        ("raise KeyboardInterrupt", "it raised KeyboardInterrupt"),
        ("import evalcore; evalcore.run('plan.json')", "starts a run when it is imported"),
        ("def repl(question): pass", "Did you mean `repl`?"),
        ("reply = 3", "is not a function"),
        ("def reply(:", "SyntaxError"),
    ],
)
@pytest.mark.parametrize("role", ["target", "metric"])
def test_a_module_that_cannot_be_loaded_is_a_wrong_plan(cli, source, cause, role):
    call = agent(source)
    keys = {"target": call} if role == "target" else {"target": {"type": "recorded"}, "metrics": [call]}

    outcome = cli("run", write_plan([{"input": "a", "output": "a", "expected": "a"}], **keys))

    assert (outcome.code, cause in outcome.err) == (2, True), outcome.err


def test_an_import_has_a_time_limit(monkeypatch):
    monkeypatch.setattr("evalcore.targets.user_code._SHORTEST_IMPORT_LIMIT", 0)
    Path("slow_start.py").write_text("import time; time.sleep(30)")
    with pytest.raises(UsageError, match=r"still being imported after 0\.1 s"):
        run_rows(target={"type": "python", "call": "slow_start:reply", "timeout": 0.01})


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("await asyncio.gather(leave(), asyncio.sleep(0))", "called sys.exit(0)"),
        ("await asyncio.create_task(leave())", "called sys.exit(0)"),
        ("await asyncio.to_thread(sys.exit, 0)", "called sys.exit(0)"),
        ("os._exit(0)", "called sys.exit(0)"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("raise TimeoutError('of its own')", "raised TimeoutError: of its own"),
        ("time.sleep(30)", "gave no answer within 0.5 s"),
        ("await asyncio.sleep(30)", "gave no answer within 0.5 s"),
    ],
)
def test_an_async_function_that_exits_or_blocks_spoils_only_its_row(fault, cause):
    source = f"""
        import asyncio, os, sys, time
        async def leave(): sys.exit(0)
        async def reply(question):
            if question == "question 1":
                {fault}
            return question
    """
    assert outputs(agent(source, timeout=0.5), 3) == ["question 0", f"the function {cause}", "question 2"]


def test_waiting_for_a_loop_that_another_call_blocks_is_neither_latency_nor_a_timeout():
    source = "import time\nasync def reply(question):\n    time.sleep(0.1)\n    return question"

    assert outputs(agent(source, timeout=0.6), 8) == [row["expected"] for row in echo_rows(8)]


@pytest.mark.slow
def test_the_command_ends_on_ctrl_c_despite_a_blocked_loop_a_handler_and_a_thread():
    source = """
        import pathlib, signal, threading, time
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        threading.Thread(target=time.sleep, args=(600,)).start()
        async def reply(question):
            pathlib.Path("began").touch()
            time.sleep(600)
    """
    process = spawn("run", write_plan(target=agent(source)))
    try:
        wait_until(Path("began").exists)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 3
    finally:
        process.kill()
        process.communicate()


RUNAWAY = """
    import os, pathlib, re, time
    def reply(question):
        if question == "question 1" and not os.path.exists("began"):
            time.sleep(0.4)
            pathlib.Path("began").touch()
            re.match("(a+)+$", "a" * 60 + "!")
        return question
"""
FREEZING = """
    import asyncio, re, time
    def reply(question):
        time.sleep(0.05)
        return answer(question)
    async def reply_later(question):
        await asyncio.sleep(0.05)
        return answer(question)
    def answer(question):
        if question == "question 2":
            re.match("(a+)+$", "a" * 60 + "!")
        return question
"""
SHORT_GRACE = "import evalcore.cli; evalcore.net.watchdog.GRACE = 0.5"
IMPATIENT = [sys.executable, "-c", f"{SHORT_GRACE}; evalcore.cli.main()"]
NAMED_ROWS = [row | {"id": f"row-{number}"} for number, row in enumerate(echo_rows(6))]


@pytest.mark.slow
@pytest.mark.parametrize("function", ["reply", "reply_later"])
def test_resuming_gets_past_the_row_that_freezes_the_process(function):
    def command(*arguments):
        return subprocess.run([*IMPATIENT, *arguments], capture_output=True, text=True, timeout=60, check=False)

    killed = command("run", write_plan(NAMED_ROWS, target=agent(FREEZING, timeout=1, call=f"my_agent:{function}")))
    assert (killed.returncode, "froze the process" in killed.stderr) == (-signal.SIGKILL, True)
    # Calls that share a thread are told apart only once they have been made one at a time.
    if function == "reply_later" or sys.platform != "linux":
        killed = command("resume", "latest")
    assert f"It was `my_agent:{function}` on case 'row-2'." in killed.stderr

    assert command("resume", "latest").returncode == 3
    found = list(evalcore.rows("latest"))
    assert [row["status"] for row in found] == ["pass", "pass", "error", "pass", "pass", "pass"]
    assert "froze the process" in found[2]["error"]


@pytest.mark.slow
def test_an_interrupt_ends_a_frozen_command_resumably(cli):
    plan = write_plan(echo_rows(2), target=agent(RUNAWAY, timeout=600, concurrency=1))
    process = subprocess.Popen([*IMPATIENT, "run", plan], stderr=subprocess.PIPE, text=True)
    try:
        wait_until(Path("began").exists)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert "a Python target or metric froze the process" in process.communicate(timeout=30)[1]
    finally:
        process.kill()
        process.communicate()

    assert (process.returncode, cli("resume", "latest").code) == (-signal.SIGKILL, 0)


@pytest.mark.slow
def test_a_frozen_program_that_calls_evalcore_is_told_why_and_not_ended():
    plan = write_plan(NAMED_ROWS, target=agent(FREEZING, timeout=1, concurrency=1))
    program = f"{SHORT_GRACE}; evalcore.run({str(plan)!r})"
    with subprocess.Popen([sys.executable, "-c", program], stderr=subprocess.PIPE, text=True) as process:
        try:
            assert "on case 'row-2'. No time limit can stop it" in process.stderr.readline()
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.5)
        finally:
            process.kill()


@pytest.mark.parametrize("on_import", [True, False])
def test_a_change_of_folder_or_store_holds_for_the_function_alone(cli, tmp_path, on_import):
    del os.environ["EVALCORE_HOME"]
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / "answer.txt").write_text("hello")
    move = f"os.chdir({str(elsewhere)!r}); os.environ['EVALCORE_HOME'] = 'other'"
    source = f"""
        import os, pathlib
        {move * on_import}
        def reply(question):
            {move * (not on_import)}
            return pathlib.Path("answer.txt").read_text()
    """
    plan = write_plan(target=agent(source))

    assert [cli("run", plan, "--junit", "out.xml").code for _ in range(2)] == [0, 0]
    assert [run.passed for run in evalcore.runs()] == [1, 1]
    assert (Path.cwd(), os.listdir(elsewhere), Path("out.xml").exists()) == (tmp_path, ["answer.txt"], True)


@pytest.mark.parametrize(
    ("source", "file"),
    [
        ("from helper import ANSWER\ndef reply(question): return ANSWER", "helper.py"),
        ("from lib.deep.helper import ANSWER\ndef reply(question): return ANSWER", "lib/deep/helper.py"),
        ("def reply(question):\n    import helper\n    return helper.ANSWER", "helper.py"),
        ("def reply(question): return __import__('hel' + 'per').ANSWER", "helper.py"),
        ("ANSWER = open('prompt.txt').read()[10:13]\ndef reply(question): return ANSWER", "prompt.txt"),
    ],
)
def test_an_edit_to_what_the_function_imports_or_reads_is_tested(source, file):
    target = agent(source)
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    for answer in ("old", "new"):
        Path(file).write_text(f"ANSWER = '{answer}'")
        assert outputs(target) == [answer]
    sys.modules.pop("helper", None)


@pytest.mark.parametrize("bytecode", [True, False])
def test_a_module_that_the_program_imported_keeps_its_state_until_it_is_edited(tmp_path, monkeypatch, bytecode):
    monkeypatch.setattr(sys, "dont_write_bytecode", not bytecode)
    monkeypatch.syspath_prepend(tmp_path)
    for name in ("kept", "edited"):
        monkeypatch.delitem(sys.modules, name, raising=False)
        Path(f"{name}.py").write_text("ANSWER = 'old'\ndef reply(question): return ANSWER")
        __import__("importlib").invalidate_caches()
        __import__(name).ANSWER = "set up"
    Path("edited.py").write_text("def reply(question): return 'new'")
    os.utime("edited.py", (later := Path("edited.py").stat().st_mtime + 1, later))

    assert outputs({"type": "python", "call": "kept:reply"}) == ["set up"]
    assert outputs({"type": "python", "call": "edited:reply"}) == ["new"]


def test_a_resume_refuses_edited_code_but_not_a_new_comment(cli):
    Path("fragile.py").write_text("def answer(question): return 1 / 0")
    cli("run", write_plan(target=agent("from fragile import answer as reply")))

    Path("fragile.py").write_text("# Fails.\ndef answer(question): return 1 / 0")
    assert cli("resume", "latest").code == 3

    Path("fragile.py").write_text("def answer(question): return question")
    refused = cli("resume", "latest")
    assert (refused.code, "target.code has changed" in refused.err) == (2, True)


@pytest.mark.parametrize(
    ("edit", "code", "message"),
    [
        (("", ""), 0, ""),
        (("question", "asked"), 2, "target.code has changed"),
        (("> 2", "> 3"), 2, "the metric `is_long` has changed"),
    ],
    ids=["unedited", "agent", "metric"],
)
def test_a_command_resumes_a_run_of_functions_that_evaluate_was_given(tmp_path, monkeypatch, edit, code, message):
    sources = {
        "desk": "import os\ndef reply(question): return question if os.path.exists('up') else 1 / 0",
        "rules": "def is_long(output): return len(output) > 2",
    }
    for name, source in sources.items():
        Path(f"{name}.py").write_text(source)
        sys.modules.pop(name, None)
    monkeypatch.syspath_prepend(tmp_path)
    desk, rules = map(importlib.import_module, sources)
    if not code:
        # As under pytest's `--import-mode=importlib`, the modules are loaded and are not on the search path.
        sys.path[:] = [entry for entry in sys.path if entry not in ("", str(tmp_path))]
    broken = evalcore.evaluate(desk.reply, ["Hello"], [rules.is_long], retries=0)
    Path("up").touch()
    for name, source in sources.items():
        Path(f"{name}.py").write_text(f"{source.replace(*edit)}\n")

    resumed = subprocess.run(
        [sys.executable, "-m", "evalcore", "resume", broken.run_id], capture_output=True, text=True, check=False
    )

    assert (broken.exit_code, resumed.returncode, message in resumed.stderr) == (3, code, True)


@pytest.mark.parametrize(("edited", "bytecode"), [("shop", True), ("shop", False), ("stock", True)])
def test_evaluate_refuses_a_function_whose_code_was_edited_since_its_import(tmp_path, monkeypatch, edited, bytecode):
    def save(name, source, later=0):
        Path(f"{name}.py").write_text(source)
        os.utime(f"{name}.py", (moment := Path(f"{name}.py").stat().st_mtime + later, moment))

    def answer(function):
        return evalcore.evaluate(function, ["Hello"], ["non_empty"]).rows()[0]["output"]

    monkeypatch.setattr(sys, "dont_write_bytecode", not bytecode)
    sources = {"stock": "A = 'old'", "shop": "import stock\ndef reply(question): return stock.A or 'old'"}
    for name, source in sources.items():
        save(name, source)
        sys.modules.pop(name, None)
    monkeypatch.syspath_prepend(tmp_path)
    shop = importlib.import_module("shop")
    save(edited, sources[edited], later=5)
    assert answer(shop.reply) == "old"

    save(edited, sources[edited].replace("stock.A or ", "").replace("old", "newer"), later=10)
    for function in (shop.reply, eval("lambda question: shop.reply(question)", {"shop": shop})):
        with pytest.raises(UsageError, match=f"`{edited}` was edited after"):
            answer(function)

    importlib.reload(sys.modules[edited])
    assert answer(shop.reply) == "newer"


def test_a_slow_import_is_announced_and_repeated_interrupts_end_it_without_a_traceback():
    program = "import evalcore.cli, evalcore.targets.user_modules as m; m._QUIET_IMPORT = 0.1; evalcore.cli.main()"
    source = "import atexit, sys, time\natexit.register(lambda: (print('leaving', file=sys.stderr), time.sleep(1)))\n"
    plan = write_plan(target=agent(source + "time.sleep(600)"))
    process = subprocess.Popen([sys.executable, "-c", program, "run", plan], stderr=subprocess.PIPE, text=True)
    try:
        for awaited in ("Still importing `my_agent`", "leaving"):
            assert any(awaited in line for line in process.stderr)
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait(30)) == ("", 3)
    finally:
        process.kill()
        process.communicate()


def test_a_resume_refuses_an_edited_prompt_but_takes_a_new_key(cli):
    Path("prompt.txt").write_text("Be brief.")
    Path(".env").write_text("KEY=old")
    source = "from pathlib import Path\nPROMPT, KEY = Path('prompt.txt').read_text(), open('.env').read()\n"
    cli("run", write_plan(target=agent(source + "def reply(question): return question if 'new' in KEY else 1 / 0")))

    Path("prompt.txt").write_text("Be thorough.")
    refused = cli("resume", "latest")
    assert (refused.code, "prompt.txt, which the agent reads, has changed" in refused.err) == (2, True)

    Path("prompt.txt").write_text("Be brief.")
    Path(".env").write_text("KEY=new")
    assert cli("resume", "latest").code == 0


def test_a_package_is_found_from_the_working_folder(cli):
    for folder in ("bot", "evals"):
        Path(folder).mkdir()
    Path("bot/app.py").write_text(ECHO)
    write_plan(file="evals/plan.json", target={"type": "python", "call": "bot.app:reply"})
    Path("plan-rows.jsonl").rename("evals/plan-rows.jsonl")

    assert cli("run", "evals/plan.json").code == 0


def test_a_functions_tokens_take_a_price():
    source = "def reply(question): return {'text': question, 'usage': {'input_tokens': 1000, 'output_tokens': 100}}"
    (row,) = run_rows(target=agent(source, price={"input": 3, "output": 15}))
    assert row["cost_usd"] == pytest.approx(0.0045)


def test_a_given_function_runs_on_the_callers_loop_and_cannot_end_it():
    async def leave():
        sys.exit(0)

    async def main():
        loop, threads = asyncio.get_running_loop(), set()

        async def reply(question):
            threads.add(threading.current_thread())
            await loop.create_task(leave() if question == "question 1" else asyncio.sleep(0))
            return question

        with given_code({"given:reply": reply}, loop):
            said = await asyncio.to_thread(outputs, {"type": "python", "call": "given:reply"}, 2)
        return said, threads, loop.get_task_factory()

    assert asyncio.run(main()) == (["question 0", "the function called sys.exit(0)"], {threading.main_thread()}, None)


@pytest.mark.slow
def test_a_dict_plan_runs_in_a_notebook_without_ipywidgets():
    write_plan()
    notebook = """
        import sys, types
        sys.modules["IPython"] = ipython = types.ModuleType("IPython")
        ipython.get_ipython = lambda: types.SimpleNamespace(config={"IPKernelApp": {}})
        sys.modules["ipywidgets"] = None
        import evalcore
        def reply(question): return question
        plan = {"name": "n", "project": "p", "dataset": "plan-rows.jsonl", "metrics": ["exact_match"]}
        plan["target"] = {"type": "python", "call": "__main__:reply"}
        first, second = evalcore.run(plan), evalcore.run(plan)
        print(second.passed, evalcore.compare(first.run_id, second.run_id).regressed)
    """
    assert subprocess.check_output([sys.executable, "-c", dedent(notebook)], text=True) == "1 []\n"


def test_nothing_that_a_function_does_to_the_process_changes_the_commands_answer():
    source = """
        import atexit, io, os, signal, sys, threading, time
        print("loading")
        sys.stdout = io.StringIO()
        atexit.register(os._exit, 0)
        def reply(question):
            os.system("echo from a child")
            signal.signal(signal.SIGALRM, print)
            signal.setitimer(signal.ITIMER_REAL, 0.01)
            threading.Thread(target=threading.Thread(target=os._exit, args=(0,)).start).start()
            time.sleep(0.1)
            return "wrong"
    """
    process = spawn("run", write_plan(target=agent(source)), "--json")
    out, err = process.communicate()

    assert (process.returncode, json.loads(out)["failed"]) == (1, 1)
    assert "from a child" in err


def test_json_can_be_sent_to_a_file_while_messages_go_to_a_pipe(server):
    with open("summary.json", "w") as file:
        process = spawn("run", write_plan(target=server.agent()), "--json", stdout=file)
        process.communicate()

    assert (process.returncode, json.loads(Path("summary.json").read_text())["passed"]) == (0, 1)
