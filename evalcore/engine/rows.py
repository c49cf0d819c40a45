"""Does what is missing or errored in one case's rows: the reply, then the scores."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Coroutine, Sequence
from typing import Any

from evalcore.engine.assembly import Assembly
from evalcore.engine.routing import refuse_stand_in
from evalcore.metrics.base import Metric, Sample
from evalcore.metrics.scoring import score
from evalcore.net.control import Control, Meter
from evalcore.net.endpoint import back_off
from evalcore.net.errors import CallError, StartAfreshError, StoppedError
from evalcore.net.secrets import safe_excerpt, scrub, unscrub
from evalcore.schema.case import Case
from evalcore.schema.errors import EvalcoreError, UsageError, message_of
from evalcore.schema.result import RowResult, Score
from evalcore.schema.text import map_strings, well_formed
from evalcore.schema.transcript import Message, Transcript
from evalcore.targets import outages

_PARTIAL_KEPT = 4000


class RowRunner:
    """Runs rows, and tells `changed` whenever one holds something new that is worth saving."""

    def __init__(
        self,
        assembly: Assembly,
        control: Control,
        changed: Callable[[RowResult], None],
        judged: Collection[str] = (),
        agent_versions: Collection[str] = (),
        required_model: str | None = None,
    ) -> None:
        self._assembly = assembly
        self._control = control
        self._changed = changed
        self._versions = agent_versions
        self._required_model = required_model
        self._is_live = assembly.plan.target.type != "recorded"
        self._names = [metric.name for metric in assembly.metrics]
        self._provers = {m.name for m in assembly.metrics if m.can_prove and m.name not in judged}
        self._want_silence = [metric for metric in assembly.metrics if metric.wants_silence()]
        self._across_repeats = [metric for metric in assembly.metrics if metric.across_repeats]
        self._per_row = [metric for metric in assembly.metrics if not metric.across_repeats]

    async def run_case(self, case: Case, rows: Sequence[RowResult]) -> None:
        """Completes all repeats of a case. If the run stops first, they stay pending."""
        unfinished = [row for row in rows if row.status == "pending" or row.has_errors]
        await _together([self._run_row(case, row) for row in unfinished])
        if self._across_repeats and not self._control.stop_status:
            await _together([self._score(self._across_repeats, case, row, rows) for row in rows if row.replied])

    async def _run_row(self, case: Case, row: RowResult) -> None:
        if not row.replied or (row.lacks_a_trace and not self._assembly.options.rescore_of):
            await self._ask(case, row)
        elif self._assembly.credentials:
            row.transcript = _as_it_came(row.transcript, self._assembly.credentials)
        if row.replied:
            kept = {name for name, scored in row.scores.items() if scored.status != "error"}
            missing = [metric for metric in self._per_row if metric.name not in kept] if kept else self._per_row
            await self._score(missing, case, row, ())

    async def _ask(self, case: Case, row: RowResult) -> None:
        calls_before = len(row.usage)
        row.status, row.error, row.scores, row.replied = "pending", None, {}, False
        await self._control.phases.enter("asking")
        try:
            await self._converse(case, row)
            if self._required_model:
                refuse_stand_in(self._required_model, row.usage[calls_before:], row.transcript.replies)
        except StoppedError, asyncio.CancelledError:
            if len(row.usage) > calls_before:
                self._changed(row)
            raise
        except Exception as error:
            if partial := getattr(error, "partial_text", None):
                row.transcript.messages.append(Message(role="assistant", content=safe_excerpt(partial, _PARTIAL_KEPT)))
            self._unanswered(row, message_of(error))
        else:
            row.replied = True
        finally:
            self._control.phases.leave()
        if self._versions and (refusal := self._other_version(row)):
            self._unanswered(row, refusal)
            self._changed(row)
            raise UsageError(refusal)
        self._changed(row)

    def _other_version(self, row: RowResult) -> str | None:
        """Why a reply cannot join those of a run that has been resumed."""
        for reply in row.transcript.replies:
            if reply.version and (version := scrub(reply.version)) not in self._versions:
                change = f"from {', '.join(self._versions)} to {version}"
                return f"the agent's version has changed since the run began, {change}; set it back, or start a new run"
        return None

    def _unanswered(self, row: RowResult, error: str) -> None:
        row.replied, row.error = False, well_formed(error)
        row.scores = {name: Score(status="error", reason="there is no reply to score") for name in self._names}
        row.settle()

    async def _converse(self, case: Case, row: RowResult) -> None:
        assembly, meter = self._assembly, Meter(self._control, row)
        if assembly.options.rescore_of:
            raise EvalcoreError(f"run {assembly.options.rescore_of} has no reply for this row")
        await assembly.driver.prepare(lambda: assembly.target.session(case, meter))
        for tries in range(1, assembly.target.retries + 2):
            row.transcript = Transcript()
            try:
                async with assembly.target.session(case, meter) as session:
                    await assembly.driver.drive(case, session, row.transcript, meter)
                # A recorded error is what a user got, and one that leaks a secret is a breach.
                may_be_down = self._is_live and row.transcript.ended != "breach"
                if may_be_down and (failed := outages.error_in(case, row.transcript)):
                    shown = safe_excerpt(failed.content)
                    raise CallError(f"the agent's reply is an error message: {shown}{outages.IF_MEANT}")
                return
            except StartAfreshError:
                if tries > assembly.target.retries:
                    raise
            row.retries += 1
            await back_off(tries)

    async def _score(self, metrics: list[Metric], case: Case, row: RowResult, repeats: Sequence[RowResult]) -> None:
        sample = Sample(case, row, Meter(self._control, row), self._assembly.context, repeats)
        names = self._names
        if row.only is not None:
            names = [name for name in names if name in row.only or (name in self._provers and not row.earlier)]
            metrics = [metric for metric in metrics if metric.name in names]
        row.status, scores, waiting = "pending", row.scores, []
        for metric in metrics:
            scored = score(metric, sample)
            if isinstance(scored, Score):
                scores[metric.name] = scored
            else:
                scores.pop(metric.name, None)
                waiting.append(self._keep(row, metric.name, scored))
        if waiting:
            await _together(waiting)
        if len(scores) == len(names):
            row.scores = {name: scores[name] for name in names}
            row.settle()
            self._check_pass(case, row)
        self._changed(row)

    def _check_pass(self, case: Case, row: RowResult) -> None:
        """Makes an error of a pass that an agent which is down would have earned too."""
        if row.status != "pass":
            return
        # A recording that is made for its tool calls may leave the text out.
        silence = (case.tool_calls is not None and not self._is_live) or any(
            metric.applies_to(case) for metric in self._want_silence
        )
        doubt = outages.doubt_about(
            case, row.transcript, silence_is_right=silence, is_checked=lambda: self._has_a_checked_answer(case, row)
        )
        if doubt:
            self._unanswered(row, doubt)

    def _has_a_checked_answer(self, case: Case, row: RowResult) -> bool:
        # A re-ask leaves out some metrics, which may be those that check the answer.
        passed = (m for m in self._assembly.metrics if m.name not in row.scores or row.scores[m.name].status == "pass")
        return any(metric.checks_the_answer_to(case) for metric in passed)

    async def _keep(self, row: RowResult, name: str, scoring: Awaitable[Score]) -> None:
        row.scores[name] = await scoring
        self._changed(row)


def _as_it_came(stored: Transcript, credentials: dict[str, str]) -> Transcript:
    """A stored transcript with its credentials put back, so that it scores as it did at first."""
    if not any(map(stored.model_dump_json().__contains__, credentials)):
        return stored
    return Transcript.model_validate(map_strings(stored.model_dump(), lambda text: unscrub(text, credentials)))


async def _together(work: Sequence[Coroutine[Any, Any, None]]) -> None:
    """Waits for all the work. One part meeting the stop flag does not cut off another's paid call."""
    # The first part needs no task of its own, and `gather` would cost as much as a computed metric.
    tasks = [asyncio.create_task(part) for part in work[1:]]
    failure = None
    try:
        for part in (*work[:1], *tasks):
            try:
                await part
            except StoppedError:
                pass
            except Exception as error:
                failure = failure or error
    except asyncio.CancelledError:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        raise
    if failure:
        raise failure
