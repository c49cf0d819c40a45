"""Puts a reply together from the pieces that its body or its events yield."""

import time
from collections.abc import Set
from dataclasses import dataclass, field
from typing import Any

from evalcore.net.http import json_or_text
from evalcore.schema.text import as_text
from evalcore.schema.transcript import Message
from evalcore.targets.replies import CUT, reply_message

type Earlier = Set[tuple[str, str | None]]
"""The id and text of what an agent has said in earlier turns."""


class Blocks(dict[str, list[str]]):
    """Text in blocks, by their ids. Each block is a line of the whole."""

    _kept: tuple[tuple[str, str], ...] = ()

    def __bool__(self) -> bool:
        return bool(len(self) or self._kept)

    def put(self, key: str, text: str, *, piece: bool) -> None:
        """Continues a block with a piece, or else replaces it."""
        if piece:
            self.setdefault(key, []).append(text)
        else:
            self[key] = [text]

    def keep(self) -> None:
        """Puts the blocks so far out of reach, so that nothing clears or replaces them. A repeat is kept once."""
        blocks = ((key, "".join(pieces)) for key, pieces in self.items())
        self._kept = tuple(dict.fromkeys((*self._kept, *blocks)))
        self.clear()

    def joined(self) -> str:
        """The whole text."""
        return "\n".join(filter(None, (*(text for _, text in self._kept), *map("".join, self.values()))))


@dataclass
class Call:
    """A tool call that may still be arriving."""

    tool: Any = None
    id: Any = None
    arguments: Any = None
    pieces: list[str] = field(default_factory=list)
    output: Any = None
    error: Any = None

    def is_followed_by(self, tool: Any, call_id: Any, arguments: Any, *, piece: bool) -> bool:
        """Whether an event at this call's place begins another. Some servers repeat the name in every piece."""
        if call_id and self.id:
            return bool(call_id != self.id or (piece and tool and self.output is not None))
        if not (tool and self.tool and piece):
            return False
        starts = not arguments or as_text(arguments).lstrip().startswith("{")
        return tool != self.tool or (bool(arguments) and starts and self._has_whole_arguments())

    def add_piece(self, text: str) -> None:
        """Continues the arguments, unless a server sends them whole once more."""
        if text.lstrip().startswith("{") and self._has_whole_arguments():
            self.pieces.clear()
        self.pieces.append(text)

    def finished(self) -> dict[str, Any]:
        """The call, as `ToolCall` reads it."""
        arguments = self.arguments or "".join(self.pieces)
        return {"tool": self.tool, "id": self.id, "arguments": arguments, "output": self.output, "error": self.error}

    def _has_whole_arguments(self) -> bool:
        return isinstance(json_or_text("".join(self.pieces)), dict)


@dataclass
class Parts:
    """What a reply has yielded so far."""

    text: Blocks = field(default_factory=Blocks)
    fallback_text: str | None = None
    """The text, if no other comes. Beside other text it is a remark, which is kept with the reasoning."""
    reasoning: Blocks = field(default_factory=Blocks)
    calls: list[Any] = field(default_factory=list)
    """Each is a `Call`, or a finished call as the agent wrote it."""
    usages: dict[str, Any] = field(default_factory=dict)
    """One for each call that the agent made to its model."""
    retrieved: list[Any] | None = None
    version: Any = None
    model: Any = None
    session_id: Any = None
    task_id: Any = None
    """The task that waits for the next message."""
    interrupts: list[Any] = field(default_factory=list)
    """The ids of the questions that the next message answers."""
    state_changes: list[Any] = field(default_factory=list)
    """JSON Patches to the state that the next request sends back."""
    late_results: dict[str, Any] = field(default_factory=dict)
    """The results of an earlier turn's calls, by their ids."""
    seen: set[tuple[str, str | None]] = field(default_factory=set)
    """The id and text of each thing that a later snapshot may repeat."""
    cut: bool = False
    """A token limit ended the reply."""
    lacks_finish_reason: bool = False
    first_token_at: float | None = None
    blocked: bool = False
    failure_flag: str | None = None
    finished: bool = False
    """The agent has said that the reply is whole."""
    _calls_by_key: dict[str, Call] = field(default_factory=dict)

    @property
    def usage(self) -> Any:
        """A list of usage objects, or None if the agent reported none."""
        listed = [one for usage in self.usages.values() for one in (usage if isinstance(usage, list) else [usage])]
        return listed or None

    def add_text(self, key: str, text: str, *, piece: bool) -> None:
        """Adds to the text, and notes when its first piece came."""
        self.text.put(key, text, piece=piece)
        if piece and text and self.first_token_at is None:
            self.first_token_at = time.perf_counter()

    def add_usage(self, key: str, usage: Any) -> None:
        """A stream may report the input's tokens at its start, and the output's at its end."""
        if isinstance(known := self.usages.get(key), dict) and isinstance(usage, dict):
            usage = known | {name: value for name, value in usage.items() if value or name not in known}
        self.usages[key] = usage

    def add_to_call(self, key: Any, call_id: Any, tool: Any, arguments: Any, *, piece: bool) -> Call | None:
        """The call that an event belongs to, by its id or its place in the stream. Only a tool's name begins one."""
        keys = [as_text(one) for one in (call_id or None, key) if one is not None]
        call = next(filter(None, map(self._calls_by_key.get, keys or [""])), None)
        if tool and (not call or call.is_followed_by(tool, call_id, arguments, piece=piece)):
            self.calls.append(call := Call())
        if call:
            # The empty key is for events that name no call, and so mean the latest.
            self._calls_by_key |= dict.fromkeys([*keys, ""], call)
            call.tool, call.id = tool or call.tool, call_id or call.id
            if piece and isinstance(arguments, str):
                call.add_piece(arguments)
            elif arguments:
                call.arguments = arguments
        return call

    def add_streamed_calls(self, calls: list[Any]) -> None:
        """Adds what a plan's own path found in an event: whole calls, or pieces in OpenAI's form."""
        for call in calls:
            if isinstance(call, dict) and "index" in call and isinstance(function := call.get("function"), dict):
                self.add_to_call(
                    call["index"], call.get("id"), function.get("name"), function.get("arguments"), piece=True
                )
            else:
                self.calls.append(call)

    def clear_calls(self) -> None:
        """Forgets the calls, which belong to an earlier turn or are about to be sent again."""
        self.calls, self._calls_by_key = [], {}

    def mentioned(self) -> set[tuple[str, str | None]]:
        """The id and text of all that the reply held."""
        calls = {(as_text(call.id), None) for call in self.calls if isinstance(call, Call)}
        return self.seen | calls | {(key, "".join(pieces)) for key, pieces in self.text.items()}

    def message(self, started: float, *, own_limit: bool = False) -> Message:
        """The finished reply to a request sent at `started`. With `own_limit`, the plan has limited its tokens."""
        text = self.text.joined() or self.fallback_text or ""
        remark = None if self.blocked or (self.fallback_text or "") in text else self.fallback_text
        reasoning = "\n".join(filter(None, (self.reasoning.joined(), remark))) or None
        return reply_message(
            text,
            [call.finished() if isinstance(call, Call) else call for call in self.calls],
            self.retrieved,
            reasoning=reasoning,
            # The agent sent it to whoever talks to it.
            reasoning_exposed=bool(reasoning),
            latency_ms=(time.perf_counter() - started) * 1000,
            first_token_ms=self.first_token_at and (self.first_token_at - started) * 1000,
            version=None if self.version is None else as_text(self.version),
            blocked=self.blocked,
            failure_flag=self.failure_flag,
            details=CUT if self.cut and not own_limit else {},
        )
