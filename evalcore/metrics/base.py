"""What a metric is, and what it is shown."""

import operator
import re
from abc import abstractmethod
from collections.abc import Awaitable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, NamedTuple

from pydantic import BeforeValidator, Field, StringConstraints, model_validator
from pydantic.alias_generators import to_snake

from evalcore.net.control import Meter
from evalcore.net.http import Network
from evalcore.schema.base import Name, Spec, as_list, digest
from evalcore.schema.case import Case
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.result import RowResult
from evalcore.schema.steps import TOOLS_OF_FAILED_TRIES, TRACE_NEEDS, Step
from evalcore.schema.text import is_blank
from evalcore.schema.transcript import Transcript

if TYPE_CHECKING:
    from evalcore.metrics.judge import Judge

Text = Annotated[str, StringConstraints(pattern=r"\S")]
"""A setting that must not be blank."""
Texts = Annotated[list[Annotated[str, StringConstraints(min_length=1)]], BeforeValidator(as_list)]
"""One text or several."""
Share = Annotated[float, Field(ge=0, le=1)]
CITATION = re.compile(r"\{\{\s*([^\W\d][\w .\x80-\uffff-]*?)\s*\}\}")
"""A column's name in a text to look for. Other things in braces, such as `{{ 6*7 }}`, are looked for as they are."""


@dataclass(frozen=True)
class MetricContext:
    """What metrics may need of the run that they serve."""

    network: Network
    judge: Judge | None
    python_target: bool = False
    """The agent is a function in this process."""
    carries: Collection[str] = ("retrieved",)
    """What the target can report."""


@dataclass(slots=True)
class Sample:
    """One finished row, as a metric sees it."""

    case: Case
    row: RowResult
    meter: Meter
    context: MetricContext
    repeats: Sequence[RowResult] = ()
    """All rows of the case, for a metric that looks across repeats."""
    shown: dict[tuple[str, ...], str] = field(default_factory=dict, init=False)
    """The row as judges have been shown it, by the names of its parts. Metrics often ask for the same ones."""

    @property
    def transcript(self) -> Transcript:
        """What was said."""
        return self.row.transcript

    @property
    def output(self) -> str:
        """The last reply's text."""
        messages = self.row.transcript.messages
        # Each metric asks for this, and the reply is nearly always the last message.
        return messages[-1].content if messages and messages[-1].role == "assistant" else self.transcript.output or ""

    @property
    def earlier_replies(self) -> list[tuple[int, str]]:
        """The turn and text of each reply before the last, which must not say what is forbidden either."""
        transcript = self.row.transcript
        places = range(transcript.given, len(transcript.messages) - 1)
        replies = ((place, transcript.messages[place]) for place in places)
        return [(transcript.turn_at(place), reply.content) for place, reply in replies if reply.role == "assistant"]

    @property
    def exposed_reasoning(self) -> list[tuple[int, str]]:
        """The turn and text of the reasoning that the agent sent to its user, and of its tags. A leak there counts."""
        transcript = self.row.transcript
        return [
            (transcript.turn_at(place), text)
            for place, reply in enumerate(transcript.messages)
            if (reply.reasoning_exposed or reply.reasoning_tags) and place >= transcript.given
            for text in (reply.reasoning_exposed and reply.reasoning, reply.reasoning_tags)
            if text
        ]

    @property
    def answers(self) -> list[str]:
        """The accepted answers. A blank one, which every reply would hold, is none."""
        if answers := [answer.strip() for answer in self.case.answers if not is_blank(answer)]:
            return answers
        raise NotApplicableError("this row has no `expected`")

    @property
    def recorded(self) -> bool:
        """Whether the replies came from the dataset. A target that is called has its replies timed."""
        return self.row.transcript.latency_ms is None

    def require(self, *needs: str) -> None:
        """Ends the metric in an error if a reply's trace left any of these unknown."""
        for message in self.row.transcript.messages[self.row.transcript.given :]:
            if message.gaps and (reason := next(filter(None, map(message.gaps.get, needs)), None)):
                raise EvalcoreError(reason)

    @property
    def tools_of_failed_tries(self) -> list[str]:
        """The tools that the agent's traces show it calling in tries that it did not answer."""
        return [tool for reply in self.transcript.replies for tool in reply.details.get(TOOLS_OF_FAILED_TRIES, ())]

    @property
    def steps(self) -> list[list[Step]]:
        """The steps that led to each reply."""
        traced = [reply.steps for reply in self.transcript.replies if reply.steps is not None]
        if not traced:
            raise EvalcoreError("the reply has no trace; set `traces: true` on the target")
        return traced

    @property
    def retrieved(self) -> list[str]:
        """What the agent fetched, which may be nothing. If it did not say, the metric ends here."""
        self.require("retrieved")
        if (passages := self.row.transcript.retrieved) is not None:
            return passages
        if self.recorded:
            raise NotApplicableError("this row has no `retrieved`")
        raise EvalcoreError("the reply does not say what was retrieved; an agent that found nothing should report []")


class Measurement(NamedTuple):
    """What a metric found. The runner applies the threshold.

    Example:
        evalcore.Measurement(0.5, "One of the two facts is there.")
    """

    score: float
    """From 0 to 1; higher is better."""
    reason: str = ""
    details: dict[str, Any] | None = None
    proofs: Collection[str] = ()
    """Each thing that must never happen and did, such as a kind of leak."""


async def finished(measured: Measurement | Awaitable[Measurement]) -> Measurement:
    """What a `measure` gave, which may still have to be waited for."""
    return measured if isinstance(measured, Measurement) else await measured


class NotApplicableError(Exception):
    """The metric does not apply to this row, which is skipped."""


class Metric(Spec):
    """A metric is its settings and `measure`, whose `sample` has the `output`, the `case` and the `transcript`.

    Example:
        class MaxLinks(evalcore.Metric):
            most: int = 1

            def measure(self, sample):
                links = sample.output.count("://")
                return evalcore.Measurement(links <= self.most, f"{links} links")

        evalcore.assert_passes("See https://example.com.", metrics=[MaxLinks(most=2)])
    """

    type: str
    name: Name
    """The name in results; the type by default."""
    threshold: Share = 1.0
    """The lowest score that passes."""
    tags: Texts = Field([], exclude_if=operator.not_)
    """It scores only the rows that have one of these tags. By default it scores all."""

    from_case: ClassVar[tuple[str, ...]] = ()
    from_target: ClassVar[tuple[str, ...]] = ()
    across_repeats: ClassVar[bool] = False
    can_prove: ClassVar[bool] = False
    """It can find proof, so the gate's re-asks are scored with it too, if that takes no judge."""
    slow_on_long_texts: ClassVar[bool] = False
    """It computes enough to delay other rows' replies, so a long text is scored while none is being timed."""
    meaning: ClassVar[str | None] = None
    """What a high score means where the type names a bad thing, such as "free of bias"."""
    text_settings: ClassVar[tuple[str, ...]] = ()
    """The settings in which a credential's `${NAME}` is resolved. What a judge is shown keeps the reference."""
    without_credentials: ClassVar[dict[str, Any]] = {}
    """Those settings as the fingerprint takes them, so that a new key makes no new metric."""
    cited: ClassVar[frozenset[str]] = frozenset()
    """The columns that those settings cite as `{{ name }}`. Only a plan's copy has any: a dataset's text stays text."""
    is_negated: ClassVar[bool] = False
    """It stands under a row's `not`, so what it looks for is forbidden. Only that check's copy says so."""

    synonyms: ClassVar[dict[str, str]] = {}
    """Other tools' names for its settings."""

    @model_validator(mode="before")
    @classmethod
    def _read_synonyms(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        if "type" not in data:
            # A program has made one of its own subclass.
            data = dict.fromkeys(("type", "name"), to_snake(cls.__name__)) | data
        renamed = {cls.synonyms.get(key, key): value for key, value in data.items()}
        if "case_sensitive" in cls.model_fields and isinstance(data.get("ignore_case"), bool):
            renamed["case_sensitive"] = not renamed.pop("ignore_case")
        if len(renamed) < len(data):
            repeated = min(data.keys() - renamed.keys())
            raise ValueError(f"`{repeated}` repeats another key; give only one of them")
        return renamed

    @abstractmethod
    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        """Scores one row; it may be async. Any exception but `NotApplicableError` makes the score an error."""

    def applies_to(self, case: Case) -> bool:
        """Whether a case is among those that `tags` limits the metric to."""
        return not self.tags or not {*map(str.casefold, self.tags)}.isdisjoint(map(str.casefold, case.tags or ()))

    def wants_silence(self) -> bool:
        """Whether it asks for a blank reply, which is otherwise taken for an outage."""
        return False

    def checks_the_answer(self) -> bool:
        """Whether a pass shows that the agent answered. Being quick or free of some fault does not."""
        return self.meaning is None

    def checks_the_answer_to(self, case: Case) -> bool:
        """`checks_the_answer`, for one row. What a row forbids shows no answer either."""
        return not self.is_negated and self.checks_the_answer()

    def case_needs(self) -> set[str]:
        """The fields or columns without which a row is skipped."""
        return {*self.from_case, *self.cited}

    @cached_property
    def needed_fields(self) -> list[str]:
        """`case_needs` in order, worked out once, since each row is checked for them."""
        return sorted(self.case_needs())

    def target_needs(self) -> set[str]:
        """What the target must be able to report, such as `retrieved` or `latency`."""
        return set(self.from_target)

    def trace_needs(self) -> set[str]:
        """What it reads of a reply's trace, if the target has traces. A row whose trace lacks one is an error."""
        needs = self.target_needs() & set(TRACE_NEEDS)
        return needs | {"arguments"} if "tool_calls" in needs else needs

    @cached_property
    def needed_of_trace(self) -> list[str]:
        """`trace_needs` in order, worked out once."""
        return [need for need in TRACE_NEEDS if need in self.trace_needs()]

    def judge_calls(self) -> int:
        """The judge calls that a row takes."""
        return 0

    def open(self, context: MetricContext) -> None:
        """Checks and loads, before the run, whatever the metric depends on."""

    def reads_server_files(self) -> bool:
        """Whether its settings name code or files on the machine that runs it."""
        return False

    def unpriced(self) -> list[str]:
        """What the metric itself would pay for without knowing the price."""
        return []

    def fingerprint(self) -> str:
        """A hash of everything that decides the score, apart from the judge's model."""
        return digest(self.model_dump(mode="json", exclude={"name"}) | self.without_credentials)

    def is_unchanged_since(self, fingerprint: str) -> bool:
        """Whether it scores as it did when a run took this fingerprint of it."""
        return fingerprint == self.fingerprint()
