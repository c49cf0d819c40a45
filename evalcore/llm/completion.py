"""A chat model's answer, read from a reply in OpenAI's shape."""

from dataclasses import dataclass, field
from typing import Any

from evalcore.llm.client import embedded_error
from evalcore.llm.endings import is_cut, refuse_failure, require_finished
from evalcore.net.errors import CallError
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.text import as_text, well_formed

# Where providers put reasoning and its signatures, which they want back unchanged with a tool's result.
_GIVEN_BACK = {
    *("content", "tool_calls", "reasoning", "reasoning_content", "reasoning_details", "reasoning_items"),
    *("thinking_blocks", "provider_specific_fields", "extra_content"),
}


@dataclass
class Completion:
    """A model's answer."""

    text: str | None
    finish_reason: str | None
    latency_ms: float
    tool_calls: list[Any] = field(default_factory=list)
    refusal: str | None = None
    reasoning: str | None = None
    malformed_call: str | None = None
    """What is known of a tool call that the provider could not read."""
    message: dict[str, Any] = field(default_factory=dict)
    """The answer as a later request must repeat it."""


def read_completion(reply: dict[str, Any], latency_ms: float) -> Completion:
    """The first choice of a reply. One that was translated from the Responses API has the original in `response`."""
    if isinstance(reply.get("response"), dict):
        require_finished(reply["response"])
    try:
        choice = reply["choices"][0]
        native = (choice.get("provider_specific_fields") or choice).get("native_finish_reason")
        reason = choice.get("finish_reason")
        if "MALFORMED_FUNCTION_CALL" in f"{native} {reason}".upper():
            return Completion(None, "stop", latency_ms, malformed_call="MALFORMED_FUNCTION_CALL")
        if choice.get("error"):
            raise embedded_error(choice["error"])
        # litellm reports `stop` for most failures, and keeps the provider's word beside it.
        refuse_failure(native)
        refuse_failure(reason)
        message = choice["message"]
        if message.get("function_call") and not message.get("tool_calls"):
            message = message | {"tool_calls": [{"function": message["function_call"]}]}
        kept = {key: well_formed(value) for key, value in message.items() if value and key in _GIVEN_BACK}
        content = message.get("content")
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        reasoning = kept.get("reasoning_content") or kept.get("reasoning")
        return Completion(
            text=None if content is None else well_formed(as_text(content)),
            finish_reason="length" if is_cut(reason) else reason,
            latency_ms=latency_ms,
            tool_calls=list(kept.get("tool_calls", ())),
            refusal=well_formed(as_text(message["refusal"])) if message.get("refusal") else None,
            reasoning=reasoning and as_text(reasoning),
            message={"role": "assistant", "content": None} | kept,
        )
    except LookupError, TypeError, AttributeError:
        raise CallError(f"the reply holds no message: {safe_excerpt(as_text(reply))}", transient=True) from None
