"""Ends a command whose process a user's code has frozen.

A call that keeps Python's interpreter lock, such as a runaway regular expression, stops every thread, and with them
every time limit and Ctrl-C. Only another process can notice that. This file is also that process's program.
"""

import atexit
import contextlib
import functools
import os
import re
import select
import signal
import sys
import threading
import time
from collections.abc import Iterator

GRACE = 10.0
"""Seconds that the process may stay frozen beyond the longest time limit of users' code."""
_PATIENCE_AFTER_INTERRUPT = 3
_BEAT = 0.25
_INTERRUPTS = (signal.SIGINT, signal.SIGTERM)

may_end_the_process = False
"""Only the `evalcore` program sets this. A program that calls evalcore from Python is never ended."""
_limits: list[float] = []


def allow(seconds: float) -> None:
    """Watches the process from now on. A user's function may freeze it for this long."""
    if may_end_the_process and os.name == "posix" and seconds not in _limits:
        _limits.append(seconds)
        _say(_watcher(), _longest_silence())


@contextlib.contextmanager
def allowing(seconds: float) -> Iterator[None]:
    """`allow`, for a block that may take longer than any call."""
    is_new = seconds not in _limits
    allow(seconds)
    try:
        yield
    finally:
        if is_new and seconds in _limits:
            _limits.remove(seconds)
            _say(_watcher(), _longest_silence())


def _longest_silence() -> float:
    return max(_limits, default=0) + GRACE


@functools.cache
def _watcher() -> int:
    """Starts the watching process, and gives the pipe to it."""
    # This process keeps both ends open, so that writing never fails once the watcher has gone.
    its_end, pipe = os.pipe()
    os.set_blocking(pipe, False)
    command = [sys.executable, "-I", "-S", __file__, str(os.getpid())]
    files = [(os.POSIX_SPAWN_DUP2, its_end, 0)]
    os.posix_spawn(sys.executable, command, os.environ, file_actions=files, setsigmask=_INTERRUPTS)
    if threading.current_thread() is threading.main_thread():
        # Python writes a signal's number there without the lock.
        signal.set_wakeup_fd(pipe, warn_on_full_buffer=False)
        os.register_at_fork(after_in_child=lambda: signal.set_wakeup_fd(-1))

    def beat() -> None:
        while True:
            time.sleep(_BEAT)
            _say(pipe, _longest_silence())

    threading.Thread(target=beat, name="evalcore-watchdog", daemon=True).start()
    # No thread runs while the interpreter shuts down, which may take a while.
    atexit.register(_say, pipe, 0)
    return pipe


def _say(pipe: int, longest_silence: float) -> None:
    """Shows that the process is alive. A silence of 0 ends the watching."""
    with contextlib.suppress(OSError):
        os.write(pipe, b"<%f>" % longest_silence)


def _watch(process: int) -> None:
    # Silence is counted in beats and not by the clock, which goes on while a job is suspended or a laptop sleeps.
    silence, longest, interrupted = 0.0, float("inf"), False
    while longest and os.getppid() == process:
        if select.select([0], [], [], _BEAT)[0]:
            heard = os.read(0, 65536)
            interrupted |= any(number in heard for number in _INTERRUPTS)
            if said := re.findall(rb"<([\d.]+)>", heard):
                silence, longest = 0, float(said[-1]) if all(map(float, said)) else 0
            elif not heard:
                return
        elif (silence := silence + _BEAT) >= (min(longest, _PATIENCE_AFTER_INTERRUPT) if interrupted else longest):
            _end(process, silence)
            return


def _end(process: int, silence: float) -> None:
    # The progress bar has hidden the cursor.
    start = "\x1b[?25h\n" if os.isatty(2) else ""
    message = (
        f"{start}error: a Python target or metric froze the process for {silence:.0f} s, as a runaway regular "
        "expression does, so the command was ended. Saved rows are kept, and `evalcore resume latest` goes on.\n"
    )
    with contextlib.suppress(OSError):
        os.write(2, message.encode())
    os.kill(process, signal.SIGKILL)


if __name__ == "__main__":
    _watch(int(sys.argv[1]))
