"""Reads an HTTP reply, whole or streamed, into the parts of a message."""

from collections.abc import AsyncIterator, Mapping
from itertools import starmap
from typing import Any

from evalcore.llm.client import embedded_error
from evalcore.net.errors import CallError, status_error
from evalcore.net.events import Event, EventReader
from evalcore.net.http import HttpReply, json_or_text, parse_json
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.http import HttpSpec, Stream
from evalcore.schema.reasoning import is_thought
from evalcore.schema.text import as_text, well_formed
from evalcore.targets.outages import possible_failure, reported_failure
from evalcore.targets.parts import Earlier, Parts
from evalcore.targets.paths import JsonPath, Matcher, suggest_paths
from evalcore.targets.protocols import Protocol, protocol_named, recognise
from evalcore.targets.protocols.choices import FinishReasons, FirstChoice
from evalcore.targets.protocols.rules import Reading, names_of
from evalcore.targets.replies import unread_calls

_EVENTS_KEPT_FOR_ADVICE = 20
_EVENTS_TO_RECOGNISE = 5
_KEEP_ALIVES = ("ping", "heartbeat", "keepalive", "keep-alive")
_FAILURES = ("RUN_ERROR", "response.failed", "response.error", "thread.run.failed")
_RESPONSE_ERROR = JsonPath("$.response.error", "")
# A stream that the plan describes by hand may be a known protocol's, which then supplies only its calls and its end.
_ONLY_WATCHED = frozenset({"text", "reasoning", "retrieved", "usage", "model", "session_id"})


class Extractor:
    """The compiled `protocol`, `response`, `stream` and `blocked` settings of a target."""

    def __init__(self, spec: HttpSpec) -> None:
        self.protocol = protocol_named(spec.protocol) if spec.protocol else None
        self.stream = spec.stream or (Stream() if spec.protocol else None)
        self.paths = {key: JsonPath(path, f"target.response.{key}") for key, path in spec.response if path}
        self.blocked = Matcher(spec.blocked, "target.blocked") if spec.blocked else None
        self.events = {
            key: Matcher(match, f"target.stream.{key}")
            for key in ("filter", "end", "error")
            if (match := getattr(self.stream, key, None))
        }
        self.finish_reasons = FinishReasons() if self.stream and "end" not in self.events else None

    async def read(
        self, reply: HttpReply, sent: Mapping[str, Any] | None = None, earlier: Earlier = frozenset()
    ) -> Parts:
        """The parts of the reply to a request with these values. Anything missing or broken is an error."""
        reader = _ReplyReader(self, {"input": None, "request_id": None, **(sent or {})}, earlier, reply.status)
        kind = reply.headers.get("content-type", "")
        if reply.status >= 300 or (self.protocol and kind.startswith("application/json")):
            return reader.read_whole(await reply.text(), reply.headers)
        if self.stream:
            return await reader.read_stream(reply, self.stream)
        if kind.startswith("text/event-stream"):
            raise CallError(f"the reply is an event stream; add {await _setting_for(reply)} to the target")
        return reader.read_whole(await reply.text(), reply.headers)


class _ReplyReader:
    """Reads one reply, by the target's protocol and by its own paths, which take the protocol's place."""

    def __init__(self, settings: Extractor, sent: Mapping[str, Any], earlier: Earlier, status: int) -> None:
        self._settings, self._paths, self._sent, self._status = settings, settings.paths, sent, status
        self._parts = Parts()
        self._seen: list[tuple[Any, tuple[object, ...]]] = []
        self._reading: Reading | None = None
        self._must_finish = bool(settings.protocol) or "end" in settings.events
        self._unread: Reading | None = None
        """Reads the protocol's calls for as long as the plan's own path has found no place for any."""
        if protocol := settings.protocol:
            self._reading = Reading(protocol.rules, self._parts, sent, {*self._paths, *settings.events}, earlier)
            if "tool_calls" in self._paths:
                self._unread = Reading(protocol.rules, Parts(), sent, _ONLY_WATCHED | {"end"}, earlier)

    def read_whole(self, body: str, headers: Mapping[str, str]) -> Parts:
        """The parts of a reply that is one document."""
        parts, blocked = self._parts, self._settings.blocked
        is_json = "text" in self._paths or self._reading
        data = parse_json(body) if is_json and self._status < 300 and not blocked else json_or_text(body)
        if blocked and blocked.matches(data, status=self._status):
            return self._blocked(self._text(data) or body)
        if self._status >= 300:
            raise status_error(self._status, body, headers)
        if not body.strip():
            raise CallError(f"the reply (HTTP {self._status}) has no body")
        self._seen = [(data, names_of(data))]
        self._collect(data, names_of(data), whole=True)
        if (text := self._text(data) if is_json else body) is not None:
            parts.text.put("", text, piece=False)
        parts.first_token_at = None
        self._check_whole(data)
        self._require_calls()
        self._require_text(body)
        if self._reading and not parts.finished and "text" not in self._paths:
            raise CallError(f"the reply says that it is not finished: {safe_excerpt(body)}", transient=True)
        return parts

    def _check_whole(self, data: Any) -> None:
        """Refuses a document that would be scored as less than it says."""
        paths, parts = self._paths, self._parts
        if "error" in paths and "text" in paths:
            if failure := reported_failure(data, text := parts.text.joined()):
                raise embedded_error(f"{failure} in {safe_excerpt(as_text(data))}")
            parts.failure_flag = possible_failure(data, text)
        if (
            "tool_calls" in paths
            and not (parts.calls or paths["tool_calls"].all(data))
            and (found := unread_calls(data))
        ):
            raise CallError(
                f"the reply has tool calls at {found}, where {paths['tool_calls'].text} does not find them; "
                "set `response.tool_calls` of an `http` target to that"
            )

    async def read_stream(self, reply: HttpReply, stream: Stream) -> Parts:
        """The parts of a reply that arrives as events."""
        parts, events, first_choice = self._parts, EventReader(sse=stream.format == "sse"), FirstChoice()
        try:
            async for event in _events(reply, events):
                if self._take_event(event, first_choice.of(json_or_text(event.data)), stream):
                    break
            else:
                self._require_end(events)
            if not parts.blocked:
                first_choice.require_whole()
                self._check_finish_reason(first_choice)
        finally:
            reply.partial_text = well_formed(parts.text.joined())
        if "tool_calls" in self._paths and self._reading and self._reading.parts.calls:
            parts.calls = self._reading.parts.calls
        parts.cut = bool(self._reading and self._reading.parts.cut)
        self._require_calls()
        self._require_text(events.opening)
        return parts

    def _check_finish_reason(self, choice: FirstChoice) -> None:
        if reasons := self._settings.finish_reasons:
            reasons.are_given |= choice.finished
            if choice.is_open:
                reasons.require()
                self._parts.lacks_finish_reason = True

    def _take_event(self, event: Event, data: Any, stream: Stream) -> bool:
        """Adds an event to the parts, and says whether it was the last."""
        settings = self._settings
        names = names_of(data, event.name, event.data.strip())
        hits = {key: matcher.matches(data, names=names) for key, matcher in settings.events.items()}
        if settings.blocked and settings.blocked.matches(data, names=names, status=self._status):
            self._blocked(self._text(data) or event.data)
            return True
        if hits["error"] or any(name in _FAILURES for name in names):
            raise embedded_error(_RESPONSE_ERROR.first(data) or data)
        if isinstance(data, str) and self._must_be_json(event, is_end=hits.get("end", False)):
            raise CallError(f"a stream event is not JSON: {safe_excerpt(data)}", transient=True)
        self._note(data, names)
        self._collect(data, names, whole=stream.mode == "cumulative")
        last = hits.get("end", False)
        has_text = "text" in self._paths or not settings.protocol
        if has_text and hits.get("filter", event.name not in _KEEP_ALIVES) and event.data != "[DONE]":
            self._take_text(event, data, stream, last=last)
        return last or bool(settings.protocol and self._reading and self._reading.ended)

    def _must_be_json(self, event: Event, *, is_end: bool) -> bool:
        text, protocol = event.data.strip(), self._settings.protocol
        if text.startswith("{"):
            return bool(protocol) or "text" in self._paths
        # A proxy or a crashed handler may write its complaint into the stream.
        is_marker = is_end or text.strip("[]").lower() in ("", "done", *_KEEP_ALIVES)
        return bool(protocol) and event.name == "message" and not is_marker

    def _note(self, data: Any, names: tuple[object, ...]) -> None:
        if len(self._seen) < _EVENTS_KEPT_FOR_ADVICE:
            self._seen.append((data, names))
        if not self._reading and len(self._seen) <= _EVENTS_TO_RECOGNISE and (protocol := recognise(data, names)):
            self._reading = Reading(protocol.rules, Parts(), self._sent, _ONLY_WATCHED | self._settings.events.keys())
            self._must_finish |= protocol.always_ends

    def _take_text(self, event: Event, data: Any, stream: Stream, *, last: bool) -> None:
        if "text" in self._paths and not (last and isinstance(data, str)):
            text = self._text(data)
        else:
            text = None if last else event.data
        if text is not None:
            pieces = self._parts.text.get("", [])
            # A last event often repeats the whole reply.
            repeats = last and len(pieces) > 1 and text.startswith("".join(pieces))
            if text and (repeats or stream.mode == "cumulative"):
                pieces.clear()
            self._parts.add_text("", text, piece=True)

    def _blocked(self, text: str) -> Parts:
        self._parts.blocked, self._parts.fallback_text = True, text
        return self._parts

    def _text(self, data: Any) -> str | None:
        found = self._paths["text"].all(data) if "text" in self._paths else []
        if len(found) > 1 and any(map(is_thought, found)):
            return as_text(found)
        texts = [as_text(value) for value in found if value is not None]
        return "\n".join(texts) if texts else None

    def _collect(self, data: Any, names: tuple[object, ...], *, whole: bool) -> None:
        """Takes all but the text. A document that is `whole` replaces what earlier ones gave."""
        paths, parts = self._paths, self._parts
        if "error" in paths and (error := next(filter(None, paths["error"].all(data)), None)):
            raise embedded_error(error)
        if self._reading:
            self._reading.take(data, names)
        if "retrieved" in paths and (passages := paths["retrieved"].items(data)) is not None:
            parts.retrieved = passages if whole else [*(parts.retrieved or []), *passages]
        if self._unread:
            self._unread.take(data, names)
        if "tool_calls" in paths and (calls := paths["tool_calls"].items(data)) is not None:
            self._unread = None
            if whole:
                parts.calls = calls or parts.calls
            else:
                parts.add_streamed_calls(calls)
        if "version" in paths and (named := [value for value in paths["version"].all(data) if value is not None]):
            parts.version = ", ".join(dict.fromkeys(map(as_text, named)))
        if "reasoning" in paths and (thought := paths["reasoning"].first(data)):
            parts.reasoning.put("", as_text(thought), piece=not whole)
        if "usage" in paths and (usage := paths["usage"].first(data)) is not None:
            parts.add_usage("", usage)
        for key in ("model", "session_id"):
            if key in paths and (value := paths[key].first(data)) is not None:
                setattr(parts, key, value)

    def _require_calls(self) -> None:
        if self._unread and self._unread.parts.calls:
            raise CallError(
                f"the reply has tool calls, and {self._paths['tool_calls'].text} does not find them; "
                "remove `response.tool_calls`, so that the protocol reads them"
            )

    def _require_end(self, events: EventReader) -> None:
        if self._reading and self._reading.parts.finished:
            return
        if self._settings.protocol and self._recognised() is not self._settings.protocol:
            self._require_text(events.opening)
        if self._must_finish:
            raise CallError("the stream closed before its end event", transient=True)
        if events.broke_off:
            raise CallError("the stream broke off in the middle of an event", transient=True)

    def _recognised(self) -> Protocol | None:
        return next(filter(None, starmap(recognise, self._seen)), None)

    def _require_text(self, body: str) -> None:
        parts, protocol = self._parts, self._settings.protocol
        if parts.text or parts.fallback_text or parts.calls or parts.blocked:
            return
        other = self._recognised()
        advice = f" It looks like `protocol: {other.name}`." if other and other is not protocol else ""
        if protocol and "text" not in self._paths:
            fault = f"the reply holds no text and no tool call of the `{protocol.name}` protocol."
        else:
            path = self._paths["text"].text if "text" in self._paths else "the whole event"
            fault = f"response.text ({path}) matches nothing.{suggest_paths(path, [data for data, _ in self._seen])}"
        raise CallError(f"{fault}{advice} The reply was: {safe_excerpt(body)}")


async def _events(reply: HttpReply, reader: EventReader) -> AsyncIterator[Event]:
    while True:
        chunk = await reply.read_chunk()
        for event in reader.feed(chunk):
            yield event
        if not chunk:
            return


async def _setting_for(reply: HttpReply) -> str:
    """What a target needs to read an event stream, going by its first events."""
    left = _EVENTS_TO_RECOGNISE
    async for event in _events(reply, EventReader(sse=True)):
        data = json_or_text(event.data)
        if protocol := recognise(data, names_of(data, event.name)):
            return f"`protocol: {protocol.name}`"
        if not (left := left - 1):
            break
    return "`stream: sse`"
