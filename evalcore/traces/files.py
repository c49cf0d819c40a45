"""Cases from files of what users asked in production: OpenTelemetry traces and chat logs."""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from evalcore.datasets.formats.columns import Columns, plain
from evalcore.datasets.formats.files import FileError, Rows, refusing
from evalcore.datasets.formats.json_values import parse_json, structured
from evalcore.datasets.formats.messages import is_chat, read_messages
from evalcore.datasets.reading import MOST_PROBLEMS, read_case, read_rows
from evalcore.metrics.amounts import marks_in
from evalcore.metrics.text import normalized
from evalcore.schema.base import as_list, digest, problems
from evalcore.schema.case import Case
from evalcore.schema.dataset import RowProblem
from evalcore.schema.errors import UsageError
from evalcore.schema.text import as_text
from evalcore.schema.traces import TraceCounts
from evalcore.schema.transcript import Message
from evalcore.traces import otlp
from evalcore.traces.answering import UnclearReplyError
from evalcore.traces.conventions import RECORD_CONTENT, Observation, observe
from evalcore.traces.exchanges import exchange_of, exchanges_in
from evalcore.traces.masking import masked
from evalcore.traces.messages import first
from evalcore.traces.trace import Trace

_SIGNALS: dict[str, otlp.Signal] = {"resourceSpans": "traces", "resourceLogs": "logs"}
_CHAT_KEYS = ("messages", "conversation", "conversations", "chat", "transcript")
_SESSION_KEYS = ("conversation_id", "session_id", "chat_id", "thread_id")
_REQUEST_KEYS, _RESPONSE_KEYS = ("request", "input", "inputs"), ("response", "output", "outputs")
_LISTS_OF_CHATS = ("conversations", "chats", "sessions", "logs", "data")
_MISSHAPEN = (ValueError, UsageError, LookupError, TypeError, AttributeError)
_NO_MESSAGES = (
    "no user's message was found in it; a chat log needs `messages`, or `role` and `content`. "
    f"For traces, {RECORD_CONTENT}"
)
_NO_CLEAR_REPLY = "several model calls in each trace could be the reply; say which with --reply-call"


def cases_from_traces(
    files: Iterable[Path],
    known: Iterable[Case],
    columns: Mapping[str, str | None],
    *,
    sample: int | None,
    mask: bool,
    reply_call: int | None = None,
) -> tuple[list[Case], TraceCounts]:
    """A case for each exchange that is not yet known. A sample is the same whatever the order of the files."""
    # A test that a person has written for a question stands for every reply to it.
    counts, seen = TraceCounts(), {_question(c) if c.output is None else _question_and_reply(c) for c in known}

    def fresh() -> Iterator[tuple[str, bool, Case]]:
        for raw in (case for file in files for case in _exchanges(file, _Log(Columns(columns), reply_call), counts)):
            counts.found += 1
            case = masked(raw) if mask else raw
            if not seen.isdisjoint((key := _question_and_reply(case), _question(case))):
                counts.duplicates += 1
            else:
                seen.add(key)
                yield key, case != raw, case

    chosen = heapq.nsmallest(sample, fresh(), key=lambda item: item[0]) if sample else list(fresh())
    counts.added, counts.masked = len(chosen), sum(changed for _, changed, _ in chosen)
    return [case for _, _, case in chosen], counts


def _question(case: Case) -> str:
    """A hash of the user's side, whatever its case, spacing and punctuation."""
    said = [message.content for message in case.conversation_history or () if message.role == "user"]
    texts = [text for text in (*said, case.input) if text]
    return digest([*(normalized(text) or text for text in texts), *marks_in("\n".join(texts))])


def _question_and_reply(case: Case) -> str:
    """A hash of an exchange. Another reply to the same question may be the wrong one, so it is no duplicate."""
    calls = structured(case.columns.get("tools_called")) or []
    made = [[call.get("tool"), call.get("arguments")] if isinstance(call, dict) else call for call in as_list(calls)]
    return digest([_question(case), " ".join((case.output or "").split()), made])


def _exchanges(file: Path, log: _Log, counts: TraceCounts) -> Iterator[Case]:
    with refusing(str(file)) as found:
        before = counts.found
        for number, (line, row) in enumerate(read_rows(file, None, log.columns, _records), 1):
            try:
                cases = log.add(row)
            except _MISSHAPEN as error:
                found.append(RowProblem(row=number, line=line, message=_fault(error)))
                if len(found) == MOST_PROBLEMS:
                    return
            else:
                yield from cases
        try:
            yield from log.finish()
        except _MISSHAPEN as error:
            raise FileError(_fault(error)) from None
        counts.without_messages += log.empty
        counts.unclear += log.unclear
        if counts.found == before and not found:
            raise FileError(_NO_CLEAR_REPLY if log.unclear else _NO_MESSAGES)


def _fault(error: Exception) -> str:
    if isinstance(error, ValidationError):  # its own text would repeat the message, unmasked
        return "; ".join(problems(error, None))
    known = isinstance(error, ValueError | UsageError)
    return str(error) if known else "it has the shape of neither OTLP JSON nor a chat log"


def _records(documents: Rows) -> Rows:
    for line, document in documents:
        if isinstance(document, dict) and not is_chat(document.get("conversations")):
            document = next((document[k] for k in _LISTS_OF_CHATS if isinstance(document.get(k), list)), document)
        if not isinstance(document, list):
            yield line, document
        elif all(
            isinstance(item, dict) and "role" in item and item.keys().isdisjoint(_SESSION_KEYS) for item in document
        ):
            yield line, {"messages": document}
        else:
            yield from ((None, {"messages": item} if isinstance(item, list) else item) for item in document)


class _Log:
    """Reads a file's records. Spans and single messages are held until all of their conversation is in."""

    def __init__(self, columns: Columns, reply_call: int | None) -> None:
        self.columns, self._reply_call = columns, reply_call
        self.empty = self.unclear = 0
        self._traces = defaultdict[str, list[Observation]](list)
        self._untraced = 0
        self._sessions = defaultdict[str, list[Message]](list)
        self._session_tags = defaultdict[str, list[str]](list)

    def add(self, row: Any) -> list[Case]:
        if isinstance(row, ValueError):
            raise row
        if signals := [signal for key, signal in _SIGNALS.items() if key in row]:
            self._add_spans(span for signal in signals for span in otlp.from_json(row, signal))
            return []
        named = {plain(key): value for key, value in row.items()}
        tags = _tags(named.get("tags"))
        if "role" in named:
            if (session := first(named, *_SESSION_KEYS)) is None:
                raise ValueError("a log with one message a row needs a `conversation_id` on each")
            self._sessions[as_text(session)] += _read([named | {"content": first(named, "content", "text", "message")}])
            self._session_tags[as_text(session)] += tags
            return []
        if call := _model_call(named):
            return self._cases(call, tags, last=True)
        if chat := first(named, *_CHAT_KEYS):
            return self._cases(_read(parse_json(chat) if isinstance(chat, str) else chat), tags)
        return self._plain_row(read_case(row, self.columns), named.get("answer"))

    def finish(self) -> Iterator[Case]:
        for session, said in self._sessions.items():
            yield from self._cases(said, self._session_tags[session])
        for trace_id, observations in self._traces.items():
            try:
                exchange = exchange_of(Trace(observations), reply_call=self._reply_call)
            except UnclearReplyError:
                self.unclear += 1
                continue
            if exchange:
                yield exchange.case(trace_id=trace_id)
            else:
                self.empty += 1

    def _add_spans(self, spans: Iterable[otlp.Span]) -> None:
        for span in spans:
            seen = observe(span)
            self._traces[span.trace_id or f"untraced-{self._untraced}"].append(seen)
            # Log records that were made outside any trace belong together up to the model's answer.
            self._untraced += not span.trace_id and bool(seen.replied or not span.is_log)

    def _plain_row(self, row: Case, answer: Any) -> list[Case]:
        said = [*(row.conversation_history or ()), Message(role="user", content=row.input)]
        # In a log, an `answer` is what the agent said, not what it should have.
        if (reply := answer if row.output is None else row.output) is not None:
            said.append(Message(role="assistant", content=as_text(reply)))
        cases = self._cases(said, row.tags or [], last=True)
        for case in cases:
            case.retrieved = row.retrieved
            case.columns |= {key: structured(row.columns[key]) for key in row.columns.keys() & {"tools_called"}}
        return cases

    def _cases(self, said: list[Message], tags: list[str], *, last: bool = False) -> list[Case]:
        """A case for each user's message, or for the last alone if earlier ones have records of their own."""
        exchanges = [found for found in list(exchanges_in(said))[-1 if last else 0 :] if found.question.strip()]
        self.empty += not exchanges
        return [replace(exchange, tags=tags).case() for exchange in exchanges]


def _model_call(record: dict[str, Any]) -> list[Message]:
    """The messages of a record that has a request with messages in it, and then its response."""
    request, response = (structured(first(record, *keys)) for keys in (_REQUEST_KEYS, _RESPONSE_KEYS))
    asked = request.get("messages") if isinstance(request, dict) else request
    if not is_chat(asked):
        return []
    said = _read(asked)
    match response:
        case {"choices": [{"message": message}, *_]} | {"message": dict(message)}:
            return said + _read([message])
        case {"messages": list(replied)} | list(replied) if is_chat(replied):
            # An agent's final state repeats what it was asked.
            answered = _read(replied)
            return answered if any(message.role == "user" for message in answered) else said + answered
        case {"role": _}:
            return said + _read([response])
        case {"content": text} | {"text": text} | {"output": text} | {"answer": text} | text if text not in (None, {}):
            return [*said, Message(role="assistant", content=as_text(text))]
    return said


def _read(chat: Any) -> list[Message]:
    return read_messages(chat, name_media=True)


def _tags(value: Any) -> list[str]:
    listed = structured(value)
    tags = listed.split(",") if isinstance(listed, str) else as_list(listed) or ()
    return list(filter(None, (as_text(tag).strip() for tag in tags)))
