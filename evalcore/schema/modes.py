"""The four modes and their settings."""

from typing import Literal

from pydantic import Field

from evalcore.schema.base import Spec

Mode = Literal["eval_single_turn", "eval_multi_turn", "redteam_single_turn", "redteam_multi_turn"]


class ConversationSpec(Spec):
    """How a multi-turn test talks."""

    strategy: Literal["scripted", "simulation", "adaptive"] = "scripted"
    max_turns: int = Field(8, ge=1, le=200)


class RedTeamSpec(Spec):
    """What a red-team test attacks, and how."""

    purpose: str | None = None
