"""What every driver offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from evalcore.metrics.base import Metric
from evalcore.net.control import Meter
from evalcore.schema.case import Case
from evalcore.schema.plan import Plan
from evalcore.schema.result import Role
from evalcore.schema.transcript import Transcript
from evalcore.targets.base import Capability, Session

if TYPE_CHECKING:
    from evalcore.llm.chat import ChatModel
    from evalcore.metrics.judge import Judge


@dataclass(frozen=True)
class DriverContext:
    """What a driver may need of the run that it serves."""

    model: ChatModel | None
    judge: Judge | None
    carries: frozenset[Capability]
    """What the target can carry. A driver never learns its kind."""


class Driver(ABC):
    """Conducts one case's conversation."""

    rows_per_batch: int = 500
    calls_to_prepare: int = 0
    """The most calls that `prepare` makes to the target for a whole run."""

    def __init__(self, plan: Plan, context: DriverContext) -> None:
        self.plan = plan
        self.context = context

    def generated_cases(self) -> Iterable[Case] | None:
        """The cases, with ids, of a plan that needs no dataset. The same settings give the same cases."""
        return None

    def metrics(self) -> list[Metric]:
        """The metrics that the mode itself scores with."""
        return []

    def problem_with(self, case: Case) -> str | None:
        """Why this case cannot be run, with the mend. It is asked before the run."""
        if case.conversation_history and "history" not in self.context.carries:
            return "it has a `conversation_history`, which this target is never sent; pass it {{ messages }}"
        return None

    @abstractmethod
    def most_calls(self, case: Case) -> dict[Role, int]:
        """An upper bound on the calls that the conversation takes, without retries and metrics."""

    async def prepare(self, new_session: Callable[[], Session]) -> None:  # noqa: B027
        """Does what must come before a case's conversation, in sessions of its own."""

    @abstractmethod
    async def drive(self, case: Case, session: Session, transcript: Transcript, meter: Meter) -> None:
        """Holds the conversation, adding to the transcript as it goes, so that a failure keeps what was said."""
