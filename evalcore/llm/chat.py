"""Chat completions."""

import functools
import re
import time
from collections.abc import Awaitable
from typing import Any

from evalcore.llm import through_litellm
from evalcore.llm.adapt import LIMITS, SAMPLING, Messages, adapted, needs_responses, opened_by_user
from evalcore.llm.client import ModelClient
from evalcore.llm.complaints import blames_the_value, is_filtered, is_malformed_call, quirks_behind
from evalcore.llm.completion import Completion, read_completion
from evalcore.llm.prices import CHARACTERS_PER_TOKEN, table_entry
from evalcore.net.control import Meter
from evalcore.net.errors import CallError
from evalcore.net.http import Network
from evalcore.net.loop import in_daemon_thread
from evalcore.net.secrets import safe_excerpt, scrub_all
from evalcore.schema.connection import ModelSpec
from evalcore.schema.result import Role
from evalcore.schema.text import as_text

# Each of these takes at least one token: a word, or three characters of a script that has no spaces.
_UNSPACED = "\u3040-\u9fff\uac00-\ud7af"
_AT_LEAST_A_TOKEN = rf"[{_UNSPACED}]{{1,3}}|[^\s{_UNSPACED}]+"
_SMALLEST_CONTEXT = 512


class ChatModel(ModelClient):
    """A chat model, with limits, retries and cost."""

    def __init__(self, spec: ModelSpec, role: Role, network: Network) -> None:
        super().__init__(spec, role, network)
        address = self.address
        self.own_limit = any(self.params.get(name) for name in LIMITS)
        """Whether the plan itself limits a reply's tokens."""
        known = {
            "chat": address.name.startswith("responses/") or (not spec.api_base and self._lacks_chat()),
            "opening": not address.direct,
            "turn order": address.provider in ("mistral", "codestral"),
        }
        self._known_quirks = {quirk for quirk, applies in known.items() if applies}

    async def complete(
        self,
        messages: Messages,
        meter: Meter,
        *,
        defaults: dict[str, Any] | None = None,
        overrides: dict[str, Any] | None = None,
    ) -> Completion:
        """Asks the model. The plan's `params` win over `defaults`, and `overrides` win over both."""
        if self.role != "target":
            messages = [{key: part if key == "role" else scrub_all(part) for key, part in m.items()} for m in messages]
        merged = (defaults or {}) | self.params | (overrides or {}) | {"messages": messages or opened_by_user([])}
        request = {name: value for name, value in merged.items() if value is not None}
        if "max_completion_tokens" in request:
            request.pop("max_tokens", None)
        if "thinking" in request:
            self._leave_room_to_think(request)
        paced = self.endpoint.limiter.tokens
        estimate = len(as_text(messages)) // CHARACTERS_PER_TOKEN if paced else 0
        return await self.endpoint.call(lambda: self._try(request, meter, estimate), meter, tokens=estimate)

    def _leave_room_to_think(self, request: dict[str, Any]) -> None:
        """Claude counts thinking within `max_tokens`, and takes no temperature with it."""
        budget = request["thinking"].get("budget_tokens") if isinstance(request["thinking"], dict) else None
        if isinstance(budget, int):
            if "max_tokens" in request and not self.own_limit:
                request["max_tokens"] += budget
            if "temperature" not in self.params:
                request.pop("temperature", None)

    async def _try(self, request: dict[str, Any], meter: Meter, estimate: int) -> Completion:
        limiter = self.endpoint.limiter
        refused = limiter.state.refused | self._known_quirks
        while True:
            sent, changes = adapted(request, refused)
            started = time.perf_counter()
            try:
                reply = await self._send(sent, refused)
                break
            except CallError as error:
                if answer := _answer_in(error, started):
                    return answer
                # In a thread, since some changes import litellm, which would hold up every call in flight.
                find = functools.partial(self._next_quirk, error, request, sent, refused)
                if error.transient or not (quirk := await in_daemon_thread(find)):
                    raise
                refused.add(quirk)
        latency_ms = (time.perf_counter() - started) * 1000
        # Only a change that got an answer is kept for the other calls.
        limiter.state.refused |= refused - self._known_quirks
        tier = reply.get("service_tier") or sent.get("service_tier")
        usage = self.pricing.usage(self.role, reply.get("usage"), reply.get("model"), tier)
        if changes:
            usage.adapted = changes
        if reply.get("usage") or reply.get("choices"):
            meter.record(usage)
        if limiter.tokens and usage.input_tokens:
            limiter.tokens.charge(usage.input_tokens + usage.output_tokens - estimate)
        _require_whole_prompt(sent["messages"], usage.input_tokens)
        return read_completion(reply, latency_ms)

    def _send(self, request: dict[str, Any], refused: set[str]) -> Awaitable[dict[str, Any]]:
        if not needs_responses(request, refused):
            return self.post("/chat/completions", "acompletion", request)
        if self.route:
            url = self.url("/responses")
            return through_litellm.bridged(self.address, self.spec, request, self.route, url, self.headers)
        model = through_litellm.responses_name(self.address.provider, self.address)
        return self._translated_reply("acompletion", request, model)

    def _next_quirk(
        self, error: CallError, request: dict[str, Any], sent: dict[str, Any], refused: set[str]
    ) -> str | None:
        """The likeliest cause of a refusal that a change of the request can remove."""
        suspects = [*quirks_behind(error, sent), *(["chat"] if error.status == 404 and self._lacks_chat() else [])]
        now = adapted(request, refused)
        for quirk in suspects:
            if not self._is_the_plans_mistake(quirk, error) and adapted(request, refused | {quirk}) != now:
                return quirk
        return None

    def _is_the_plans_mistake(self, quirk: str, error: CallError) -> bool:
        """A wrong value that the plan itself sets is the user's to correct."""
        if quirk == "output limit":
            return self.own_limit
        if quirk == "json_schema":
            return "response_format" in self.params and "invalid schema" in error.body.lower()
        is_own = self.own_limit if quirk in LIMITS else quirk in SAMPLING and quirk in self.params
        return is_own and blames_the_value(error)

    def _lacks_chat(self) -> bool:
        return self.address.provider == "openai" and table_entry(self.address.model).get("mode") == "responses"


def _answer_in(error: CallError, started: float) -> Completion | None:
    """What the model or its filter did, where a provider reports that as an error."""
    latency_ms = (time.perf_counter() - started) * 1000
    if is_malformed_call(error):
        return Completion(None, "stop", latency_ms, malformed_call=safe_excerpt(error.body, 1000))
    return Completion(None, "content_filter", latency_ms) if is_filtered(error) else None


def _require_whole_prompt(messages: Messages, tokens_read: int) -> None:
    """Ollama and some gateways cut a prompt that does not fit, and only the count of tokens shows it."""
    if tokens_read < _SMALLEST_CONTEXT:
        return
    text = " ".join(as_text(message.get("content") or "") for message in messages)
    if len(text) > tokens_read and tokens_read < 0.9 * (least := len(re.findall(_AT_LEAST_A_TOKEN, text))):
        raise CallError(
            f"the model read only {tokens_read} tokens of a prompt that has at least {least}, so its server cut the "
            "prompt; give the model a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH)"
        )
