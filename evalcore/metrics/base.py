"""What a metric is, and what it is shown."""

from abc import abstractmethod
from collections.abc import Awaitable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from pydantic import Field

from evalcore.net.control import Meter
from evalcore.net.http import Network
from evalcore.schema.base import Name, Spec, digest
from evalcore.schema.case import Case
from evalcore.schema.result import RowResult
from evalcore.schema.transcript import Transcript

if TYPE_CHECKING:
    from evalcore.metrics.judge import Judge


@dataclass(frozen=True)
class MetricContext:
    """What metrics may need of the run that they serve."""

    network: Network
    judge: "Judge | None"


@dataclass(slots=True)
class Sample:
    """One finished row, as a metric sees it."""

    case: Case
    row: RowResult
    meter: Meter
    context: MetricContext
    repeats: Sequence[RowResult] = ()
    """All rows of the case, for a metric that looks across repeats."""

    @property
    def transcript(self) -> Transcript:
        """What was said."""
        return self.row.transcript

    @property
    def output(self) -> str:
        """The last reply's text."""
        return self.row.transcript.output or ""


class Measurement(NamedTuple):
    """What a metric found. The runner applies the threshold."""

    score: float
    """From 0 to 1; higher is better."""
    reason: str = ""
    details: dict[str, Any] | None = None
    cached: bool = False


class NotApplicableError(Exception):
    """The metric does not apply to this row, which is skipped."""


class Metric(Spec):
    """A metric is its settings and `measure`."""

    type: str
    name: Name
    """The name in results; the type by default."""
    threshold: float = Field(1.0, ge=0, le=1)
    """The lowest score that passes."""

    across_repeats: ClassVar[bool] = False

    @abstractmethod
    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        """Scores one row; it may be async. Any exception but `NotApplicableError` makes the score an error."""

    def case_needs(self) -> set[str]:
        """The fields or columns without which a row is skipped."""
        return set()

    def target_needs(self) -> set[str]:
        """What the target must be able to report, such as `retrieved` or `latency`."""
        return set()

    def judge_calls(self) -> int:
        """The judge calls that a row takes."""
        return 0

    def open(self, context: MetricContext) -> None:
        """Checks and loads, before the run, whatever the metric depends on."""

    def unpriced(self) -> list[str]:
        """What the metric itself would pay for without knowing the price."""
        return []

    def fingerprint(self) -> str:
        """A hash of everything that decides the score, apart from the judge's model."""
        return digest(self.model_dump(mode="json", exclude={"name"}))
