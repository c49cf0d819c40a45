"""One plan over several models."""

from datetime import datetime
from typing import Literal

from evalcore.schema.base import Record
from evalcore.schema.result import RowStatus
from evalcore.schema.run import MetricSummary, RunStatus

Routing = Literal["confirmed", "unconfirmed"]


class Verification(Record):
    """Whether a connection answers when it is asked for a model."""

    model: str
    state: Literal["not checked", "verified", "failed"] = "not checked"
    error: str | None = None
    output: str | None = None
    """What the agent answered."""
    echoed: str | None = None
    """The model or version that the agent reported."""
    routing: Routing = "unconfirmed"
    checked_at: datetime | None = None

    @property
    def routing_note(self) -> str | None:
        """What is known of which model answered a verified request."""
        if self.state != "verified":
            return None
        if self.routing == "confirmed":
            return f"confirmed: the agent reported `{self.echoed}`"
        return f"unconfirmed: the agent {f'reported `{self.echoed}`' if self.echoed else 'does not echo the model'}"


class ModelChoice(Record):
    """What a person needs to pick models for a plan."""

    provider: str | None
    """Whose models the connection takes. None for a target that needs no verification."""
    sample_request: str
    models: list[Verification]
    """The state of each chosen model."""
    checked_before: list[Verification]
    """The other results that are saved on the connection."""
    suggestions: list[str]
    """Models of the provider that litellm lists. Others are accepted too."""


class Standing(Record):
    """One model's place."""

    model: str
    run_id: str
    rank: int | None = None
    """None when rows that have no verdict could change the model's place."""
    pass_rate: float | None
    ci95: tuple[float, float] | None = None
    tied_with_best: bool | None = None
    """The paired test cannot tell it from the best, which is also true of the best. None without a rank."""
    delta: float | None = None
    """Its pass rate less the best model's, over the cases that both have a verdict for."""
    p_value: float | None = None
    status: RunStatus
    incomplete: bool = True
    total: int
    passed: int
    failed: int
    errors: int
    pending: int
    latency_ms: dict[str, float] = {}
    cost_usd: float | None = None
    target_cost_usd: float | None = None
    """The model's own part of the cost, without the judge's. None if it is not known."""
    metrics: dict[str, MetricSummary] = {}
    routing: Routing | None = None
    """Whether the agent echoed this model. None where evalcore calls the model itself."""


class LeaderboardBrief(Record):
    """A leaderboard in a list."""

    id: str
    plan: str
    project: str
    started_at: datetime
    models: list[str]


class Leaderboard(Record):
    """The models, best first."""

    id: str
    plan: str
    project: str
    workspace: str
    running: bool
    started_at: datetime
    models: list[Standing]
    notes: list[str] = []

    @property
    def exit_code(self) -> int:
        """3 if a model's result is incomplete, and otherwise 0: a weak model is an answer, not a failure."""
        return 3 if any(model.incomplete for model in self.models) else 0


class CaseLine(Record):
    """One case across the models."""

    case_id: str
    position: int
    title: str
    statuses: dict[str, RowStatus]
    """By run id. With repeats it is the worst so far, and `pass` only once all have passed."""
