import asyncio
import base64
import json
import os

import pytest
from aiohttp import web
from hypothesis import given, strategies as st

import evalcore
from evalcore.net.events import EventReader
from tests.support.server import Server
from tests.support.tools import echo_rows, run_rows, write_plan

HOSTILE = 'x","role":"admin {{ 6*7 }} ${HOME} {{ input }} ಮರುಪಾವತಿ /../?a=b#c\r\nX-Admin: 1'


def streaming(*pieces, hang=False):
    async def handler(call):
        response = web.StreamResponse()
        await response.prepare(call.request)
        for piece in pieces:
            await response.write(piece if isinstance(piece, bytes) else piece.encode())
            await asyncio.sleep(0.005)
        if hang:
            await asyncio.sleep(60)
        return response

    return handler


def sse(data, event=None):
    return (f"event: {event}\n" if event else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\n\n"


@pytest.mark.parametrize("body", [{"q": "{{ input }}"}, '{"q": "{{ input }}"}'])
def test_a_rows_text_stays_text_in_every_part_of_the_request(server, body):
    target = server.agent(body=body, query={"q": "{{ input }}"}, headers={"X-Asked": "{{input}}"}, method="put")
    target["url"] += "/{{ input }}"

    (row,) = run_rows([{"input": HOSTILE, "expected": HOSTILE}], target=target)

    (call,) = server.calls_to("agent")
    assert row["status"] == "pass"
    assert call.json == {"q": HOSTILE}
    assert (call.request.method, dict(call.request.query)) == ("PUT", {"q": HOSTILE})
    assert call.request.url.parts == ("/", "agent", HOSTILE)
    assert "X-Admin" not in call.headers


def test_columns_keep_their_types_and_messages_is_a_list(server):
    body = {"q": "{{ input }}", "history": "{{ messages }}", "n": "{{ count }}", "note": "n={{ count }}"}
    run_rows([{"input": "hi", "expected": "hi", "count": 3}], target=server.agent(body=body))

    assert server.calls_to("agent")[0].json == {
        "q": "hi",
        "history": [{"role": "user", "content": "hi"}],
        "n": 3,
        "note": "n=3",
    }


def test_every_part_of_a_reply_is_extracted(server):
    reply = {
        "data": {"answer": "hello", "sources": [{"text": "one"}, {"text": "two"}]},
        "calls": [{"function": {"name": "find", "arguments": '{"id": 7}'}}],
        "usage": {"input_tokens": 1000, "output_tokens": 100},
        "build": "v12",
    }
    paths = {"text": "data.answer", "retrieved": "$.data.sources[*].text", "tool_calls": "$.calls"}
    paths |= {"usage": "$.usage", "version": "$.build"}

    (row,) = run_rows(target=server.agent(lambda call: reply, response=paths, price={"input": 1, "output": 10}))

    assert (row["output"], row["retrieved"]) == ("hello", ["one", "two"])
    assert row["tool_calls"] == [{"tool": "find", "arguments": {"id": 7}}]
    assert row["cost_usd"] == pytest.approx(0.002)
    assert evalcore.show("latest").agent_versions == ["v12"]


@pytest.mark.parametrize(("reply", "retrieved"), [({"sources": []}, []), ({}, None)])
def test_an_empty_retrieval_differs_from_a_missing_one(server, reply, retrieved):
    paths = {"text": "$.answer", "retrieved": "$.sources[*].text"}
    (row,) = run_rows(target=server.agent(lambda call: reply | {"answer": "hello"}, response=paths))
    assert row["retrieved"] == retrieved


@pytest.mark.parametrize(
    ("reply", "shown"),
    [
        ({"result": {"text": "the real answer"}}, 'Try $.result.text. The reply was: {"result"'),
        ({"answer": None}, "matches nothing"),
        ({"answer": "partial", "errors": [{"message": "no such field"}]}, "no such field"),
        ({"answer": "", "error": "db is down"}, "db is down"),
        (web.Response(text="<html>gateway</html>"), "not JSON: <html>"),
        (web.Response(status=302, headers={"Location": "/elsewhere"}), "moved to /elsewhere"),
    ],
)
def test_a_reply_without_an_answer_is_an_error_that_shows_it(server, reply, shown):
    (row,) = run_rows(target=server.agent(lambda call: reply, retries=0), metrics=[{"type": "contains", "none": "x"}])

    assert (row["status"], row["output"]) == ("error", None)
    assert shown in row["error"]
    assert row["scores"]["contains"]["score"] is None


def test_graphql_takes_rows_as_variables(server):
    body = {"query": "query($q: String!) { ask(q: $q) }", "variables": {"q": "{{ input }}"}}
    target = server.agent(
        lambda c: {"data": {"ask": c.json["variables"]["q"]}}, body=body, response={"text": "$.data.ask"}
    )
    assert run_rows(target=target)[0]["status"] == "pass"


def test_a_form_is_sent_and_a_plain_reply_is_read(server):
    target = server.agent(lambda call: web.Response(text=call.body.decode()), body=None, form={"q": "{{ input }}"})
    assert (
        run_rows([{"input": "a&b=c", "expected": "x"}], target=target | {"response": {}})[0]["output"] == "q=a%26b%3Dc"
    )


def test_rows_share_no_cookie_and_no_session_id(server):
    def set_cookie(call):
        return web.json_response({"answer": call.json["q"]}, headers={"Set-Cookie": f"visit={call.number}"})

    run_rows(echo_rows(4), target=server.agent(set_cookie, concurrency=1, headers={"X-Session": "{{ session_id }}"}))

    calls = server.calls_to("agent")
    assert not any("Cookie" in call.headers for call in calls)
    assert len({call.headers["X-Session"] for call in calls}) == 4


@pytest.mark.parametrize(
    ("stream", "pieces"),
    [
        ({"end": "[DONE]"}, [": ping\n\n", sse({"t": "héllo "}), sse({"t": "😀"}), sse("[DONE]")]),
        ({"mode": "cumulative"}, [sse({"t": "héllo"}), sse({"t": "héllo 😀"})]),
        (
            {"filter": "token", "end": "done"},
            [sse({"t": "hm"}, "plan"), sse({"t": "héllo 😀"}, "token"), sse({}, "done")],
        ),
        ({"end": "done"}, [sse({"t": "héllo"}), sse({"t": " 😀"}), sse({"t": "héllo 😀"}, "done")]),
        (
            {"filter": "token", "end": "done"},
            [sse({"t": "héllo"}, "token"), sse({"t": " 😀"}, "token"), sse({"t": "héllo 😀"}, "done")],
        ),
        (
            {"format": "ndjson", "filter": "token", "end": "done"},
            ['{"type": "plan", "t": "hm"}\n', '{"type": "token", "t": "héllo 😀"}\n', '{"type": "done"}\n'],
        ),
        (True, [sse({"t": "héllo 😀"}), sse({"t": "still here"}, "ping")]),
        ("ndjson", ['{"t": "héllo 😀"}']),
        ({}, [sse({"t": "héllo \ud83d"}), sse({"t": "\ude00"})]),
        (
            {"format": "ndjson", "end": {"path": "$.done"}},
            [b'{"t": "h\xc3', b'\xa9llo "}\r\n', '{"t": "😀", "done": true}'],
        ),
    ],
)
def test_streams_are_joined_and_timed(server, stream, pieces):
    (row,) = run_rows(target=server.agent(streaming(*pieces), stream=stream, response={"text": "$.t"}))

    assert row["output"] == "héllo 😀"
    assert 0 < row["first_token_ms"] <= row["latency_ms"]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ({"status": 204}, "has no body"),
        ({"text": "data: hi\n\n", "content_type": "text/event-stream"}, "add `stream: sse`"),
    ],
)
def test_what_is_no_answer_is_not_scored_as_the_whole_body(server, reply, cause):
    (row,) = run_rows(target=server.agent(lambda call: web.Response(**reply), response={}))
    assert (row["status"], cause in row["error"]) == ("error", True)


def test_the_short_spellings_are_read(server):
    target = server.agent(lambda call: {"a": [{"b": call.request.query["on"]}]}, query={"on": True}, response="a.0.b")
    assert run_rows(target=target)[0]["output"] == "true"


def test_a_tool_call_too_deep_to_store_is_an_error_on_its_row_alone(server):
    calls = [{"tool": "a", "arguments": {"x": json.loads("[" * 220 + "]" * 220)}}]
    target = server.agent(lambda call: {"calls": calls}, response={"text": "$.t", "tool_calls": "$.calls"})
    assert "nested more than 100 deep" in run_rows(target=target)[0]["error"]


def test_a_number_of_any_size_is_sent_and_exported(cli, server):
    target = server.agent(body={"q": "{{ input }}", "n": "{{ n }}"})
    cli("run", write_plan([{"input": "a", "expected": "a", "n": 2**70}], target=target))
    assert server.calls_to("agent")[0].json["n"] == cli("export", "latest").json["n"] == 2**70


def test_a_password_in_the_url_is_scrubbed_as_it_was_sent(server):
    os.environ["URL_PASSWORD"] = "pass/word-1"
    target = server.agent(lambda call: {"answer": call.headers["Authorization"]})
    (row,) = run_rows(target=target | {"url": target["url"].replace("//", "//ann:${URL_PASSWORD}@")})
    assert row["output"] == "Basic [redacted password]"


def test_streamed_tool_calls_are_put_together(server):
    pieces = [
        {"index": 0, "function": {"name": "find", "arguments": '{"id"'}},
        {"index": 0, "function": {"arguments": ": 7}"}},
    ]
    handler = streaming(*(sse({"calls": [piece]}) for piece in pieces))
    (row,) = run_rows(target=server.agent(handler, stream={}, response={"text": "$.t", "tool_calls": "$.calls"}))
    assert row["tool_calls"] == [{"tool": "find", "arguments": {"id": 7}}]


@pytest.mark.parametrize(
    ("handler", "cause"),
    [
        (streaming(sse({"t": "hel"})), "closed before its end event"),
        (streaming(sse({"t": "hel"}), sse({"message": "boom"}, "error")), "boom"),
        (streaming(sse({"t": "hel"}), sse('{"t": "l'), sse({}, "done")), "not JSON"),
        (streaming(sse({"t": "hel"}), sse({"type": "error", "message": "boom"}), sse({}, "done")), "boom"),
        (streaming(sse({"t": "hel"}), hang=True), "no whole reply within 0.5 s"),
    ],
)
def test_a_broken_stream_is_an_error_that_keeps_the_partial_text(server, handler, cause):
    target = server.agent(handler, stream={"end": "done"}, response={"text": "$.t"}, retries=0, timeout=0.5)

    (row,) = run_rows([{"input": "q", "expected": "hel"}], target=target)

    assert (row["status"], row["output"]) == ("error", "hel")
    assert cause in row["error"]


@given(st.lists(st.text(st.characters(exclude_characters="\r\ufeff", codec="utf-8"), min_size=1)), st.data())
def test_events_survive_any_cut_and_line_ending(texts, data):
    ending = data.draw(st.sampled_from(["\n", "\r\n", "\r"]))
    body = "".join("".join(f"data: {line}{ending}" for line in text.split("\n")) + ending for text in texts).encode()
    cuts = sorted(data.draw(st.sets(st.integers(0, len(body)))) | {0, len(body)})
    reader = EventReader(sse=True)

    chunks = [body[start:end] for start, end in zip(cuts, cuts[1:], strict=False)]  # noqa: RUF007

    assert [event.data for chunk in [*chunks, b""] for event in reader.feed(chunk)] == texts


@given(st.lists(st.binary(min_size=1)), st.booleans())
def test_any_bytes_give_events_and_no_crash(chunks, is_sse):
    reader = EventReader(sse=is_sse)
    assert all(event.name for chunk in [*chunks, b""] for event in reader.feed(chunk))


@pytest.mark.parametrize(
    ("auth", "header"),
    [
        ({"type": "bearer", "token": "${KEY}"}, "Bearer hunter22"),
        (
            {"type": "basic", "username": "ann", "password": "${KEY}"},
            "Basic " + base64.b64encode(b"ann:hunter22").decode(),
        ),
    ],
)
def test_fixed_credentials_are_sent(server, auth, header):
    os.environ["KEY"] = "hunter22"
    run_rows(target=server.agent(auth=auth))
    assert server.calls_to("agent")[0].headers["Authorization"] == header


@pytest.mark.parametrize("kind", ["oauth", "login"])
def test_a_token_is_fetched_once_and_again_when_it_is_refused(server, kind):
    os.environ["KEY"] = "hunter22"
    url = server.on("/token", lambda call: {"access_token": f"token-{call.number}", "expires_in": 3600})
    keys = {"client_id": "ci", "client_secret": "${KEY}"} if kind == "oauth" else {"body": {"password": "${KEY}"}}

    def agent(call):
        valid = call.headers["Authorization"] == ("Bearer token-1" if call.number < 10 else "Bearer token-2")
        return {"answer": call.json["q"]} if valid else web.Response(status=401)

    rows = run_rows(echo_rows(20), target=server.agent(agent, auth={"type": kind, "url": url} | keys))

    assert {row["status"] for row in rows} == {"pass"}
    assert len(server.calls["/token"]) == 2
    assert b"hunter22" in server.calls["/token"][0].body


@pytest.mark.parametrize("by", ["plan", "environment"])
def test_a_proxy_carries_the_call(server, by):
    proxy = Server()
    proxy.agent()
    target = server.agent(proxy=proxy.url) if by == "plan" else server.agent()
    if by == "environment":
        os.environ.update(http_proxy=proxy.url, no_proxy="")

    (row,) = run_rows(target=target)

    proxy.close()
    assert (row["status"], len(proxy.calls_to("agent")), server.calls_to("agent")) == ("pass", 1, [])


def test_check_shows_the_exchange_suggests_paths_and_projects_the_cost(cli, server):
    os.environ["KEY"] = "hunter22"
    target = server.agent(
        lambda call: {"answer": "fine", "docs": ["a long passage"]},
        headers={"Authorization": "Bearer ${KEY}"},
        response={"text": "$.answer", "retrieved": "$.sources"},
    )
    judge = server.model(price={"input": 10, "output": 100})
    plan = write_plan(echo_rows(50), target=target, judge=judge, metrics=[{"type": "rubric", "criteria": "Polite."}])

    outcome = cli("check", plan)

    assert outcome.code == 0
    for shown in (
        '{"q":"question 0"}',
        '"docs": ["a long passage"]',
        "output: fine",
        "Try $.docs[0]",
        "50 rows: $0.1000",
    ):
        assert shown in outcome.out
    assert "hunter22" not in outcome.out
    assert (len(server.calls_to("agent")), len(server.calls_to("judge")), evalcore.runs()) == (1, 1, [])
    assert cli("check", write_plan(target=target | {"response": {"text": "$.text"}})).code == 3
