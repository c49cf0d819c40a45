"""Allowing a workspace to make phone calls, and the timing of a run's calls."""

from evalcore.metrics.call_timing import median_and_p95, timings, waits
from evalcore.schema.base import Name, Record, validate
from evalcore.schema.errors import UsageError
from evalcore.schema.plan import DEFAULT_WORKSPACE
from evalcore.store import results, runs
from evalcore.store.saved import change_workspace_settings


class CallStats(Record):
    """Timings over every turn of a run's calls, in milliseconds."""

    run_id: str
    calls: int
    turns: int
    unanswered: int
    """Turns in which the agent stayed silent. Each counts with the whole time given to it."""
    median_ms: float
    p95_ms: float
    longest_silence_ms: float
    longest_talk_over_ms: float


def enable_voice(workspace: str = DEFAULT_WORKSPACE, *, enabled: bool = True) -> None:
    """Lets a workspace's plans make phone calls, or no longer."""
    change_workspace_settings(validate(Name, workspace, "workspace"), voice=enabled)


def call_stats(run: str, workspace: str | None = None) -> CallStats:
    """Response latency, silence and overlap across a run."""
    found = runs.find(run, workspace)
    calls = [replies for _, row in results.iter_rows(found) if waits(replies := row.transcript.replies)]
    if not calls:
        raise UsageError(f"run {found.id} holds no answered call")
    replies = [reply for call in calls for reply in call]
    median, p95 = median_and_p95(waited := waits(replies))
    return CallStats(
        run_id=found.id,
        calls=len(calls),
        turns=len(waited),
        unanswered=len(timings(replies, "silent_ms")),
        median_ms=median,
        p95_ms=p95,
        longest_silence_ms=max(waited + timings(replies, "longest_pause_ms")),
        longest_talk_over_ms=max(timings(replies, "talk_over_ms"), default=0),
    )
