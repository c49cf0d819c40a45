import asyncio
import os
import socket

import pytest

import evalcore
from evalcore.api import plans
from evalcore.net.errors import CallError
from evalcore.net.guard import AddressGuard
from evalcore.net.http import HttpRequest, Network, Route
from evalcore.net.loop import wait_for
from evalcore.schema.connection import Connection
from tests.support.tools import write_plan

BOT = {"type": "agent", "url": "https://bot.example/chat"}


@pytest.fixture
def save_from_web(cli):
    """Saves a plan as the web does. Saving calls nothing."""
    cli("sync", write_plan(name="seed", target={"type": "recorded"}))
    cli("allow", "credential", "BOT_KEY", "--host", "bot.example", "--host", "anthropic")
    os.environ["BOT_KEY"] = "bot-key-value"

    def save(**keys):
        plan = {"name": "web", "project": "tests", "dataset": {"name": "plan-rows"}, "metrics": ["exact_match"]}
        return plans.save(evalcore.Plan.model_validate(plan | {"target": BOT} | keys), "web")

    return save


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"target": {"type": "python", "call": "os:getcwd"}}, "cannot name Python code"),
        ({"metrics": [{"type": "python", "call": "os:getcwd"}]}, "cannot name Python code"),
        ({"dataset": "plan-rows.jsonl"}, "cannot name a file"),
        ({"target": BOT | {"ca_bundle": "ca.pem"}}, "target.ca_bundle"),
        ({"target": BOT | {"proxy": "http://proxy.example"}}, "target.proxy"),
        ({"target": BOT | {"headers": {"X": "${HOME}"}}}, r"\$\{HOME\} is not declared"),
        ({"target": BOT | {"url": "https://${HOME}.example/"}}, r"\$\{HOME\} is not declared"),
        ({"target": BOT | {"url": "https://other.example/?k=${BOT_KEY}"}}, "not declared for other.example"),
        (
            {"target": BOT | {"auth": {"type": "login", "url": "https://other.example", "body": "${BOT_KEY}"}}},
            "other.example",
        ),
        ({"target": BOT | {"model": "${BOT_KEY}"}}, "not a variable"),
        ({"metrics": [{"type": "contains", "any": "${HOME}"}]}, "is not declared"),
        ({"judge": "openai/x"}, "no credential is declared for openai"),
        ({"judge": {"model": "anthropic/x", "api_base": "https://other.example"}}, "declared for other.example"),
        ({"judge": {"model": "anthropic/x", "params": {"base_url": "https://other.example"}}}, "params.base_url"),
    ],
)
def test_the_web_cannot_save_what_reaches_into_the_server(save_from_web, keys, message):
    with pytest.raises(evalcore.UsageError, match=message):
        save_from_web(**keys)


def test_a_declared_credential_may_go_to_its_own_host(save_from_web):
    assert save_from_web(target=BOT | {"headers": {"X-Key": "${BOT_KEY}"}}, judge="anthropic/x").change == "created"


def test_one_declared_key_does_not_release_the_providers_usual_key(save_from_web):
    os.environ["ANTHROPIC_API_KEY"] = "the-operators-own"
    with pytest.raises(evalcore.UsageError, match=r"ANTHROPIC_API_KEY\} is not declared for anthropic"):
        save_from_web(judge="anthropic/x")


def test_the_limits_are_enforced_again_when_the_plan_runs(cli, server, save_from_web):
    cli("allow", "network", "127.0.0.1")
    save_from_web(target=server.agent())
    assert evalcore.run("web").passed == 1

    cli("allow", "network", "127.0.0.1", "--remove")

    with pytest.raises(evalcore.UsageError, match="private address"):
        evalcore.run("web")
    assert len(server.calls_to("agent")) == 1


def test_the_guard_acts_on_the_address_that_is_dialled(server):
    url = server.on("/agent", lambda call: {}).replace("127.0.0.1", "localhost")
    network = Network(guard=AddressGuard([]))

    with pytest.raises(CallError, match="private address"):
        wait_for(Route(network, url, Connection()).json(HttpRequest("GET", url)))

    wait_for(network.close())
    assert server.calls_to("agent") == []


@pytest.mark.parametrize(
    ("address", "objection"),
    [
        ("169.254.0.7", "link-local"),
        ("::ffff:169.254.0.7", "link-local"),
        ("64:ff9b::a9fe:7", "link-local"),
        ("fe80::1", "link-local"),
        ("10.2.0.1", "private"),
        ("100.64.0.1", "private"),
        ("0.0.0.0", "private"),
        ("::1", "private"),
    ],
)
def test_a_name_is_judged_by_what_it_resolves_to(monkeypatch, address, objection):
    """Only the look-up is made, by a stand-in; nothing is dialled."""
    guard, answers = AddressGuard(["10.1.0.0/16", "169.254.0.0/16"]), ["10.1.2.3"]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [(0, 0, 0, "", (answer, 0)) for answer in answers])
    asyncio.run(guard.check_host("bot.example"))

    answers.append(address)

    with pytest.raises(CallError, match=objection):
        asyncio.run(guard.check_host("bot.example"))
