"""Any value survives a request template, and any reply gives a row that can be stored or a `CallError`."""

import asyncio
import contextlib
import json
from types import SimpleNamespace
from urllib.parse import parse_qsl, unquote, urlsplit

from hypothesis import given, strategies as st

from evalcore.llm.prices import Pricing
from evalcore.net.errors import CallError
from evalcore.net.http import HttpReply
from evalcore.schema.http import HttpSpec, Request
from evalcore.schema.result import RowResult
from evalcore.schema.transcript import Transcript
from evalcore.targets.extract import Extractor
from evalcore.targets.replies import agent_usage
from evalcore.targets.requests import RequestTemplate

URL = "http://127.0.0.1:9"
SYNTAX = st.sampled_from(["{{ b }}", "${HOME}", '"', "\\", "\r\n", "%2F", "/", "?", "&", "=", "#", "+", ".", "\0"])
TEXT = st.lists(SYNTAX | st.text(max_size=4), max_size=5).map("".join)
KEYS = st.sampled_from(["tool", "name", "arguments", "function", "index", "input", "type", "cost", "prompt_tokens"])


def nested(leaves, keys):
    return st.recursive(leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner), max_leaves=8)


VALUES = nested(st.none() | st.booleans() | st.integers() | TEXT, TEXT)
PARTS = nested(st.none() | st.integers() | st.floats() | st.sampled_from(["", "a", "{", "{}", "\ud800", "\0"]), KEYS)
PATHS = {key: f"$.{key}" for key in ("text", "retrieved", "tool_calls", "usage", "version", "session_id")}
REPLIES = st.fixed_dictionaries({}, optional=dict.fromkeys(PATHS, PARTS)) | PARTS


@given(VALUES, TEXT)
def test_a_body_holds_exactly_the_rows_values(a, b):
    template = RequestTemplate(Request(url=URL, body={"a": "{{ a }}", "b": ["<{{ b }}>"]}))
    assert json.loads(template.fill({"a": a, "b": b}).body) == {"a": a, "b": [f"<{b}>"]}


@given(TEXT)
def test_a_text_cannot_leave_its_place_in_a_url_a_header_or_a_form(text):
    field = {"a": "{{ a }}"}
    template = RequestTemplate(Request(url=URL + "/x{{ a }}/end?u={{ a }}", query=field, headers=field, form=field))

    request = template.fill({"a": text})

    url = urlsplit(request.url)
    assert [unquote(part) for part in url.path.split("/")] == ["", f"x{text}", "end"]
    assert parse_qsl(url.query, keep_blank_values=True) == [("u", text), ("a", text)]
    assert parse_qsl(request.body.decode(), keep_blank_values=True) == [("a", text)]
    assert request.headers["a"].isprintable()


def read(body, **settings):
    chunks = iter([body.encode(), b""])

    async def read_chunk():
        return next(chunks, b"")

    transfer = SimpleNamespace(status=200, headers={}, read_chunk=read_chunk)
    extractor = Extractor(HttpSpec(type="http", url=URL, response=PATHS, **settings))
    return asyncio.run(extractor.read(HttpReply(transfer, None)))


@given(st.lists(REPLIES, min_size=1, max_size=3), st.sampled_from([None, "delta", "cumulative"]))
def test_any_reply_gives_a_row_that_can_be_stored_or_a_call_error(documents, mode):
    body = "\n".join(map(json.dumps, documents if mode else documents[:1]))
    with contextlib.suppress(CallError):
        parts = read(body, stream=mode and {"format": "ndjson", "mode": mode})
        message, usage = parts.message(0), agent_usage(Pricing(None), parts.usage)
        row = RowResult(case_id="a", position=0, transcript=Transcript(messages=[message]), usage=[usage])

        assert RowResult.model_validate_json(row.model_dump_json()).transcript.output == message.content
        assert message.tool_calls or any(isinstance(d, dict) and d.get("text") is not None for d in documents)


@given(st.lists(TEXT, min_size=1))
def test_the_pieces_of_a_stream_join_to_exactly_its_text(pieces):
    body = "".join(f"data: {json.dumps({'text': piece}, ensure_ascii=False)}\n\n" for piece in pieces)
    assert read(body + "data: [DONE]\n\n", stream={"end": "[DONE]"}).message(0).content == "".join(pieces)
