"""What a run must reach to pass, and whether it did."""

from pydantic import Field

from evalcore.schema.base import Record, Spec


class GateSpec(Spec):
    """What a run must reach to pass."""

    min_pass_rate: float | None = Field(None, ge=0, le=1)
    """Without it and without a baseline, every row must pass."""
    max_error_rate: float = Field(0, ge=0, le=1)
    """The share of rows that may have an errored metric."""


class GateResult(Record):
    """The gate's answer."""

    passed: bool
    reasons: list[str] = []
    incomplete: bool = False
    """Errors or an early stop leave the question open."""
