"""The rules by which a protocol's file says what each event means."""

from collections.abc import Iterable, Mapping, Set
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, PlainValidator
from pydantic.dataclasses import dataclass

from evalcore.llm.client import embedded_error
from evalcore.llm.endings import is_cut, refuse_failure
from evalcore.net.errors import CallError
from evalcore.net.http import json_or_text
from evalcore.net.template import fill
from evalcore.schema.base import as_list
from evalcore.schema.text import as_text
from evalcore.targets.parts import Earlier, Parts
from evalcore.targets.paths import JsonPath

type Several[T] = Annotated[tuple[T, ...], BeforeValidator(as_list)]
type Paths = Several[Annotated[JsonPath, PlainValidator(lambda text: JsonPath(text, "protocol"))]]

STRICT = ConfigDict(extra="forbid", defer_build=True)


def names_of(data: Any, *outer: object) -> tuple[object, ...]:
    """What an event is known by: the names that its stream gives it, and the `type`, `event` or `role` in its JSON."""
    return (*outer, data.get("type"), data.get("event"), data.get("role")) if isinstance(data, dict) else outer


@dataclass(frozen=True, config=STRICT)
class Condition:
    """Picks out events. Every key that is given must hold."""

    event: Several[str] = ()
    """One of the event's names."""
    has: Paths = ()
    """Finds a value other than null, false or empty."""
    equals: Several[Any] = ()
    """One of the values that `has` must find. It may be a placeholder of the request."""
    lacks: Paths = ()

    def holds(self, data: Any, names: tuple[object, ...], sent: Mapping[str, Any]) -> bool:
        """Whether the event is meant."""
        if self.event and not any(name in self.event for name in names):
            return False
        if self.lacks and any(_found(self.lacks, data)):
            return False
        if not self.has:
            return True
        found = _found(self.has, data)
        return any(fill(value, sent) in found for value in self.equals) if found and self.equals else any(found)


@dataclass(frozen=True, config=STRICT)
class Rule(Condition):
    """Takes parts of the reply from the events that it picks out. Several paths are read in their order."""

    each: Paths = ()
    """The rest of the rule applies to each value found here, and not to the event."""
    after: tuple[Condition, ...] = ()
    """Of those values, only the ones after the last that meets a condition. The first condition to be met counts."""
    once: bool = False
    """Only the first event that is picked out counts."""
    only_new: bool = False
    """A value whose id and text came in an earlier turn is passed over."""
    keep: bool = False
    """The text and reasoning so far stay in the reply, whatever later events clear or replace."""
    clear: Several[Literal["text", "reasoning", "tool_calls", "usage", "task_id", "open"]] = ()
    id: Paths = ()
    """Which block of text, tool call or model call the parts belong to."""
    piece: bool = False
    """Text and arguments continue what came before, and do not replace it."""
    mute: bool = False
    """This block's text is no part of the reply."""
    text: Paths = ()
    fallback_text: Paths = ()
    """The text of a reply that has no other."""
    reasoning: Paths = ()
    call_id: Paths = ()
    tool: Paths = ()
    arguments: Paths = ()
    result: Paths = ()
    tool_error: Paths = ()
    by_tool: bool = False
    """`tool` lists names between semicolons, and the arguments and the result are JSON objects with a key for each."""
    retrieved: Paths = ()
    usage: Paths = ()
    model: Paths = ()
    session_id: Paths = ()
    task_id: Paths = ()
    interrupts: Paths = ()
    state: Paths = ()
    state_patch: Paths = ()
    finish_reason: Paths = ()
    """The model's own, which may tell of a failure or a token limit."""
    opens: Paths = ()
    """The id of something that must be closed before the reply is whole."""
    closes: Paths = ()
    rules: tuple[Rule, ...] = ()
    then: Literal["end", "may_end", "go_on", "block", "fail"] | None = None
    """`end` is the last event. After `may_end` the stream may close, until a `go_on` begins another round.

    `block` is a guardrail's.
    """
    reason: Paths = ()
    """Why the reply failed."""

    def gives(self, part: str) -> bool:
        """Whether this rule, or one within it, reads a part."""
        return bool(getattr(self, part)) or any(rule.gives(part) for rule in self.rules)


class Reading:
    """Applies a protocol's rules to the events of one reply."""

    def __init__(
        self,
        rules: Iterable[Rule],
        parts: Parts,
        sent: Mapping[str, Any],
        left_out: Set[str],
        earlier: Earlier = frozenset(),
    ) -> None:
        """`sent` has the request's values. The parts that are `left_out` are read in some other way."""
        self._rules, self._sent, self._left_out = rules, sent, left_out
        self._earlier = earlier
        self._applied: set[int] = set()
        self._open: set[str] = set()
        self._muted: set[str] = set()
        self._block: str | None = None
        self._round, self._between_rounds = 0, False
        self.parts = parts
        self.ended = False

    def take(self, data: Any, names: tuple[object, ...]) -> None:
        """Adds an event to the parts. It raises if the event reports a failure."""
        self._apply(self._rules, data, names)

    def _apply(self, rules: Iterable[Rule], data: Any, names: tuple[object, ...]) -> None:
        for rule in rules:
            if rule.holds(data, names, self._sent):
                for item in self._items(rule, data):
                    # This runs for each rule on each word of a stream, so what a rule lacks costs no call.
                    if rule.keep or rule.clear:
                        self._clear(rule)
                    self._take_parts(rule, item)
                    self._take_progress(rule, item)
                    if rule.rules:
                        self._apply(rule.rules, item, names_of(item) if rule.each else names)
                    if rule.then:
                        self._conclude(rule, item)

    def _items(self, rule: Rule, data: Any) -> list[Any]:
        if rule.once:
            if id(rule) in self._applied:
                return []
            self._applied.add(id(rule))
        items = _found(rule.each, data) if rule.each else [data]
        for mark in rule.after:
            if places := [place for place, item in enumerate(items) if mark.holds(item, names_of(item), self._sent)]:
                items = items[places[-1] + 1 :]
                break
        return [item for item in items if self._is_new(rule, item)] if rule.only_new else items

    def _is_new(self, rule: Rule, item: Any) -> bool:
        if (key := _first(rule.id, item)) is None:
            return True
        self.parts.seen.add(said := (as_text(key), _text(rule.text, item)))
        return said not in self._earlier

    def _clear(self, rule: Rule) -> None:
        parts = self.parts
        if rule.keep:
            parts.text.keep()
            parts.reasoning.keep()
        for part in set(rule.clear) - self._left_out:
            if part == "task_id":
                parts.task_id = None
            elif part == "open":
                self._open.clear()
            elif part == "tool_calls":
                parts.clear_calls()
            else:
                {"text": parts.text, "reasoning": parts.reasoning, "usage": parts.usages}[part].clear()

    def _take_parts(self, rule: Rule, item: Any) -> None:
        parts, left_out, key = self.parts, self._left_out, _first(rule.id, item)
        block = self._block_of(rule, key) if rule.text or rule.fallback_text or rule.reasoning or rule.mute else ""
        if (rule.text or rule.fallback_text) and "text" not in left_out and block not in self._muted:
            if (text := _text(rule.text, item)) is not None:
                parts.add_text(block, text, piece=rule.piece)
            parts.fallback_text = _text(rule.fallback_text, item) or parts.fallback_text
        if rule.reasoning and "reasoning" not in left_out and (text := _text(rule.reasoning, item)):
            parts.reasoning.put(block, text, piece=rule.piece)
        if "tool_calls" not in left_out and (rule.tool or rule.arguments or rule.result or rule.tool_error):
            self._take_calls(rule, item, key)
        if rule.usage and "usage" not in left_out and (usage := _first(rule.usage, item)):
            parts.add_usage(f"round {self._round}" if key is None else as_text(key), usage)
        for path in rule.retrieved if "retrieved" not in left_out else ():
            if (passages := path.items(item)) is not None:
                parts.retrieved = list(dict.fromkeys(map(as_text, [*(parts.retrieved or ()), *passages])))
        for name, paths in (("model", rule.model), ("session_id", rule.session_id), ("task_id", rule.task_id)):
            if paths and name not in left_out and (value := _first(paths, item)):
                setattr(parts, name, value)

    def _block_of(self, rule: Rule, key: Any) -> str:
        # Where blocks have no ids, what follows a tool call is a new one.
        block = f"after {len(self.parts.calls)}" if key is None else as_text(key)
        if rule.id and (rule.mute or (rule.piece and rule.text)):
            # A piece may leave out the id of the block that it continues.
            self._block = block = (key is None and self._block) or block
        if rule.mute:
            self._muted.add(block)
        return block

    def _take_progress(self, rule: Rule, item: Any) -> None:
        parts = self.parts
        if rule.finish_reason and (reason := _first(rule.finish_reason, item)):
            refuse_failure(reason)
            parts.cut = is_cut(reason)
        if rule.opens or rule.closes:
            self._open.update(map(as_text, _found(rule.opens, item)))
            self._open.difference_update(map(as_text, _found(rule.closes, item)))
        if rule.interrupts:
            parts.interrupts = _found(rule.interrupts, item)
        if rule.state or rule.state_patch:
            whole = [[{"op": "replace", "path": "", "value": state}] for state in _found(rule.state, item)]
            parts.state_changes += whole + _found(rule.state_patch, item)

    def _take_calls(self, rule: Rule, item: Any, key: Any) -> None:
        tool, arguments, result = (_first(paths, item) for paths in (rule.tool, rule.arguments, rule.result))
        found = [(key, tool, arguments, result)]
        if rule.by_tool:
            names = as_text(tool).split(";")
            found = [([key, n], name, _share(arguments, name), _share(result, name)) for n, name in enumerate(names)]
        for place, name, given, output in found:
            call_id = _first(rule.call_id, item)
            if call := self.parts.add_to_call(place, call_id, name, given, piece=rule.piece):
                if error := _first(rule.tool_error, item):
                    call.output, call.error = None, error
                elif output is not None:
                    call.output = output
            elif output is not None:
                self.parts.late_results[as_text(call_id)] = output

    def _conclude(self, rule: Rule, item: Any) -> None:
        if rule.then == "fail":
            raise embedded_error(_first(rule.reason, item) or item)
        if rule.then == "block":
            self.parts.blocked = True
        else:
            if rule.then == "go_on" and self._between_rounds:
                self._round, self.parts.cut = self._round + 1, False
            self._between_rounds = rule.then != "go_on"
            if "end" not in self._left_out:
                self.parts.finished, self.ended = self._between_rounds and not self._open, rule.then == "end"
                if self.ended and self._open:
                    raise CallError("the stream ended in the middle of a text or a tool call", transient=True)


def _found(paths: Iterable[JsonPath], data: Any) -> list[Any]:
    return [value for path in paths for value in path.all(data) if value is not None]


def _first(paths: tuple[JsonPath, ...], data: Any) -> Any:
    return next(iter(_found(paths, data)), None) if paths else None


def _text(paths: tuple[JsonPath, ...], data: Any) -> str | None:
    """A list is passed over, since `content` is either text or a list of parts, which another path reads."""
    texts = [as_text(value) for value in _found(paths, data) if not isinstance(value, list)] if paths else None
    return "".join(texts) if texts else None


def _share(text: Any, tool: str) -> Any:
    shares = json_or_text(text) if isinstance(text, str) else text
    return shares[tool] if isinstance(shares, dict) and tool in shares else text or None
