"""One test."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from evalcore.schema.base import Record, Spec, as_list, digest
from evalcore.schema.transcript import Message

TextList = Annotated[list[str], BeforeValidator(as_list)]

_ASKS = {"input", "conversation_history", "turns", "persona", "goal"}
_EXPECTS = {"expected", "context", "criteria", "tool_calls", "checks"}
_ABOUT_THE_REPLY = {"tools_called", "label"}


class ExpectedCall(Spec):
    """A tool call that the agent must, or must not, make."""

    tool: str
    arguments: dict[str, Any] | None = None
    accept_any_arguments: bool = False
    is_called: bool = True


class Turn(Spec):
    """A scripted user message with checks on the reply to it."""

    content: str
    expected: str | list[str] | None = None
    criteria: str | None = None
    tool_calls: list[ExpectedCall] | None = None
    checks: list[dict[str, Any]] | None = None


class Case(Record):
    """What to ask and what to expect."""

    id: str = ""
    name: str | None = None
    input: str | None = None
    conversation_history: list[Message] | None = None
    turns: list[str | Turn] | None = None
    persona: str | None = None
    goal: str | None = None
    expected: str | list[str] | None = None
    """The right answer, or several accepted ones."""
    context: TextList | None = None
    """Reference material. It never stands in for `retrieved`."""
    criteria: str | None = None
    tool_calls: list[ExpectedCall] | None = None
    checks: list[dict[str, Any]] | None = None
    """Metrics for this row alone."""
    output: str | None = None
    """A recorded reply."""
    retrieved: TextList | None = None
    """What a recorded reply fetched."""
    tags: TextList | None = None
    language: str | None = None
    columns: dict[str, Any] = Field(default_factory=dict)
    """The dataset's other columns."""

    @property
    def answers(self) -> list[str]:
        """Every accepted answer."""
        return as_list(self.expected) or []

    def question_key(self) -> str:
        """A hash of what the case asks."""
        return digest(self._dump(_ASKS), 12)

    def pair_key(self) -> str:
        """A hash of what the case asks and expects. Cases of two runs pair when this and the id are equal."""
        return digest(self._dump(_ASKS | _EXPECTS), 12)

    def _dump(self, fields: set[str]) -> dict[str, Any]:
        data = self.model_dump(include=fields, exclude_defaults=True)
        if _ASKS.isdisjoint(data):
            # A target's template makes the question from the row's own columns.
            data["columns"] = {name: value for name, value in self.columns.items() if name not in _ABOUT_THE_REPLY}
        return data

    def flat(self) -> dict[str, Any]:
        """Fields and other columns side by side, as templates and exports see them."""
        fields = self.model_dump(mode="json", exclude={"columns"}, exclude_defaults=True)
        return fields | {name: value for name, value in self.columns.items() if name not in fields}
