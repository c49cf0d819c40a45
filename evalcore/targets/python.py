"""A Python function as the target."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from evalcore.llm.prices import Pricing
from evalcore.net.endpoint import Endpoint
from evalcore.net.errors import CallError
from evalcore.net.secrets import setting
from evalcore.schema.targets import PythonSpec
from evalcore.schema.transcript import Message, openai_messages
from evalcore.targets.base import Session, Target, TargetContext
from evalcore.targets.frameworks import reply_of, reply_parts
from evalcore.targets.replies import agent_usage
from evalcore.targets.user_code import UserFunction
from evalcore.targets.user_threads import UserCodeError


@dataclass(eq=False)
class PythonSession(Session):
    """Has a session id of its own."""

    target: PythonTarget
    _id: str = field(default_factory=lambda: str(uuid.uuid4()))

    async def send(self, messages: Sequence[Message]) -> Message:
        repeatable = "history" in self.target.carries or len(messages) < 2
        return await self.target.endpoint.call(lambda: self._try(messages), self.meter, repeatable=repeatable)

    async def _try(self, messages: Sequence[Message]) -> Message:
        target = self.target
        question = messages[-1].content if messages else ""
        offered: dict[str, Any] = {"input": question, "messages": openai_messages(messages), "case": self.case.flat()}
        offered |= {"session_id": self._id} | ({"model": target.model} if target.model else {})
        self.begin_try()
        try:
            result, seconds = await target.function(self.case.id, question, **offered)
        except UserCodeError as error:
            raise CallError(f"the function {error}", transient=True) from None
        parts = reply_parts(result, "the function")
        self.meter.record(agent_usage(target.pricing, parts.get("usage"), parts.get("model")))
        return reply_of(parts, seconds * 1000)


class PythonTarget(Target):
    """Calls the function with the message, and with `messages`, `case`, `session_id` or `model` if it names them."""

    session_type = PythonSession

    def __init__(self, spec: PythonSpec, context: TargetContext) -> None:
        self.function = UserFunction(spec.call, context.network.base_dir, "target.call", spec.timeout)
        # The function keeps its own time, from when it begins. An async one may first wait for all the others.
        patient = spec.model_copy(update={"timeout": spec.timeout * (spec.concurrency + 2) + 1})
        self.endpoint = Endpoint(f"the target ({spec.call})", spec.call, patient)
        self.pricing = Pricing(None, spec.price)
        self.model = spec.model and setting(spec.model)
        self.concurrency, self.retries = spec.concurrency, spec.retries
        self.carries = frozenset({"turns", "verbatim", "tool_calls", "retrieved", "latency", "cost"})
        if "messages" in self.function.parameters:
            self.carries |= {"history", "tool_results"}

    def files(self) -> list[str]:
        return self.function.files_read()

    def settings(self) -> dict[str, str]:
        return {"target.code": self.function.code_hash()} | ({"target.model": self.model} if self.model else {})


TARGET = PythonTarget
