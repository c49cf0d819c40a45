"""Runs users' code away from evalcore's own loop, so that it can neither end a run nor hold one up."""

import asyncio
import contextlib
import contextvars
import functools
import inspect
import os
import re
import signal
import sys
import threading
import time
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from concurrent.futures import Future
from typing import Any, NamedTuple

from evalcore.net import watchdog
from evalcore.schema.errors import EvalcoreError

_LOOK_EVERY = 0.05
_TIME_TO_RECOVER = 1

_process_of_user_code: contextvars.ContextVar[int | None] = contextvars.ContextVar("user_code", default=None)
# A new thread does not inherit its starter's context.
_process_of_user_thread = weakref.WeakKeyDictionary[threading.Thread, int]()


class UserCodeError(EvalcoreError):
    """A user's function raised, tried to exit or took too long. The message goes on from the function's name."""


class Returned(NamedTuple):
    """What a function gave, and how long it took once it had begun."""

    value: Any
    seconds: float


def in_user_code() -> bool:
    """Whether a user's code is the caller. A process that it has forked is its own affair."""
    return os.getpid() in (_process_of_user_code.get(), _process_of_user_thread.get(threading.current_thread()))


def has_user_context() -> bool:
    """Whether the caller has the context in which a user's function was called, which a thread of its own lacks."""
    return _process_of_user_code.get() is not None


def user_context() -> contextvars.Context:
    """A copy of the caller's context, in which to run a user's code."""
    _guard_the_process()
    context = contextvars.copy_context()
    context.run(_process_of_user_code.set, os.getpid())
    return context


def in_thread(function: Callable[[], Any]) -> Future[Returned]:
    """Starts a function. Its thread is a daemon, as are those that it starts, so none holds up the process's exit."""
    outcome: Future[Returned] = Future()

    def work() -> None:
        if outcome.set_running_or_notify_cancel():
            watchdog.note_thread()
            with _reporting(outcome) as report:
                report(function())

    threading.Thread(target=user_context().run, args=(work,), daemon=True).start()
    return outcome


async def call(function: Callable[[], Any], seconds: float, loop: UserLoop | None) -> Returned:
    """Calls a function, sync or async, within a time limit. Coroutines run on the loop given, or else on our spare."""
    if inspect.iscoroutinefunction(function):
        return await _on_a_loop(function, seconds, loop)
    try:
        returned = await asyncio.wait_for(asyncio.wrap_future(in_thread(function)), seconds)
    except TimeoutError:
        raise _too_slow(seconds) from None
    if not inspect.isawaitable(returned.value):
        return returned
    awaited = await _on_a_loop(lambda: returned.value, seconds, loop)
    return Returned(awaited.value, returned.seconds + awaited.seconds)


class UserLoop:
    """An event loop for users' coroutines, which notices when one of them blocks it for good."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._moved_at = time.monotonic()
        self._timed_out_at: float | None = None

    def start(self, function: Callable[[], Awaitable[Any]]) -> _Job:
        """Has the loop run a coroutine, unless the job is withdrawn first."""
        job = _Job()

        async def work() -> None:
            if job.outcome.set_running_or_notify_cancel():
                job.task = asyncio.current_task()
                job.began_at = self._moved_at = time.monotonic()
                self._timed_out_at = None
                with _reporting(job.outcome) as report:
                    report(await function())

        self._loop.call_soon_threadsafe(lambda: self._loop.create_task(work()), context=user_context())
        return job

    def cancel(self, job: _Job) -> None:
        """Ends a job that nobody waits for any more."""
        if not job.outcome.cancel() and job.task and not job.outcome.done():
            self._timed_out_at = time.monotonic()
            with contextlib.suppress(RuntimeError):
                self._loop.call_soon_threadsafe(job.task.cancel)

    def is_stuck(self, job: _Job, seconds: float) -> bool:
        """Whether a job waits behind something that has outlasted its time limit, or would have."""
        if self._timed_out_at:
            seconds = min(seconds, _TIME_TO_RECOVER)
        return time.monotonic() - max(self._moved_at, job.queued_at, self._timed_out_at or 0) > seconds


class _Job:
    def __init__(self) -> None:
        self.outcome: Future[Returned] = Future()
        self.task: asyncio.Task[Any] | None = None
        self.queued_at = time.monotonic()
        self.began_at: float | None = None


@contextlib.contextmanager
def borrowed(loop: asyncio.AbstractEventLoop) -> Iterator[UserLoop]:
    """A caller's own loop. A `sys.exit` in a task that a user's function starts would end it, and the program too."""
    make_task = loop.get_task_factory()

    def guarded_task(loop: asyncio.AbstractEventLoop, work: Any, **options: Any) -> Any:
        work = _without_exit(work) if in_user_code() else work
        return make_task(loop, work, **options) if make_task else asyncio.Task(work, loop=loop, **options)

    loop.set_task_factory(guarded_task)
    try:
        yield UserLoop(loop)
    finally:
        if loop.get_task_factory() is guarded_task:
            loop.set_task_factory(make_task)


async def _without_exit(work: Coroutine[Any, Any, Any]) -> Any:
    try:
        return await work
    except SystemExit as error:
        raise _as_error(error) from None


async def _on_a_loop(function: Callable[[], Awaitable[Any]], seconds: float, given: UserLoop | None) -> Returned:
    loop = given or _spare_loop()
    job = loop.start(function)
    waiting = asyncio.wrap_future(job.outcome)
    try:
        # Waiting for a loop that another call has blocked counts neither as latency nor towards the time limit.
        while not (await asyncio.wait([waiting], timeout=_LOOK_EVERY))[0]:
            if job.began_at and time.monotonic() - job.began_at > seconds:
                raise _too_slow(seconds)
            if not job.began_at and loop.is_stuck(job, seconds) and job.outcome.cancel():
                if loop is _spare_loop():
                    _spare_loop.cache_clear()
                return await _on_a_loop(function, seconds, None)
        if waiting.result().seconds > seconds:
            raise _too_slow(seconds)
        return waiting.result()
    finally:
        loop.cancel(job)
        waiting.cancel()


@functools.cache
def _spare_loop() -> UserLoop:
    """One loop serves all runs, since a module's async clients belong to the loop that first used them."""
    loop = asyncio.new_event_loop()

    def serve() -> None:
        while True:
            # asyncio lets these out of any task, after it has told those who wait for that task.
            with contextlib.suppress(SystemExit, KeyboardInterrupt):
                loop.run_forever()

    threading.Thread(target=serve, name="evalcore-user-code", daemon=True).start()
    return UserLoop(loop)


@contextlib.contextmanager
def _reporting(outcome: Future[Returned]) -> Iterator[Callable[[Any], None]]:
    began = time.perf_counter()
    try:
        yield lambda value: outcome.set_result(Returned(value, time.perf_counter() - began))
    except BaseException as error:
        outcome.set_exception(_as_error(error))


def _as_error(error: BaseException) -> UserCodeError:
    match error:
        case UserCodeError():
            return error
        case BaseExceptionGroup(exceptions=[only]):
            return _as_error(only)
        case SystemExit():
            return UserCodeError(f"called sys.exit({error.code})")
        case asyncio.CancelledError():
            return UserCodeError("awaited something that was cancelled")
    message = f"raised {type(error).__name__}: {error}".removesuffix(": ")
    if re.search("(bound|attached) to a different (event )?loop", message):
        message += "; make the client inside the function, or run it with `evalcore.evaluate_async`"
    reported = UserCodeError(message)
    reported.__cause__ = error
    return reported


def _too_slow(seconds: float) -> UserCodeError:
    return UserCodeError(f"gave no answer within {seconds:g} s")


@functools.cache
def _guard_the_process() -> None:
    """Makes harmless, in users' code, the calls that would end the process unseen or take over Ctrl-C."""

    def guard(module: object, name: str, instead: Callable[..., Any]) -> None:
        original = getattr(module, name)

        @functools.wraps(original)
        def guarded(*arguments: Any, **named: Any) -> Any:
            return instead(*arguments, *named.values()) if in_user_code() else original(*arguments, **named)

        setattr(module, name, guarded)

    guard(os, "_exit", sys.exit)
    guard(signal, "signal", lambda number, _: signal.getsignal(number))
    if hasattr(signal, "alarm"):
        # With no handler, an alarm would kill the process.
        guard(signal, "alarm", lambda *_: 0)
        guard(signal, "setitimer", lambda *_: (0.0, 0.0))

    def start_as_the_users(thread: threading.Thread) -> None:
        _process_of_user_thread[thread] = os.getpid()
        start(thread)

    start = threading.Thread.start
    guard(threading.Thread, "start", start_as_the_users)
