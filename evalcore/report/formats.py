"""How figures read, in every kind of output."""

from evalcore.schema.run import Summary


def usd(amount: float | None) -> str:
    """Money, to four decimals."""
    return "unknown" if amount is None else f"${amount:.4f}"


def percent(rate: float | None) -> str:
    """A rate, to a tenth of a point."""
    return "n/a" if rate is None else f"{rate:.1%}"


def counts(summary: Summary) -> str:
    """How the rows ended."""
    errors = "1 error" if summary.errors == 1 else f"{summary.errors} errors"
    pending = f", {summary.pending} not run" if summary.pending else ""
    return f"{summary.passed} passed, {summary.failed} failed, {errors}{pending}"


def pass_rate(summary: Summary) -> str:
    """The pass rate, with its interval and how many rows it rests on."""
    scored = f"{summary.passed + summary.failed} of {summary.total} rows scored"
    if summary.ci95 is None:
        return f"n/a ({scored})"
    low, high = summary.ci95
    return f"{percent(summary.pass_rate)} (95% interval {percent(low)} to {percent(high)}; {scored})"


def cost(summary: Summary) -> str:
    """The cost, split by who was called."""
    parts = [
        f"{role} {usd(used.cost_usd)} for {used.calls} calls and {used.input_tokens + used.output_tokens} tokens"
        if used.reported
        else f"{role} left out: it reports no cost for its {used.calls} calls"
        for role, used in summary.usage.items()
    ]
    return usd(summary.cost_usd) + (f" ({'; '.join(parts)})" if parts else "")


def verdict(summary: Summary) -> str:
    """The gate's answer in a word."""
    return "incomplete" if summary.gate.incomplete else "passed" if summary.gate.passed else "failed"
