"""A conversation whose user messages are written in the row."""

from evalcore.drivers.conversation import Conversation, agent_ended, exchange, script_of
from evalcore.drivers.turn_checks import TurnChecks, checked_fields
from evalcore.metrics.base import Metric
from evalcore.metrics.registry import ROW_METRICS
from evalcore.net.control import Meter
from evalcore.schema.case import Case
from evalcore.schema.result import Role
from evalcore.schema.transcript import Message, Transcript
from evalcore.targets.base import Session


class Scripted(Conversation):
    """Sends the row's `turns` one by one. It needs no model."""

    def metrics(self) -> list[Metric]:
        shared = [spec for spec in self.plan.metrics if spec.get("type") in ROW_METRICS]
        return [TurnChecks(type="turn_checks", name="turn_checks", options=shared)]

    def problem_with(self, case: Case) -> str | None:
        script = script_of(case)
        if not script:
            other = ", or set conversation.strategy: simulation" if case.goal else ""
            return f"it has no `turns`; give a list of user messages{other}"
        checked = [number for number, turn in enumerate(script, 1) if checked_fields(turn)]
        if not (checked or self.plan.metrics or any(getattr(case, field) is not None for field in ROW_METRICS)):
            return "nothing would score it; add `metrics` to the plan, or checks such as `expected` to a turn"
        if checked and checked[-1] > (self.settings.max_turns or len(script)):
            return f"turn {checked[-1]} has checks but lies past conversation.max_turns; raise or remove that limit"
        return super().problem_with(case)

    def most_calls(self, case: Case) -> dict[Role, int]:
        return {"target": len(script_of(case)[: self.settings.max_turns]) + self.opening_calls(case)}

    async def drive(self, case: Case, session: Session, transcript: Transcript, meter: Meter) -> None:
        await self.begin(case, session, transcript)
        script = script_of(case)
        allowed = script[: self.settings.max_turns]
        for turn in allowed:
            if agent_ended(transcript):
                return
            await exchange(session, transcript, Message(role="user", content=turn.content))
        transcript.ended = "max_turns" if len(allowed) < len(script) else "script_finished"
