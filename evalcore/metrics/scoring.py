"""The one runner of metrics: it checks what they return, and turns what they raise into a result."""

import asyncio
from collections.abc import Awaitable, Iterable

from evalcore.metrics.base import Measurement, Metric, NotApplicableError, Sample, finished
from evalcore.metrics.cache import cache_hits
from evalcore.net.errors import StoppedError
from evalcore.net.loop import in_daemon_thread
from evalcore.schema.case import Case
from evalcore.schema.errors import EvalcoreError, message_of
from evalcore.schema.result import Score
from evalcore.schema.text import well_formed

_FIELDS = frozenset(Case.model_fields)
_LONG_TEXT = 8000


def score(metric: Metric, sample: Sample) -> Score | Awaitable[Score]:
    """A row's score; to be awaited only if the metric has to wait, so that computed ones cost no task."""
    try:
        if metric.tags and not metric.applies_to(sample.case):
            raise NotApplicableError(f"this row is not tagged {' or '.join(metric.tags)}")
        for name in metric.needed_fields:
            if not has_value(sample.case, name):
                raise NotApplicableError(f"this row has no `{name}`")
        if metric.needed_of_trace:
            sample.require(*metric.needed_of_trace)
        is_slow = metric.slow_on_long_texts and _is_long(sample)
        measured = _measure_apart(metric, sample) if is_slow else metric.measure(sample)
        return _graded(metric, measured) if isinstance(measured, Measurement) else _awaited(metric, measured)
    except Exception as error:
        return _failed(error)


async def score_all(metrics: Iterable[Metric], sample: Sample) -> list[Score]:
    """The scores, once all are in: one metric meeting the stop flag does not cut off another's paid call."""
    scores = [score(metric, sample) for metric in metrics]
    started = [item if isinstance(item, Score) else asyncio.ensure_future(item) for item in scores]
    await asyncio.gather(*(item for item in started if not isinstance(item, Score)), return_exceptions=True)
    return [item if isinstance(item, Score) else item.result() for item in started]


def proofs_in(scores: Iterable[Score]) -> list[str]:
    """What the parts of a metric have proof of."""
    return [proof for part in scores for proof in part.proofs or ()]


def share_passed(scores: Iterable[Score], reason: str, if_none_applies: str) -> float:
    """The score of a metric that is made of others. An error in one of them is an error in the whole."""
    statuses = [part.status for part in scores if part.status != "skipped"]
    if "error" in statuses:
        raise EvalcoreError(reason)
    if not statuses:
        raise NotApplicableError(if_none_applies)
    return statuses.count("pass") / len(statuses)


def has_value(case: Case, name: str) -> bool:
    """Whether a case has a field or column."""
    return (getattr(case, name) if name in _FIELDS else case.columns.get(name)) is not None


def _is_long(sample: Sample) -> bool:
    size = sum(map(len, sample.case.answers))
    for message in sample.row.transcript.messages:
        size += len(message.content)
    return size > _LONG_TEXT and not sample.recorded


async def _measure_apart(metric: Metric, sample: Sample) -> Measurement:
    measured = await sample.meter.control.phases.scoring(lambda: in_daemon_thread(lambda: metric.measure(sample)))
    return await finished(measured)


async def _awaited(metric: Metric, measuring: Awaitable[Measurement]) -> Score:
    hits: list[bool] = []
    try:
        with cache_hits.set(hits):
            measured = await measuring
        # The metric that this one is a part of, if there is one, rests on the same verdicts.
        cache_hits.get([]).extend(hits)
        return _graded(metric, measured, cached=bool(hits) and all(hits))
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
        reason=well_formed(measured.reason),
        details=measured.details and well_formed(measured.details),
        cached=cached,
        proofs=sorted(set(measured.proofs)) if measured.proofs and value < metric.threshold else None,
    )


def _failed(error: Exception) -> Score:
    if isinstance(error, NotApplicableError):
        return Score(status="skipped", reason=str(error))
    return Score(status="error", reason=well_formed(message_of(error)), details=getattr(error, "details", None))
