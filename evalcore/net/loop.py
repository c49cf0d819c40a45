"""The one event loop on which a process makes its calls.

Prefect tasks, web requests and scripts all hand their work to it. Limits, pauses and connection pools are therefore
plain asyncio objects, shared by every batch and run in the process, and callers may have a loop of their own.
"""

import asyncio
import atexit
import contextvars
import functools
import importlib
import sys
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

_lock = threading.Lock()


def submit[T](work: Coroutine[Any, Any, T]) -> Future[T]:
    """Starts a coroutine on the shared loop."""
    with _lock:
        return asyncio.run_coroutine_threadsafe(work, _shared_loop())


def wait_for[T](work: Coroutine[Any, Any, T]) -> T:
    """Runs a coroutine on the shared loop, from any other thread. An interrupt cancels it."""
    future = submit(work)
    try:
        return future.result()
    finally:
        future.cancel()


async def in_daemon_thread[T](function: Callable[[], T]) -> T:
    """Runs code that may hang. Unlike a pool's thread, this one never holds up the process's exit."""
    future: Future[T] = Future()

    def work() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(function())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    return await asyncio.wrap_future(future)


@functools.cache
def _shared_loop() -> asyncio.AbstractEventLoop:
    # libcurl needs a loop that can watch sockets, which the default one on Windows cannot.
    new_loop = (
        asyncio.SelectorEventLoop if sys.platform == "win32" else importlib.import_module("uvloop").new_event_loop
    )
    loop: asyncio.AbstractEventLoop = new_loop()
    thread = threading.Thread(target=loop.run_forever, name="evalcore-calls", daemon=True)
    thread.start()
    # A uvloop timer that fires once the interpreter is gone crashes the process, and changes its exit code.
    atexit.register(thread.join, 1)
    atexit.register(loop.call_soon_threadsafe, loop.stop)
    return loop
