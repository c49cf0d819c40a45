"""The one runner of metrics: it checks what they return, and turns what they raise into a result."""

from collections.abc import Awaitable

from evalcore.metrics.base import Measurement, Metric, NotApplicableError, Sample
from evalcore.metrics.judge import cache_hits
from evalcore.net.errors import StoppedError
from evalcore.schema.case import Case
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.result import Score
from evalcore.schema.text import well_formed

_FIELDS = frozenset(Case.model_fields)


def score(metric: Metric, sample: Sample) -> Score | Awaitable[Score]:
    """A row's score; to be awaited only if the metric has to wait, so that computed ones cost no task."""
    try:
        for name in metric.needed_fields:
            if not has_value(sample.case, name):
                raise NotApplicableError(f"this row has no `{name}`")
        measured = metric.measure(sample)
        return _graded(metric, measured) if isinstance(measured, Measurement) else _awaited(metric, measured)
    except Exception as error:
        return _failed(error)


def has_value(case: Case, name: str) -> bool:
    """Whether a case has a field or column."""
    return (getattr(case, name) if name in _FIELDS else case.columns.get(name)) is not None


async def _awaited(metric: Metric, measuring: Awaitable[Measurement]) -> Score:
    hits: list[bool] = []
    cache_hits.set(hits)
    try:
        return _graded(metric, await measuring, cached=bool(hits) and all(hits))
    except StoppedError:
        raise
    except Exception as error:
        return _failed(error)


def _graded(metric: Metric, measured: Measurement, *, cached: bool = False) -> Score:
    value = float(measured.score)
    if not 0 <= value <= 1:
        raise EvalcoreError(f"the metric gave {value}, which is not a score from 0 to 1")
    return Score(
        status="pass" if value >= metric.threshold else "fail",
        score=value,
        reason=measured.reason if measured.reason.isascii() else well_formed(measured.reason),
        details=measured.details and well_formed(measured.details),
        cached=cached or measured.cached,
    )


def _failed(error: Exception) -> Score:
    if isinstance(error, NotApplicableError):
        return Score(status="skipped", reason=str(error))
    reason = str(error) if isinstance(error, EvalcoreError) else f"{type(error).__name__}: {error}"
    return Score(status="error", reason=well_formed(reason), details=getattr(error, "details", None))
