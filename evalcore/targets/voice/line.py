"""What a voice target needs before it can place a call."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable
from typing import Self
from urllib.parse import urlsplit

from evalcore.llm.prices import CHARACTERS_PER_TOKEN
from evalcore.net.control import Meter
from evalcore.net.errors import CallError
from evalcore.net.limiter import limiter_for
from evalcore.net.secrets import url_setting, with_variables
from evalcore.schema.base import digest, validate
from evalcore.schema.case import Case
from evalcore.schema.errors import UsageError
from evalcore.schema.voice import InterruptAfter, VoiceSpec
from evalcore.speech.languages import Language
from evalcore.speech.providers import ProviderSpeaker, ProviderTranscriber
from evalcore.targets.base import Target, TargetContext
from evalcore.targets.voice.account import Account
from evalcore.targets.voice.listener import listening

_DIALLING = {"to", "from_", "send_digits"}
_DEFAULT_LISTEN = "127.0.0.1:8765"
_SPOKEN_CHARACTERS_PER_SECOND = 15
_TYPICAL_MESSAGE_CHARACTERS = 200
_LONGEST_STREAK = 5


class Streak:
    """Calls in a row that went wrong in one way. A few of them stop the run, since each costs money."""

    def __init__(self, fault: str) -> None:
        self._fault, self._length = fault, 0

    def add(self, error: CallError, meter: Meter) -> None:
        """Counts one more call."""
        self._length += 1
        if self._length >= _LONGEST_STREAK:
            meter.control.stop(f"{self._length} calls in a row {self._fault}; the last: {error}")

    def end(self) -> None:
        """Notes a call that went well."""
        self._length = 0


class PhoneLine(Target):
    """The account, the listener and the speech models that all calls of a run share."""

    carries = frozenset({"turns", "latency", "cost", "audio"})
    rows_per_batch = 4

    def __init__(self, spec: VoiceSpec, context: TargetContext) -> None:
        self.spec, self.context, self.concurrency = spec, context, spec.concurrency
        self.account = Account(spec, network := context.network)
        self.lines = limiter_for(f"calls of {self.account.key}", spec)
        # A variable's value must pass the same checks as one that is written out.
        written = spec.model_dump(include={"type", *_DIALLING}, by_alias=True)
        resolved = validate(dict[str, VoiceSpec], {"target": with_variables(written)}, "the plan")
        self.dialling = resolved["target"].model_dump(include=_DIALLING, by_alias=False, exclude_none=True)
        self.public_url = _public_url(spec)
        self._listen = _listen_address(spec)
        self._language = Language.read(spec.language)
        if spec.stt.is_local or spec.tts.is_local:
            from evalcore.speech.local_models import LocalSpeaker, LocalTranscriber
        self.stt = (LocalTranscriber if spec.stt.is_local else ProviderTranscriber)(spec.stt, network)
        self.tts = (LocalSpeaker if spec.tts.is_local else ProviderSpeaker)(spec.tts, network)
        self.hang_ups: set[Callable[[], Awaitable[None]]] = set()
        self.unconnected, self.voicemails = Streak("did not connect"), Streak("went to voicemail")
        self._open = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self.stt.load(self._language)
        self.listener = await self._open.enter_async_context(listening(*self._listen))
        return self

    async def __aexit__(self, *_: object) -> None:
        # Cancelled rows may still be hanging up, and need the connections that close after this.
        await asyncio.gather(*(hang_up() for hang_up in self.hang_ups), return_exceptions=True)
        await self._open.aclose()

    def language_of(self, case: Case) -> Language:
        """The language in which a case is spoken and heard."""
        return Language.read(case.language) if case.language else self._language

    def interrupt_after(self, case: Case) -> int | None:
        """How much of a reply the caller lets pass before cutting in, if it does."""
        own = case.columns.get("interrupt_after_ms")
        return (
            self.spec.interrupt_after_ms if own in (None, "") else validate(InterruptAfter, own, "interrupt_after_ms")
        )

    def problem_with(self, case: Case) -> str | None:
        try:
            self.interrupt_after(case)
            self.stt.check(language := self.language_of(case))
            self.tts.check(language)
        except UsageError as error:
            return str(error)
        texts = [case.input, *(turn if isinstance(turn, str) else turn.content for turn in case.turns or ())]
        if any(text is not None and not any(map(str.isalnum, text)) for text in texts):
            return "a message with no words cannot be spoken"
        if sum(map(len, filter(None, texts))) > 2 * _SPOKEN_CHARACTERS_PER_SECOND * self.spec.max_call_seconds:
            return "it is too long to be spoken within target.max_call_seconds"
        return None

    def settings(self) -> dict[str, str]:
        pinned = {"to": digest(self.dialling["to"], 8), "stt": self.stt.pinned, "tts": self.tts.pinned}
        return {f"target.{key}": value for key, value in pinned.items()}

    def call_cost(self, minutes: float) -> float | None:
        """USD for the line, if the plan gives its price."""
        return None if self.spec.usd_per_minute is None else minutes * self.spec.usd_per_minute

    def unpriced(self) -> list[str]:
        costs = {
            "call minutes (set target.usd_per_minute)": self.call_cost(1),
            f"{self.spec.stt.model} (set target.stt.usd_per_minute)": self.stt.cost(1, 1),
            f"{self.spec.tts.model} (set target.tts.usd_per_million_characters)": self.tts.cost(1, 1),
        }
        return [name for name, cost in costs.items() if cost is None]

    def estimate_usd(self, input_tokens: int, output_tokens: int) -> float | None:
        # A turn speaks one message, however long the conversation has become.
        said, heard = _TYPICAL_MESSAGE_CHARACTERS, output_tokens * CHARACTERS_PER_TOKEN
        speaking, hearing = said / _SPOKEN_CHARACTERS_PER_SECOND, heard / _SPOKEN_CHARACTERS_PER_SECOND
        costs = [
            self.call_cost((speaking + hearing) / 60),
            self.tts.cost(speaking, said),
            self.stt.cost(hearing, heard),
        ]
        return None if None in costs else sum(filter(None, costs))


def _public_url(spec: VoiceSpec) -> str | None:
    """None stands for the listener's own address, which only a stand-in can reach."""
    if not spec.public_url and spec.api_base:
        return None
    if not (spec.public_url or os.environ.get("EVALCORE_VOICE_URL")):
        raise UsageError(
            "target.public_url: set it, or EVALCORE_VOICE_URL, to the address at which Twilio can reach us"
        )
    url = url_setting(spec.public_url or "${EVALCORE_VOICE_URL}").rstrip("/")
    parts = urlsplit(url)
    if set(url) & set("?#@") or not (spec.api_base or (parts.scheme == "https" and parts.port in (None, 443))):
        raise UsageError("target.public_url: Twilio streams only to https on port 443, with no query and no login")
    return url


def _listen_address(spec: VoiceSpec) -> tuple[str, int]:
    address = spec.listen or os.environ.get("EVALCORE_VOICE_LISTEN") or _DEFAULT_LISTEN
    host, _, port = address.rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise UsageError(f"target.listen: write host:port, such as {_DEFAULT_LISTEN}")
    return host.strip("[]"), int(port)
