"""Keeps this process to its share of each endpoint's limits, which all runs on a store divide among them."""

import asyncio
import time
from weakref import WeakKeyDictionary

from evalcore.net.limiter import Limiter, all_limiters
from evalcore.store import limit_shares
from evalcore.store.limit_shares import Claim

_IDLE_BEFORE_GIVING_UP = 5
_busy_at: WeakKeyDictionary[Limiter, float] = WeakKeyDictionary()
_exchanging = asyncio.Lock()
_claimed: dict[str, Claim] = {}
"""What the store may hold for this process, by limiter. A limiter itself is gone once no run uses it."""


async def refresh_shares() -> None:
    """Tells the store what this process uses and has been told by endpoints, and takes its answer."""
    async with _exchanging:
        limiters = all_limiters()
        claims = [(_claim(limiter, _wanted(limiter), limiter.slots_held), limiter.window.most) for limiter in limiters]
        for limiter, answer in zip(limiters, await _exchange(claims), strict=True):
            limiter.state.paused_until = max(limiter.state.paused_until, answer.paused_until)
            limiter.state.refused.update(answer.refused)
            limiter.set_share(answer.slots)


async def give_up_shares(*, in_cluster: bool) -> None:
    """Leaves the limits to others once no run is left here. Calls that belong to no run need no share."""
    async with _exchanging:
        limiters = all_limiters()
        for limiter in limiters:
            limiter.set_share(0 if in_cluster else limiter.window.most)
            _busy_at.pop(limiter, None)
        await _exchange([(_claim(limiter, False, 0), 0) for limiter in limiters])
        _claimed.clear()


async def _exchange(claims: list[tuple[Claim, int]]) -> list[Claim]:
    """Also gives up the shares of limiters that have gone, for which other processes would wait out a lease."""
    current = {claim.limiter: claim for claim, _ in claims}
    gone = [(old._replace(wanted=False, slots=0), 0) for name, old in _claimed.items() if name not in current]
    _claimed.update(current)
    answers = await asyncio.to_thread(limit_shares.exchange, claims + gone) if _claimed else []
    for old, _ in gone:
        del _claimed[old.limiter]
    return answers[: len(claims)]


def _claim(limiter: Limiter, wanted: bool, slots: int) -> Claim:
    state = limiter.state
    return Claim(limiter.name, state.name, wanted, slots, state.paused_until, sorted(state.refused))


def _wanted(limiter: Limiter) -> bool:
    if limiter.busy or limiter not in _busy_at:
        _busy_at[limiter] = time.monotonic()
    return time.monotonic() - _busy_at[limiter] < _IDLE_BEFORE_GIVING_UP
