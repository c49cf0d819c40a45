"""Names the call of a user's code that has frozen the process, and ends the process if it is our command.

A call that keeps Python's interpreter lock, such as a runaway regular expression, stops every thread, and with them
every time limit and Ctrl-C. Only another process can notice that. This file is also that process's program.
"""

import atexit
import contextlib
import contextvars
import functools
import json
import mmap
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
_MOST_CALLS = 1024
_PLACE_SIZE = 2048
_THREAD_SIZE = 8
_CALLS_DESCRIPTOR = 3
_NAMED = 5
_BUSY_TICKS = 3

may_end_the_process = False
"""Only the `evalcore` program sets this. A program that calls evalcore from Python is never ended."""
_limits: list[float] = []
# The calls under way are listed in memory that the watcher can read, since a frozen process can tell it nothing.
_calls: mmap.mmap
_free_places: list[int] = []
_place = contextvars.ContextVar[int | None]("place_of_call", default=None)


def allow(seconds: float) -> None:
    """Watches the process from now on. A user's function may freeze it for this long."""
    # In a bundled or embedding program, `sys.executable` would start that program again.
    if os.name == "posix" and os.path.basename(sys.executable or "").startswith("python") and seconds not in _limits:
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


def begin_call(notes: str, name: str) -> int | None:
    """Lists a call as under way. If the process freezes meanwhile, its name is added to the file of notes."""
    place = _free_places.pop() if _free_places else None
    _place.set(place)
    if place is not None:
        entry = (bytes(_THREAD_SIZE) + os.fsencode(f"{name}\n{notes}\0"))[:_PLACE_SIZE]
        _calls[place : place + len(entry)] = entry
    return place


def note_thread() -> None:
    """Says that the call runs in this thread, which tells it from calls that only wait."""
    if (place := _place.get()) is not None:
        _calls[place : place + _THREAD_SIZE] = threading.get_native_id().to_bytes(_THREAD_SIZE)


def end_call(place: int | None) -> None:
    """Takes a call off the list."""
    _place.set(None)
    if place is not None:
        _calls[place + _THREAD_SIZE] = 0
        _free_places.append(place)


def _longest_silence() -> float:
    return max(_limits, default=0) + GRACE


@functools.cache
def _watcher() -> int:
    """Starts the watching process, and gives the pipe to it."""
    import tempfile

    global _calls
    # This process keeps both ends open, so that writing never fails once the watcher has gone.
    its_end, pipe = os.pipe()
    os.set_blocking(pipe, False)
    command = [sys.executable, "-I", "-S", __file__, str(os.getpid()), "end" if may_end_the_process else "warn"]
    # A host that can start no process can still run an evaluation.
    with contextlib.suppress(OSError), tempfile.TemporaryFile() as shared:
        shared.truncate(_MOST_CALLS * _PLACE_SIZE)
        _calls = mmap.mmap(shared.fileno(), 0)
        files = [(os.POSIX_SPAWN_DUP2, its_end, 0), (os.POSIX_SPAWN_DUP2, shared.fileno(), _CALLS_DESCRIPTOR)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=files, setsigmask=_INTERRUPTS)
        _free_places.extend(range(0, len(_calls), _PLACE_SIZE))
        os.register_at_fork(after_in_child=_free_places.clear)
    if may_end_the_process and threading.current_thread() is threading.main_thread():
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


def _watch(process: int, *, may_end: bool) -> None:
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
            _report(process, silence, may_end=may_end, interrupted=interrupted)
            if may_end:
                os.kill(process, signal.SIGKILL)
                return
            # Once is enough, until the process shows life again.
            longest = float("inf")


def _report(process: int, silence: float, *, may_end: bool, interrupted: bool) -> None:
    suspects = _suspects(process)
    if not (suspects or may_end):
        # The program is busy with its own work.
        return
    names = sorted({name for name, _ in suspects})
    # Ctrl-C may have cut short a call that would have ended in time.
    for notes in () if interrupted else {notes for _, notes in suspects}:
        with contextlib.suppress(OSError):
            os.makedirs(os.path.dirname(notes), exist_ok=True)
            with open(notes, "a") as file:
                print(json.dumps(names), file=file)
    message = f"a Python target or metric froze the process for {silence:.0f} s, as a runaway regular expression does."
    if names:
        more = f", or one of {len(names) - _NAMED} other calls" if len(names) > _NAMED else ""
        message += f" It was {' or '.join(names[:_NAMED])}{more}."
    if may_end:
        # The progress bar has hidden the cursor.
        start = "\x1b[?25h\n" if os.isatty(2) else ""
        message = f"{start}error: {message} The command was ended. Saved rows are kept, and "
    else:
        message = f"evalcore: {message} No time limit can stop it. If you kill process {process}, "
    with contextlib.suppress(OSError):
        os.write(2, f"{message}`evalcore resume latest` goes on.\n".encode(errors="replace"))


def _suspects(process: int) -> list[tuple[str, str]]:
    """The name and the file of notes of each call that may hold the lock."""
    table, calls = os.pread(_CALLS_DESCRIPTOR, _MOST_CALLS * _PLACE_SIZE, 0), []
    for place in range(0, len(table), _PLACE_SIZE):
        if entry := table[place + _THREAD_SIZE : place + _PLACE_SIZE].partition(b"\0")[0]:
            name, _, notes = os.fsdecode(entry).partition("\n")
            calls.append((int.from_bytes(table[place : place + _THREAD_SIZE]), name, notes))
    before = _ticks(process)
    time.sleep(_BEAT)
    busy = {thread for thread, ticks in _ticks(process).items() if ticks - before.get(thread, 0) >= _BUSY_TICKS}
    is_known = bool(busy) and busy <= {thread for thread, _, _ in calls}
    return [(name, notes) for thread, name, notes in calls if thread in busy or not is_known]


def _ticks(process: int) -> dict[int, int]:
    """The processor time that each thread has used, on Linux."""
    ticks = {}
    with contextlib.suppress(OSError):
        for thread in os.listdir(f"/proc/{process}/task"):
            with open(f"/proc/{process}/task/{thread}/stat", "rb") as file:
                ticks[int(thread)] = sum(map(int, file.read().rpartition(b")")[2].split()[11:13]))
    return ticks


if __name__ == "__main__":
    _watch(int(sys.argv[1]), may_end=sys.argv[2] == "end")
