"""The command line: parse, call `evalcore.api`, render."""

import contextlib
import gc
import importlib
import io
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterable

from evalcore.cli.app import app
from evalcore.cli.contents import MODULES
from evalcore.net import watchdog

_START_UP_SECONDS = 2
_LONGEST_EXIT = 3


def main() -> None:
    """The `evalcore` program."""
    # Otherwise pydantic reads every installed package's metadata, and lets a tracing plugin see each plan and row.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # Arrow's own allocator holds on to some tens of megabytes.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    # A shell starts background jobs with SIGINT ignored, and a run that costs money must stay stoppable.
    _on_interrupt(signal.default_int_handler)
    _collect_garbage_rarely()
    if "--json" in sys.argv:
        from evalcore.report.console import reserve_stdout

        reserve_stdout()
    # The agent's code runs in this process, also in its exit handlers, and must not turn a failure into a success.
    code, process, exit_now = 3, os.getpid(), os._exit
    os._exit = lambda status: exit_now(status or (code if os.getpid() == process else 0))
    # A server has other work in hand, and one plan's code must not end it.
    watchdog.may_end_the_process = sys.argv[1:2] != ["up"]
    # An interrupt can come twice, as when a program passes on one that its whole group got.
    with contextlib.suppress(KeyboardInterrupt):
        code = invoke(sys.argv[1:])
        _on_interrupt(signal.SIG_IGN)
    _on_interrupt(signal.SIG_IGN)
    gc.freeze()
    with contextlib.suppress(OSError, ValueError):
        sys.stdout.flush()
    # A thread that the agent left running, or Prefect's senders when its server has gone, would hold the exit up.
    _after(_LONGEST_EXIT, lambda: os._exit(code))
    sys.exit(code)


def _collect_garbage_rarely() -> None:
    """Imports and runs make many objects and few cycles. This process is ours, so it may look for them less often."""

    def resume() -> None:
        gc.freeze()
        gc.enable()

    gc.set_threshold(50_000)
    gc.disable()
    _after(_START_UP_SECONDS, resume)


def _after(seconds: float, action: Callable[[], object]) -> None:
    timer = threading.Timer(seconds, action)
    timer.daemon = True
    timer.start()


def _on_interrupt(handler: Callable[..., object] | signal.Handlers) -> None:
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, handler)


def invoke(arguments: list[str]) -> int:
    """Runs a command and gives its exit code. An error becomes a message, never a traceback."""
    # A console or a CI log on Windows may lack a reply's letters, which must not change the result.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = [word for word in arguments if not word.startswith("-")]
    # With a misspelt command, all are loaded so that the nearest can be suggested.
    load_commands(words[:1] if set(words[:1]) <= MODULES.keys() else MODULES)
    try:
        app(arguments, prog_name="evalcore")
    except SystemExit as end:
        # The parser turns an interrupt into 130; for us it is an incomplete result.
        return 3 if end.code == 130 else int(end.code or 0)
    except Exception as error:
        return _report(error)
    return 0


def load_commands(names: Iterable[str] = MODULES) -> None:
    """Adds commands to `app`, by importing their modules."""
    for name in names:
        importlib.import_module(f"{__name__}.commands.{MODULES[name]}")


def _report(error: Exception) -> int:
    from evalcore.net.secrets import scrub
    from evalcore.schema.errors import EvalcoreError
    from evalcore.schema.text import printable

    if os.environ.get("EVALCORE_DEBUG"):
        raise error
    known = isinstance(error, EvalcoreError)
    message = str(error) if known else f"{type(error).__name__}: {error} (EVALCORE_DEBUG=1 shows the traceback)"
    print(f"error: {printable(scrub(message))}", file=sys.stderr)
    return error.exit_code if isinstance(error, EvalcoreError) else 3
