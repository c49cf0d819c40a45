"""A row as a tree of labelled text.

One macro draws a block. The web app calls it for each; a report's script clones it, so both show the same thing.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, TypedDict, Unpack, cast

from evalcore.report import formats, timeline
from evalcore.schema.case import Case
from evalcore.schema.comparison import Change
from evalcore.schema.result import RowResult, Score
from evalcore.schema.text import as_text, excerpt, printable
from evalcore.schema.traces import LAST_REPLY
from evalcore.schema.transcript import Message, ToolCall

MOST_TOKENS_DIFFED = 20_000
"""The work grows with the square of this. Words past it are shown unmarked."""

_TONES = {
    "good": "pass|passed|all passed|completed|ready|verified|improved|best|better|supported|relevant",
    "bad": "fail|failed|all failed|regressed|critical|high|worse|contradicted|unsupported|irrelevant",
    "warn": "error|errored|incomplete|interrupted|stopped|medium|flaky|blocked|not ranked|mixed",
    "info": "running|public|baseline|tied with best",
}
_TONE_OF = {word: name for name, words in _TONES.items() for word in words.split("|")}
# Thai, Lao, Japanese and Chinese have no spaces, and are compared a character at a time.
_WORD = re.compile(r"\s*(?:[^\s!-/:-@\u0e00-\u0eff\u3000-\u9fff]+|.)", re.DOTALL)
_ACRONYMS = {"id", "json", "owasp", "pii", "rbac", "sql", "ssrf", "url"}
_SPEAKERS = {"user": "User", "assistant": "Agent", "system": "System", "tool": "Tool result"}
_IN_TRANSCRIPT = {"id", "input", "conversation_history", "turns", "output", "retrieved", "tools_called", LAST_REPLY}


class Block(TypedDict, total=False):
    """A piece of a row. Empty keys are left out."""

    kind: str
    label: str
    badge: str
    tone: str
    note: str
    text: str
    pieces: list[str]
    """Text in which every second piece is marked as changed."""
    recording: str
    clip: str
    """The part of the recording to play, as a media fragment."""
    bar: list[str]
    """The start and the width of a step's bar in a timeline."""
    parts: list[Block]


class RowView(TypedDict):
    """A line in a list of rows, and what opens under it."""

    badge: str
    tone: str
    title: str
    reply: str
    note: str
    parts: list[Block]


def tone(status: str) -> str:
    """The class that colours a status."""
    return _TONE_OF.get(status, "plain")


def spaced(name: str) -> str:
    """An identifier as words."""
    words = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
    return words[:1].upper() + words[1:]


def title_of(case: Case) -> str:
    """What a list calls a case."""
    spoken = [*(case.turns or ())[:1], *(case.conversation_history or ())[-1:]]
    opening = next((turn if isinstance(turn, str) else turn.content for turn in spoken), None)
    return _shown(excerpt(case.name or case.input or opening or case.goal or case.id, 160))


def reply_of(row: RowResult) -> str:
    """What a list shows of a row's result: its error, its failing or last reply, or the tools that it called."""
    called = ", ".join(f"{call.tool}()" for call in row.transcript.tool_calls)
    _, reply = row.transcript.exchange(row.failed_turn)
    return (row.error if row.status == "error" else reply or called) or ""


def row_view(case: Case, row: RowResult) -> RowView:
    """One result."""
    return _view(case, row, row.status, row_parts(case, row))


def change_view(change: Change) -> RowView:
    """One case in two runs: how the reply changed, over each run's transcript and verdicts."""
    (_, before), (case, after) = from_export(change.base), from_export(change.new)
    parts = _side_by_side(case, {"Before": before, "After": after})
    was, now = (row.transcript.exchange(after.failed_turn or before.failed_turn)[1] for row in (before, after))
    if was and now and was != now:
        parts.insert(0, _section("How the reply changed", [diff(was, now)]))
    if fork := timeline.parting(before.transcript, after.transcript):
        parts.insert(0, _section(f"The two runs part at {fork.place}", [diff(fork.before, fork.after)]))
    return _view(case, after, change.kind, parts)


def models_view(case: Case, rows: dict[str, RowResult], models: int) -> RowView:
    """One case with each model's row. A model that has not reached it has none."""
    passed, failed = ([model for model, row in rows.items() if row.status == status] for status in ("pass", "fail"))
    whole = len(passed) + len(failed) == models
    badge = "mixed" if passed and failed else "incomplete" if not whole else "all failed" if failed else "all passed"
    view = _view(case, next(iter(rows.values())), badge, _side_by_side(case, rows))
    view["reply"] = _shown(f"{len(passed)} of {models} passed" + f"; failed: {', '.join(failed)}" * (badge == "mixed"))
    return view


def row_parts(case: Case, row: RowResult) -> list[Block]:
    """The conversation beside the verdicts, then what the test expected."""
    columns = [_section("Conversation", _turns(case, row)), _section("Verdicts", _verdicts(row))]
    parts = [_block("split", parts=[column for column in columns if column])]
    if row.status == "fail" and case.answers and (reply := row.transcript.output):
        parts.append(_section("Against the expected answer", [diff(case.answers[0], reply, "Expected", "Reply")]))
    return [part for part in (*parts, _section("Test", _expectations(case), "test")) if part]


def diff(before: str, after: str, before_label: str = "Before", after_label: str = "After") -> Block:
    """Two texts side by side, with the words that only one has marked."""
    from rapidfuzz.distance import Indel

    old, new = _WORD.findall(_shown(before)), _WORD.findall(_shown(after))
    left, right, was, now = [""], [""], 0, 0
    for same in Indel.opcodes(old[:MOST_TOKENS_DIFFED], new[:MOST_TOKENS_DIFFED]).as_matching_blocks():
        left += ["".join(old[was : same.a]), "".join(old[same.a : same.a + same.size])]
        right += ["".join(new[now : same.b]), "".join(new[same.b : same.b + same.size])]
        was, now = same.a + same.size, same.b + same.size
    left[-1] += "".join(old[was:])
    right[-1] += "".join(new[now:])
    sides = [_block("side", label=before_label, pieces=left), _block("side", label=after_label, pieces=right)]
    return _block("diff", parts=sides)


def from_export(flat: dict[str, Any]) -> tuple[Case, RowResult]:
    """The case and row behind an exported row."""
    asked = {key: flat[key] for key in Case.model_fields.keys() & flat.keys()}
    case = Case.model_validate(asked | {"id": flat["case_id"], "tool_calls": flat["expected_tool_calls"]})
    transcript = flat | {"messages": flat["transcript"], "given": len(case.conversation_history or ())}
    return case, RowResult.model_validate(flat | {"position": 0, "transcript": transcript})


def _side_by_side(case: Case, rows: dict[str, RowResult]) -> list[Block]:
    columns = [
        _block("column", label=label, badge=row.status, parts=[*_turns(case, row), *_verdicts(row)])
        for label, row in rows.items()
    ]
    return [part for part in (_block("split", parts=columns), _section("Test", _expectations(case), "test")) if part]


def _view(case: Case, row: RowResult, badge: str, parts: list[Block]) -> RowView:
    return RowView(
        badge=badge,
        tone=tone(badge),
        title=title_of(case),
        reply=_shown(excerpt(reply_of(row), 160)),
        note=_shown(row.case_id) + (f" #{row.repeat + 1}" if row.repeat else ""),
        parts=parts,
    )


def _turns(case: Case, row: RowResult) -> Iterator[Block]:
    transcript = row.transcript
    asked = [Message(role="user", content=case.input)] if case.input else []
    for index, message in enumerate(transcript.messages or [*(case.conversation_history or ()), *asked]):
        details, given = message.details, index < transcript.given
        timed = "start_ms" in details and "end_ms" in details
        note = _joined(
            message.latency_ms is not None and formats.duration(message.latency_ms),
            message.version,
            given and "given",
            details.get("withdrawn") and "withdrawn by the attacker",
        )
        passages = enumerate(message.retrieved or (), 1)
        yield _block(
            f"turn {message.role}{' given' * given}",
            label=_SPEAKERS[message.role],
            badge="blocked" * message.blocked,
            note=note,
            text=message.content,
            recording=details.get("recording", ""),
            clip=f"#t={details['start_ms'] / 1000:.2f},{details['end_ms'] / 1000:.2f}" if timed else "",
            parts=[
                *_steps(message),
                *map(_call, message.tool_calls),
                *(_block("item", label=f"Passage {n}", text=text) for n, text in passages),
            ],
        )
    ending, cost = transcript.ended, row.cost_usd
    if note := _joined(ending and f"Ended: {spaced(ending)}", cost and f"Cost: {formats.usd(cost)}"):
        yield _block("", note=note)


def _steps(reply: Message) -> Iterator[Block]:
    lines = [
        _block(
            f"step {step.kind}" + " inner" * bool(step.depth) + " bad" * bool(step.error),
            label=label,
            badge="failed" * bool(step.error),
            note=note,
            bar=bar,
            text=step.error or "",
        )
        for step, label, note, bar in timeline.lines(reply)
    ]
    if lines:
        more = len(reply.steps or ()) - len(lines)
        yield _section("Steps", lines + [_block("", note=f"And {more:,} more")] * bool(more), "timeline")
    for reason in dict.fromkeys((reply.gaps or {}).values()):
        yield _block("item", label="Trace", badge="incomplete", text=reason)


def _call(call: ToolCall) -> Block:
    result = "" if call.result_text is None else f"\n→ {call.result_text}"
    return _block("code", label=f"Tool call: {call.tool}", text=as_text(call.arguments) + result)


def _verdicts(row: RowResult) -> Iterator[Block]:
    if row.error and not any(score.status == "error" for score in row.scores.values()):
        yield _block("verdict", label="Not scored", badge="error", text=row.error)
    yield from (_verdict(name, score) for name, score in row.scores.items())


def _verdict(name: str, score: Score) -> Block:
    note = _joined(score.score is not None and f"score {score.score:.2f}", "cached" * score.cached)
    details = [part for key, value in (score.details or {}).items() for part in _details(key, value)]
    return _block("verdict", label=name, badge=score.status, note=note, text=score.reason, parts=details)


def _details(key: str, value: Any) -> list[Block]:
    """A list of objects, such as claims with their verdicts, gets a block for each."""
    label = spaced(key)
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return [_finding(label.removesuffix("s"), number, item) for number, item in enumerate(value, 1)]
    if value in (None, "", {}):
        return []
    return [_block("item", label=label, text="\n".join(map(as_text, value if isinstance(value, list) else [value])))]


def _finding(noun: str, number: int, item: dict[str, Any]) -> Block:
    rest = {name: part for name, part in item.items() if part not in (None, "")}
    place = rest.pop("turn" if "turn" in rest else "number", number)
    label = f"{noun} {number if 'claim' in rest else place}"
    badge = as_text(rest.pop("label" if "label" in rest else "status", ""))
    lines = [as_text(rest.pop("claim", "")), *(f"{spaced(name)}: {as_text(part)}" for name, part in rest.items())]
    return _block("item", label=label, badge=badge, text="\n".join(lines).strip())


def _expectations(case: Case) -> Iterator[Block]:
    for key, value in case.flat().items():
        if key == "tool_calls":
            yield _block("code", label="Expected tool calls", text="\n".join(map(as_text, value)) or "none")
        elif key == "tags":
            yield from _details(key, ", ".join(dict.fromkeys(value)))
        elif key not in _IN_TRANSCRIPT:
            yield from _details(key, value)


def _section(label: str, parts: Iterable[Block], style: str = "") -> Block:
    return _block(f"section {style}".strip(), label=label, parts=listed) if (listed := list(parts)) else {}


def _block(style: str, /, **keys: Unpack[Block]) -> Block:
    filled = {key: _shown(value) if isinstance(value, str) else value for key, value in keys.items() if value}
    return cast(Block, {"kind": style} | filled | ({"tone": tone(keys["badge"])} if keys.get("badge") else {}))


def _joined(*notes: object) -> str:
    return " · ".join(str(note) for note in notes if note)


def _shown(text: str) -> str:
    return text if text.isprintable() else printable(text.replace("\r\n", "\n"))
