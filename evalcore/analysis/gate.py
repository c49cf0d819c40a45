"""Decides whether a run passes."""

from evalcore.schema.gate import GateResult, GateSpec
from evalcore.schema.run import Summary


def decide(gate: GateSpec, summary: Summary) -> GateResult:
    """The gate's answer. An incomplete result never passes."""
    open_questions = []
    if summary.pending:
        open_questions.append(f"{summary.pending} of {summary.total} rows have not been run")
    if summary.rows_with_errors > gate.max_error_rate * summary.total + 1e-9:
        open_questions.append(
            f"{summary.rows_with_errors} of {summary.total} rows have errors; the limit is {gate.max_error_rate:.0%}"
        )
    if summary.pass_rate is None and not open_questions:
        open_questions.append("no row was scored")
    failures = []
    if gate.min_pass_rate is None:
        failures += [f"{summary.failed} of {summary.total} rows failed, and every row must pass"] * bool(summary.failed)
    elif summary.pass_rate is not None and summary.pass_rate < gate.min_pass_rate:
        failures.append(f"the pass rate is {summary.pass_rate:.1%}, below {gate.min_pass_rate:.1%}")
    reasons = open_questions + failures
    return GateResult(passed=not reasons, reasons=reasons, incomplete=bool(open_questions))
