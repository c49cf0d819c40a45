"""Drivers are the modes: they decide what to say next, over any target."""

from evalcore.drivers.base import Driver, DriverContext
from evalcore.drivers.single_turn import SingleTurn
from evalcore.schema.errors import UsageError
from evalcore.schema.plan import Plan


def driver_for(plan: Plan, context: DriverContext) -> Driver:
    """The driver of a plan's mode. Making it checks the mode's settings and calls nothing."""
    if plan.mode != "eval_single_turn":
        raise UsageError(f"mode: `{plan.mode}` has no driver")
    return SingleTurn(plan, context)
