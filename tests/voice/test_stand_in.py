"""The stand-in keeps to what Twilio documents."""

import base64
import time

import pytest
from aiohttp import web
from twilio.base.exceptions import TwilioRestException
from twilio.rest import Client

from evalcore.demo.voice.stand_in import StandIn
from tests.support.tools import wait_until
from tests.voice.phones import AGENT, OURS, says


def dial(twilio, url, padding=""):
    client = Client(twilio.account_sid, twilio.auth_token)
    client.api.base_url = twilio.url
    twiml = f'<Response><Connect><Stream url="{url}"/></Connect>{padding}</Response>'
    return client.calls.create(to=AGENT, from_=OURS, twiml=twiml, time_limit=2)


def test_it_paces_frames_and_returns_marks_as_they_are_played_or_cleared(server):
    received, times = [], []

    async def stream(call):
        socket = web.WebSocketResponse()
        await socket.prepare(call.request)

        async def send(kind, **content):
            await socket.send_json({"event": kind, "streamSid": received[1]["streamSid"], kind: content})

        async for message in socket:
            received.append(event := message.json())
            times.append(time.monotonic())
            if event["event"] == "start":
                for name, seconds in (("played", 0.2), ("cleared", 5)):
                    await send("media", payload=base64.b64encode(bytes(int(8000 * seconds))).decode())
                    await send("mark", name=name)
                await send("dtmf", digit="1")
            elif event.get("mark") == {"name": "played"}:
                await send("clear")
        return socket

    with StandIn(says()) as twilio:
        began = time.monotonic()
        placed = dial(twilio, url := server.on("/media", stream).replace("http", "ws"))
        wait_until(lambda: received and received[-1]["event"] == "stop")

    events = [message["event"] for message in received]
    frames = [message["media"] for message in received if "media" in message]
    assert (placed.status, placed.price, events[:2]) == ("queued", None, ["connected", "start"])
    assert server.calls["/media"][0].headers["X-Twilio-Signature"] == twilio.sign(url)["X-Twilio-Signature"]
    assert [message["sequenceNumber"] for message in received[1:]] == [str(n) for n in range(1, len(received))]
    assert [frame["timestamp"] for frame in frames] == [str(ms) for ms in range(0, 2000, 20)]
    assert {len(base64.b64decode(frame["payload"])) for frame in frames} == {160}
    assert times[-1] - began >= 2
    assert [message["mark"]["name"] for message in received if "mark" in message] == ["played", "cleared"]
    assert events[: events.index("mark")].count("media") >= 10
    assert twilio.faults == ["31951: the event `dtmf` cannot be sent to Twilio"]


def test_it_refuses_long_twiml_and_a_query_and_signs_as_twilio_does(server):
    with StandIn(says(), speed=10) as twilio:
        with pytest.raises(TwilioRestException):
            dial(twilio, f"ws://127.0.0.1:{server.port}/media", " " * 4000)
        dial(twilio, f"ws://127.0.0.1:{server.port}/media?id=1")
        assert "no query" in wait_until(lambda: twilio.faults)[0]

    twilio.auth_token = "12345"
    assert twilio.sign("wss://example.com/media") == {"X-Twilio-Signature": "7PR3qMkpDyEJtMrVOY/LDyNq8J8="}
