"""Limits and pauses by endpoint, shared by every batch and run in the process."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple
from weakref import WeakValueDictionary

from evalcore.net.window import FindingWindow, Window
from evalcore.schema.base import digest
from evalcore.schema.connection import Limits


@dataclass
class EndpointState:
    """What an endpoint has told us, which holds for all its callers."""

    name: str = ""
    """The same in every process."""
    paused_until: float = 0.0
    """In seconds since the epoch."""
    refused: set[str] = field(default_factory=set)
    """The request parameters that it does not take."""


class Pacer:
    """Spaces the use of something evenly, to a rate per minute."""

    def __init__(self, per_minute: float) -> None:
        self.per_minute = per_minute
        self._limit = per_minute
        self._free_at = 0.0

    def set_share(self, share: float) -> None:
        """Keeps to a part of the rate. What has been charged is paid off at the new one."""
        moment, before = time.monotonic(), self.per_minute
        self.per_minute = self._limit * share
        self._free_at = moment + max(0.0, self._free_at - moment) * before / self.per_minute

    def delay(self) -> float:
        """Seconds until the next use may start."""
        return self._free_at - time.monotonic()

    def charge(self, amount: float) -> None:
        """Counts a use. A negative amount corrects an estimate that was too high."""
        self._free_at = max(self._free_at, time.monotonic()) + amount * 60 / self.per_minute


class _Waiter(NamedTuple):
    turn: asyncio.Future[None]
    tokens: int
    waited: Callable[[str, float], None] | None


class Limiter:
    """Admits calls in order of arrival, within a window and some rates."""

    def __init__(self, state: EndpointState, limits: Limits) -> None:
        self.state = state
        self.limits = limits
        tokens_per_minute = getattr(limits, "tokens_per_minute", None)
        self.name = digest([state.name, (limits.concurrency, limits.requests_per_minute, tokens_per_minute)])
        self.window = Window(limits.concurrency) if limits.concurrency else FindingWindow(limits.timeout)
        self.ceiling = self.window.most
        """This process's share of the concurrency."""
        self.requests = Pacer(limits.requests_per_minute) if limits.requests_per_minute else None
        self.tokens = Pacer(tokens_per_minute) if tokens_per_minute else None
        self._pacers = [pacer for pacer in (self.requests, self.tokens) if pacer]
        self.successes = 0
        self._active = 0
        self._queue = deque[_Waiter]()
        self._held_up: tuple[str, float] | None = None
        """Why the head of the queue waits, and since when."""
        self._timer: asyncio.TimerHandle | None = None

    async def acquire(self, tokens: int = 0, waited: Callable[[str, float], None] | None = None) -> None:
        """Waits for a free slot, the end of any pause, and the rates. Pair it with `release`.

        `waited` is told the cause and the length of each wait at the head of the queue.
        """
        turn = asyncio.get_running_loop().create_future()
        self._queue.append(_Waiter(turn, tokens, waited))
        if len(self._queue) == 1:
            self._admit()
        try:
            await turn
        except asyncio.CancelledError:
            self._admit() if turn.cancelled() else self.release()
            raise

    def release(self) -> None:
        """Frees a slot."""
        self._active -= 1
        self._admit()

    @property
    def busy(self) -> bool:
        """Whether any call is in flight or waiting."""
        return bool(self._active or self._queue)

    @property
    def slots_held(self) -> int:
        """The share, or the calls in flight while they still exceed a share that was cut."""
        return max(self.ceiling, self._active)

    def set_share(self, slots: int) -> None:
        """Keeps to so many of the concurrent calls, and to the same part of each rate."""
        joining, self.ceiling = not self.slots_held, slots
        if self.slots_held:
            for pacer in self._pacers:
                pacer.set_share(self.slots_held / self.window.most)
            # The worker that had these slots may have only just sent a call.
            if joining and self.requests and self.requests.delay() <= 0:
                self.requests.charge(slots / self.window.most)
        self._admit()

    @property
    def at_once(self) -> int:
        """How many calls may be in flight now."""
        return min(int(self.window.size), self.ceiling)

    def succeeded(self, seconds: float) -> None:
        """Notes an answered call."""
        self.successes += 1
        self.window.answered(seconds, full=bool(self._queue) and self.window.size < self.ceiling + 1)

    def throttled(self, sent_at: float) -> None:
        """Notes a 429."""
        self.window.refused(sent_at, self.slots_held, self._active - 1)

    def pause(self, seconds: float) -> None:
        """Holds back every caller of the endpoint."""
        self.state.paused_until = max(self.state.paused_until, time.time() + seconds)

    def _admit(self) -> None:
        """Lets in all the calls that may start. Waking them one by one would take a turn of the event loop for each."""
        if self._timer:
            self._timer.cancel()
        if self._held_up and (waited := self._queue[0].waited):
            waited(self._held_up[0], time.monotonic() - self._held_up[1])
        self._timer = self._held_up = None
        while self._queue:
            turn, tokens, _ = self._queue[0]
            if not turn.cancelled():
                if (delay := self._delay()) > 0 or self._active >= self.at_once:
                    self._held_up = self._cause(delay), time.monotonic()
                    # A share may grow meanwhile.
                    self._timer = turn.get_loop().call_later(min(delay, 1), self._admit) if delay > 0 else None
                    return
                if self.requests:
                    self.requests.charge(1)
                if self.tokens:
                    self.tokens.charge(tokens)
                self._active += 1
                turn.set_result(None)
            self._queue.popleft()

    def _cause(self, delay: float) -> str:
        if delay <= 0:
            shared = self.ceiling < min(self.window.size, self.window.most)
            return "shared" if shared else (self.window.size < self.window.most and self.window.sign) or "concurrency"
        if self.state.paused_until > time.time():
            return "429"
        return "requests_per_minute" if self.requests and self.requests.delay() > 0 else "tokens_per_minute"

    def _delay(self) -> float:
        delay = self.state.paused_until - time.time()
        for pacer in self._pacers:
            delay = max(delay, pacer.delay())
        return delay


_states: WeakValueDictionary[str, EndpointState] = WeakValueDictionary()
_limiters: WeakValueDictionary[str, Limiter] = WeakValueDictionary()
_registering = threading.Lock()
_in_a_cluster = threading.Event()


def limiter_for(key: str, limits: Limits) -> Limiter:
    """The limiter of an endpoint. Callers that state the same limits share one; all share its pauses."""
    with _registering:
        limiter = Limiter(_states.setdefault(key, EndpointState(digest(key))), limits)
        if _in_a_cluster.is_set():
            limiter.ceiling = 0
        return _limiters.setdefault(limiter.name, limiter)


def join_cluster() -> None:
    """From now on, a new limiter admits nothing until it is given a share."""
    _in_a_cluster.set()


def all_limiters() -> list[Limiter]:
    """The limiters that are in use in this process."""
    with _registering:
        return list(_limiters.values())
