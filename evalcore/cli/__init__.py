"""The command line: parse, call, render.

Each module in `commands` adds its commands to `app`. It imports the rest of evalcore inside them, so that `--help`
stays quick.
"""

import gc
import importlib
import os
import pkgutil
import signal
import sys

from evalcore.cli import commands
from evalcore.cli.app import app
from evalcore.garbage import collected_seldom


def main() -> None:
    """The `evalcore` program."""
    # Otherwise pydantic reads every installed package's metadata, and lets a tracing plugin see each plan and row.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    # A shell starts background jobs with SIGINT ignored, and a run that costs money must stay stoppable.
    for interrupt in (signal.SIGINT, signal.SIGTERM):
        signal.signal(interrupt, signal.default_int_handler)
    with collected_seldom():
        code = invoke(sys.argv[1:])
        gc.freeze()
    sys.exit(code)


def invoke(arguments: list[str]) -> int:
    """Runs a command and gives its exit code. An error becomes a message, never a traceback."""
    for module in pkgutil.iter_modules(commands.__path__):
        importlib.import_module(f"{commands.__name__}.{module.name}")
    app.registered_commands.sort(key=lambda command: command.name or getattr(command.callback, "__name__", ""))
    try:
        app(arguments, prog_name="evalcore")
    except SystemExit as end:
        # The parser turns an interrupt into 130; for us it is an incomplete result.
        return 3 if end.code == 130 else int(end.code or 0)
    except Exception as error:
        return _report(error)
    return 0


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
