"""The demo over the phone: the support agent answers behind a stand-in for Twilio."""

from collections.abc import Callable
from pathlib import Path

from evalcore.targets.voice import require_extra

PLANS = Path(__file__).with_name("plans")
TOUR = ("answers", "conversation", "attacks", "long_attack")


def run_voice_demo(run_plan: Callable[[Path], object], *, hardened: bool = False) -> None:
    """Keeps the agent on the line while each plan runs."""
    require_extra(local=True)
    from evalcore.demo.voice.switchboard import answering

    with answering(hardened=hardened):
        for name in TOUR:
            run_plan(PLANS / f"{name}.yaml")
