"""Keeps a cluster worker's limiters to its share, so that all workers together stay within a plan's limits."""

import asyncio
import time
from weakref import WeakKeyDictionary

from evalcore.net.limiter import Limiter, all_limiters
from evalcore.store import limit_shares
from evalcore.store.limit_shares import Claim

_IDLE_BEFORE_GIVING_UP = 5

_busy_at: WeakKeyDictionary[Limiter, float] = WeakKeyDictionary()
_exchanging = asyncio.Lock()


async def refresh_shares(*, leaving: bool = False) -> None:
    """Tells the store what this process uses and has been told by endpoints, and takes its answer."""
    async with _exchanging:
        limiters = all_limiters()
        if leaving:
            for limiter in limiters:
                limiter.set_share(0)
        claims = [
            (_claim(limiter, not leaving and _wanted(limiter)), limiter.limits.concurrency) for limiter in limiters
        ]
        answers = await asyncio.to_thread(limit_shares.exchange, claims)
        for limiter, answer in zip(limiters, answers, strict=True):
            limiter.state.paused_until = max(limiter.state.paused_until, answer.paused_until)
            limiter.state.refused.update(answer.refused)
            limiter.set_share(answer.slots)


def _claim(limiter: Limiter, wanted: bool) -> Claim:
    state = limiter.state
    return Claim(limiter.name, state.name, wanted, limiter.slots_held, state.paused_until, sorted(state.refused))


def _wanted(limiter: Limiter) -> bool:
    if limiter.busy or limiter not in _busy_at:
        _busy_at[limiter] = time.monotonic()
    return time.monotonic() - _busy_at[limiter] < _IDLE_BEFORE_GIVING_UP
