"""Turns the loosely typed parts that an agent returns into a message and its usage."""

import re
from typing import Any

from pydantic import ValidationError

from evalcore.llm.prices import Pricing
from evalcore.net.errors import CallError
from evalcore.net.http import json_or_text
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.reasoning import is_thought
from evalcore.schema.result import Usage
from evalcore.schema.text import as_text, nests_deeper, well_formed
from evalcore.schema.transcript import MALFORMED, Message, ToolCall
from evalcore.targets.outages import DOUBT

# A row that is nested about 200 deep could be saved, but never read again.
DEEPEST = 100
_DEEPEST_CALLS = 4
CUT = {DOUBT: "the reply was cut off at a token limit; raise the limit, or set it in the plan to accept such replies"}
"""The details of a reply that can fail, but cannot pass."""
# Some tools take free text, and some logs hold Python's form of a dict.
_MEANT_AS_JSON = re.compile(r"\s*\{(?!\s*')")
_NAME_FOR_CALLS = re.compile(r"(tool|function)s?[-_]?(calls?|called|used|uses|invocations)", re.IGNORECASE)


def reply_message(
    text: Any, tool_calls: Any = None, retrieved: list[Any] | None = None, *, from_model: bool = False, **fields: Any
) -> Message:
    """The agent's reply. A value that is not text is kept as JSON.

    Reasoning within the text is set apart. An application would hide a bare model's, but an agent has sent its own.
    """
    try:
        message = Message(
            role="assistant",
            content="" if text is None else well_formed(as_text(text)),
            tool_calls=well_formed(tool_calls) if tool_calls else [],
            retrieved=None if retrieved is None else [well_formed(as_text(passage)) for passage in retrieved],
            **{name: well_formed(value) for name, value in fields.items() if value is not None},
        )
    except ValidationError:
        shown = safe_excerpt(as_text(tool_calls))
        raise CallError(f"tool calls must be a list of objects with `tool` and `arguments`, not: {shown}") from None
    if message.tool_calls and nests_deeper([[call.arguments, call.output] for call in message.tool_calls], DEEPEST):
        raise CallError(f"a tool call is nested more than {DEEPEST} deep")
    for sent, call in zip(tool_calls, message.tool_calls, strict=False) if message.tool_calls else ():
        if _is_malformed(call, is_function=isinstance(sent, dict) and "function" in sent):
            call.error = f"{MALFORMED}: {call.error or 'its arguments are not a JSON object'}"
    if isinstance(text, str) or (isinstance(text, list) and any(map(is_thought, text))):
        message.set_reasoning_apart(exposed=not from_model)
    return message


def _is_malformed(call: ToolCall, *, is_function: bool) -> bool:
    """A call that has a result was run, so at worst the report of it is cut short."""
    if not isinstance(call.arguments, str) or call.output is not None or call.is_malformed:
        return False
    must_be_json = is_function or _MEANT_AS_JSON.match(call.arguments)
    return bool(must_be_json and call.arguments.strip()) and not isinstance(json_or_text(call.arguments), dict)


def unread_calls(body: Any, path: str = "$") -> str | None:
    """Where a reply reports tool calls that were not found. Unseen, a forbidden call would pass for no call."""
    # Lists are not searched, since they may repeat the conversation with its earlier calls.
    for key, value in body.items() if isinstance(body, dict) and path.count(".") < _DEEPEST_CALLS else ():
        if value and isinstance(value, list | dict) and _NAME_FOR_CALLS.fullmatch(key):
            return f"{path}.{key}"
        if found := unread_calls(value, f"{path}.{key}"):
            return found
    return None


def agent_usage(pricing: Pricing, reported: Any, model: Any = None) -> Usage:
    """An agent's own account of a call. With no cost in it, totals leave the agent out."""
    if reported is None and model is None:
        return Usage(role="target", reported=False)
    usage = pricing.usage("target", reported, model)
    usage.reported = usage.cost_usd is not None
    return usage
