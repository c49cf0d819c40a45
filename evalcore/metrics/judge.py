"""Asks the plan's judge for a verdict and validates it strictly."""

from collections.abc import Callable
from typing import Any, TypeVar

from evalcore.llm.chat import ChatModel
from evalcore.metrics.verdicts import read_verdict
from evalcore.net.control import Meter
from evalcore.net.http import Network
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.base import digest
from evalcore.schema.connection import ModelSpec
from evalcore.schema.errors import EvalcoreError

T = TypeVar("T")

_ROOM = 4096


class VerdictError(EvalcoreError):
    """The judge answered, but not with a verdict."""

    def __init__(self, message: str, raw_reply: str | None) -> None:
        super().__init__(f"{message}. It said: {safe_excerpt(raw_reply or '', 200) or 'nothing'}")
        self.details = {"raw_reply": raw_reply}


class Judge:
    """The plan's judge."""

    def __init__(self, spec: ModelSpec, network: Network, *, workspace: str, cache: bool) -> None:
        self.chat = ChatModel(spec, "judge", network)

    def fingerprint(self) -> str:
        """A hash of the model and the settings that shape its verdicts."""
        return digest([self.chat.address.model, self.chat.spec.params])

    async def flush(self) -> None:
        """Saves what the judge holds back. The engine calls it with each save of rows."""

    async def ask(
        self, instructions: str, data: str, schema: dict[str, Any], read: Callable[[dict[str, Any]], T], meter: Meter
    ) -> T:
        """The verdict that `read` accepts. An unusable reply is asked for once more, and is then an error."""
        messages = [{"role": "system", "content": instructions}, {"role": "user", "content": data}]
        shape = {"type": "json_schema", "json_schema": {"name": "verdict", "strict": True, "schema": schema}}
        defaults = {"temperature": 0, "max_tokens": _ROOM, "response_format": shape}
        overrides: dict[str, Any] = {}
        for _ in range(2):
            answer = await self.chat.complete(messages, meter, defaults=defaults, overrides=overrides)
            if answer.finish_reason == "length":
                limit = "max_completion_tokens" if "max_completion_tokens" in self.chat.params else "max_tokens"
                overrides = {limit: 4 * (self.chat.params.get(limit) or _ROOM)}
                problem = "it was truncated at the token limit (finish_reason: length)"
                continue
            try:
                return read_verdict(answer.text or "", read)
            except ValueError as error:
                problem = str(error)
                reminder = f"Your last answer could not be used: {problem}. Answer with the JSON object alone."
                messages = [messages[0], {"role": "user", "content": f"{data}\n\n{reminder}"}]
        raise VerdictError(f"the judge gave no usable verdict: {problem}", answer.text or answer.refusal)
