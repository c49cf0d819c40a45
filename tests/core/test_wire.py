"""What goes over a connection, and what is made of a server that breaks HTTP's rules or stretches them."""

import base64
import contextlib
import gzip
import http.server
import os
import socket
import ssl
import threading
from compression import zstd

import pytest
import trustme
from aiohttp import web

from tests.support.server import Server
from tests.support.tools import echo_rows, run_rows, write_plan

ANSWER = b'{"answer": "question 0"}'
WHOLE = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(ANSWER), ANSWER)
ZIPPED = gzip.compress(ANSWER)


@contextlib.contextmanager
def raw_server(*replies):
    """Sends these bytes in turn, and closes the connection after the last. Gives a target, and the requests."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_POST(self):
            requests.append(self.rfile.read(int(self.headers["Content-Length"])))
            self.wfile.write(replies[min(len(requests), len(replies)) - 1])
            self.close_connection = len(requests) >= len(replies)

        def do_CONNECT(self):
            requests.append(self.path)
            self.wfile.write(b"HTTP/1.1 200 Connected\r\nContent-Type: text/event-stream\r\n\r\n")
            with socket.create_connection(("127.0.0.1", int(self.path.partition(":")[2]))) as far:
                threading.Thread(target=relay, args=(far, self.connection), daemon=True).start()
                relay(self.connection, far)
            self.close_connection = True

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        target = {"type": "http", "url": f"http://127.0.0.1:{server.server_port}/", "body": {"q": "{{ input }}"}}
        yield target | {"response": {"text": "$.answer"}, "retries": 0, "concurrency": 1, "timeout": 5}, requests
        server.shutdown()


def relay(source, sink):
    with contextlib.suppress(OSError):
        while data := source.recv(65536):
            sink.sendall(data)


@pytest.fixture
def private_server():
    """A server whose certificate is from the authority in ca.pem."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path("ca.pem")
    with contextlib.closing(Server(context)) as server:
        yield server


def test_a_request_is_not_sent_again_unasked_when_a_used_connection_drops():
    with raw_server(WHOLE, b"") as (target, requests):
        first, second = run_rows(echo_rows(2), target=target)

    assert (first["status"], second["status"], len(requests)) == ("pass", "error", 2)
    assert "broke" in second["error"]


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.0 200 OK\r\n\r\n" + ANSWER,
        b"HTTP/1.1 103 Early Hints\r\nContent-Type: text/event-stream\r\n\r\n" + WHOLE,
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nContent-Length: %d\r\n\r\n%s" % (len(ZIPPED), ZIPPED),
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n%s\r\n0\r\nX-Sum: 1\r\n\r\n"
        % (len(ANSWER), ANSWER),
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(ANSWER[:9]) + gzip.compress(ANSWER[9:]),
        b"HTTP/1.1 200 OK\r\nContent-Encoding: zstd\r\n\r\n" + zstd.compress(ANSWER),
        b"HTTP/1.1 200 OK\r\nContent-Encoding: utf-8\r\n\r\n" + ANSWER,
        b"HTTP/1.1 200 OK\r\ncontent-TYPE: application/json; Charset=UTF-16\r\n\r\n" + ANSWER.decode().encode("utf-16"),
    ],
    ids=[
        "until closed",
        "after an interim reply",
        "gzip",
        "with a trailer",
        "two gzips",
        "zstd",
        "stray encoding",
        "UTF-16",
    ],
)
def test_a_whole_reply_is_read_in_any_framing(reply):
    with raw_server(reply) as (target, _):
        (row,) = run_rows(echo_rows(1), target=target)

    assert (row["status"], row["output"]) == ("pass", "question 0")


@pytest.mark.parametrize(
    "reply",
    [
        b"HTTP/1.1 200 OK\r\nContent-Length: 99\r\n\r\nquestion 0",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\na\r\nquestion 0\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(b"question 0, but", 0)[:-13],
        b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\nquestion 0",
        b"question 0",
    ],
    ids=["short of its length", "with no last chunk", "cut gzip", "false gzip", "not HTTP"],
)
def test_a_reply_that_is_not_whole_is_an_error(reply):
    with raw_server(reply) as (target, _):
        (row,) = run_rows(echo_rows(1), target=target | {"response": {}})

    assert (row["status"], "broke" in row["error"] or "decompressed" in row["error"]) == ("error", True)


def test_a_reply_that_inflates_without_end_is_refused(monkeypatch):
    monkeypatch.setattr("evalcore.net.curl.LARGEST_REPLY", 2**20)

    with raw_server(b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(b"0" * 2**21)) as (target, _):
        (row,) = run_rows(echo_rows(1), target=target)

    assert "larger than 1 MiB" in row["error"]


@pytest.mark.parametrize("attribute", ["Domain=localhost", "Domain=.localhost", "Max-Age=soon", "Max-Age=60"])
def test_a_cookie_is_kept_as_a_browser_keeps_it(server, attribute):
    def agent(call):
        return web.json_response({"answer": "fine"}, headers={"Set-Cookie": f"sid=1; {attribute}; Path=/"})

    target = server.agent(agent)
    target["url"] = target["url"].replace("127.0.0.1", "localhost")
    run_rows([{"turns": ["one", "two"]}], target=target, mode="eval_multi_turn", metrics=["non_empty"])

    assert [call.headers.get("Cookie") for call in server.calls_to("agent")] == [None, "sid=1"]


@pytest.mark.parametrize("login", ["bob:Wint3rQz81kk", "bob@corp:Wint3rQz81kk", "bob:Wint3r@Qz81 kk"])
def test_a_proxys_password_is_sent_and_never_stored(server, login):
    def echo(call):
        sent = call.headers["Proxy-Authorization"]
        return web.Response(status=407, text=f"{sent} is {base64.b64decode(sent.split()[1]).decode()}")

    os.environ.update(http_proxy=server.url.replace("//", f"//{login}@"), no_proxy="")

    (row,) = run_rows(target=server.agent(echo))

    sent = server.calls_to("agent")[0].headers["Proxy-Authorization"].split()[1]
    assert base64.b64decode(sent).decode() == login
    assert ("407" in row["error"], "Wint3r" in row["error"], sent in row["error"]) == (True, False, False)


@pytest.mark.parametrize("proxy", ["http://bob:Wint3rQz81kk@127.0.0.1:x", "http://127.0.0.1:9/Wint3rQz81kk@127.0.0.1"])
def test_a_proxy_that_cannot_be_read_is_refused_without_being_quoted(cli, server, proxy):
    os.environ.update(http_proxy=proxy, no_proxy="")

    outcome = cli("run", write_plan(target=server.agent()))

    assert (outcome.code, "proxy" in outcome.err, "Wint3r" in outcome.err + outcome.out) == (2, True, False)


def test_a_variable_cannot_add_a_header(server):
    os.environ["SHOP"] = "acme\r\nX-Admin: yes"

    (row,) = run_rows(target=server.agent(headers={"X-Shop": "${SHOP}"}))

    assert (row["status"], "line break" in row["error"], server.calls_to("agent")) == ("error", True, [])


def test_headers_and_the_method_go_as_written(server):
    headers = {"X-API-Key-ID": "7", "X-Empty": "", "Content-Type": "application/vnd.chat+json"}

    run_rows([{"input": "é" * 600_000, "expected": "x"}], target=server.agent(method="PUT", headers=headers))

    (call,) = server.calls_to("agent")
    sent = [(name.decode(), value.decode()) for name, value in call.request.raw_headers]
    assert [pair for pair in sent if pair[0] in (*headers, "Expect")] == list(headers.items())
    assert (call.request.method, len(call.json["q"])) == ("PUT", 600_000)


def test_connections_are_used_again(server):
    def agent(call):
        return web.json_response({"answer": str(call.request.transport.get_extra_info("peername"))})

    rows = run_rows(echo_rows(60), target=server.agent(agent, concurrency=4))

    assert len({row["output"] for row in rows}) <= 4


def test_a_private_authority_is_trusted_only_when_named(private_server):
    (untrusted,) = run_rows(target=private_server.agent())
    (by_plan,) = run_rows(target=private_server.agent(ca_bundle="ca.pem"))
    os.environ["SSL_CERT_FILE"] = os.path.abspath("ca.pem")
    (by_variable,) = run_rows(target=private_server.agent())

    assert ("ca_bundle" in untrusted["error"], untrusted["retries"]) == (True, 0)
    assert (by_plan["status"], by_variable["status"]) == ("pass", "pass")


def test_a_bundle_adds_to_the_usual_authorities(private_server):
    os.environ["SSL_CERT_FILE"] = os.path.abspath("ca.pem")
    trustme.CA().cert_pem.write_to_path("other.pem")

    assert run_rows(target=private_server.agent(ca_bundle="other.pem"))[0]["status"] == "pass"


def test_a_certificate_for_another_name_is_refused(private_server):
    target = private_server.agent(ca_bundle="ca.pem")

    (row,) = run_rows(target=target | {"url": target["url"].replace("127.0.0.1", "localhost")})

    assert (row["status"], "TLS" in row["error"], private_server.calls_to("agent")) == ("error", True, [])


def test_https_is_tunnelled_through_a_proxy(private_server):
    with raw_server() as (proxy, requests):
        (row,) = run_rows(target=private_server.agent(ca_bundle="ca.pem", proxy=proxy["url"]))

    assert (row["status"], requests) == ("pass", [f"127.0.0.1:{private_server.port}"])
