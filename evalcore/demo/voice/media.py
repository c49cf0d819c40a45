"""Twilio's side of a Media Stream, as its documentation describes it."""

import asyncio
import base64
import itertools
import json
import secrets
import time
from collections import deque
from typing import Any

from aiohttp import ClientWebSocketResponse, WSMsgType

from evalcore.demo.voice.far_end import FRAME, FRAME_MS, FarEnd


class MediaStream:
    """Sends a frame every 20 ms, plays what it is sent at the same pace, and returns marks as they are reached."""

    def __init__(self, socket: ClientWebSocketResponse, ids: dict[str, str], faults: list[str]) -> None:
        self._socket, self._ids, self._faults = socket, ids, faults
        self._sid = f"MZ{secrets.token_hex(16)}"
        self._sequence = itertools.count(1)
        self._unplayed = bytearray()
        self._played = 0
        self._marks: deque[tuple[int, str]] = deque()

    async def carry(self, far_end: FarEnd, hung_up: asyncio.Event, limit_seconds: int, speed: float) -> None:
        """Carries the call until a party hangs up, the socket closes or the time is up."""
        await self._socket.send_json({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        audio_format = {"encoding": "audio/x-mulaw", "sampleRate": 8000, "channels": 1}
        start = {"streamSid": self._sid, "tracks": ["inbound"], "customParameters": {}, "mediaFormat": audio_format}
        await self._send("start", self._ids | start)
        reading, began = asyncio.create_task(self._read()), time.monotonic()
        try:
            for number in range(limit_seconds * 1000 // FRAME_MS):
                await asyncio.sleep(began + (number + 1) * FRAME_MS / 1000 / speed - time.monotonic())
                if reading.done():
                    return
                if hung_up.is_set() or (frame := await far_end.exchange(self._play())) is None:
                    break
                place = {"track": "inbound", "chunk": str(number + 1), "timestamp": str(number * FRAME_MS)}
                await self._send("media", place | {"payload": base64.b64encode(frame).decode()})
                await self._return_marks()
            await self._send("stop", self._ids)
        finally:
            reading.cancel()

    def _play(self) -> bytes:
        frame = bytes(self._unplayed[:FRAME])
        del self._unplayed[:FRAME]
        self._played += len(frame)
        return frame

    async def _read(self) -> None:
        async for received in self._socket:
            if received.type is not WSMsgType.TEXT:
                self._faults.append("31950: a frame that is not text")
                continue
            try:
                self._take(json.loads(received.data))
            except (ValueError, LookupError, TypeError) as error:
                self._faults.append(f"31951: {error}")

    def _take(self, message: dict[str, Any]) -> None:
        if message["streamSid"] != self._sid:
            raise ValueError("another stream's id")
        match message["event"]:
            case "media":
                self._unplayed += base64.b64decode(message["media"]["payload"], validate=True)
            case "mark":
                self._marks.append((self._played + len(self._unplayed), message["mark"]["name"]))
            case "clear":
                self._played += len(self._unplayed)
                self._unplayed.clear()
            case other:
                raise ValueError(f"the event `{other}` cannot be sent to Twilio")

    async def _return_marks(self) -> None:
        while self._marks and self._marks[0][0] <= self._played:
            await self._send("mark", {"name": self._marks.popleft()[1]})

    async def _send(self, event: str, content: dict[str, Any]) -> None:
        numbered = {"event": event, "sequenceNumber": str(next(self._sequence)), "streamSid": self._sid}
        await self._socket.send_json(numbered | {event: content})
