"""Speech to text and text to speech: what both offer, and the kind that providers serve."""

import asyncio
from typing import Any

import orjson
from soundfile import SoundFileError
from urllib3 import encode_multipart_formdata

from evalcore.llm.client import ModelClient, embedded_error
from evalcore.llm.prices import table_entry
from evalcore.net.control import Meter
from evalcore.net.errors import CallError
from evalcore.net.http import HttpRequest, Network
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.errors import UsageError
from evalcore.schema.result import Usage
from evalcore.schema.text import as_text, well_formed
from evalcore.schema.voice import SttSpec, TtsSpec
from evalcore.speech import audio
from evalcore.speech.audio import Sound
from evalcore.speech.languages import Language


class SpeechModel:
    """What both directions have."""

    pinned: str
    """What a run records of it."""
    _per_second: float | None = None
    _per_character: float | None = None

    def check(self, language: Language) -> None:
        """Refuses a language that it is known not to serve. It calls nothing."""

    async def load(self, language: Language) -> None:
        """Gets ready, so that no paid call waits for a download."""

    def cost(self, seconds: float, characters: int) -> float | None:
        """USD for this much speech; None if the price is unknown."""
        if self._per_character is not None:
            return characters * self._per_character
        return None if self._per_second is None else seconds * self._per_second


def voices_of(spec: TtsSpec) -> dict[Language, str]:
    """The voices that a plan names."""
    return {Language.read(language): voice for language, voice in spec.voices.items()}


class _Provider(ModelClient, SpeechModel):
    def __init__(self, spec: SttSpec | TtsSpec, network: Network) -> None:
        super().__init__(spec, "target", network)
        self.pinned = self.address.pinned
        self.endpoint.label = f"the speech model ({self.address.model})"

    def _charge(self, meter: Meter, sound: Sound, text: str) -> None:
        cost = self.cost(len(sound) / audio.RATE, len(text))
        meter.record(Usage(role="target", model=self.address.model, cost_usd=cost))


class ProviderTranscriber(_Provider):
    """A provider's speech to text."""

    def __init__(self, spec: SttSpec, network: Network) -> None:
        super().__init__(spec, network)
        listed = table_entry(self.address.model).get("input_cost_per_second")
        self._per_second = listed if spec.usd_per_minute is None else spec.usd_per_minute / 60

    async def transcribe(self, sound: Sound, language: Language, meter: Meter) -> str:
        """The words in the sound."""
        file = ("speech.wav", await asyncio.to_thread(audio.to_wav, sound), "audio/wav")
        request = {"language": language.code} | self.params
        text = await self.endpoint.call(lambda: self._try(request, file), meter)
        self._charge(meter, sound, text)
        return text

    async def _try(self, request: dict[str, Any], file: tuple[str, bytes, str]) -> str:
        if self.route:
            fields = {name: as_text(value) for name, value in request.items() if value is not None}
            body, kind = encode_multipart_formdata(fields | {"model": self.address.name, "file": file})
            headers = self.headers | {"Content-Type": kind}
            reply = await self.route.json(HttpRequest("POST", self.url("/audio/transcriptions"), headers, body))
        else:
            reply = {"text": (await self._through_litellm("atranscription", request | {"file": file})).text}
        if isinstance(reply, dict) and reply.get("error"):
            raise embedded_error(reply["error"])
        if not isinstance(reply, dict) or not isinstance(reply.get("text"), str):
            raise CallError(f"the transcription holds no `text`: {safe_excerpt(as_text(reply))}", transient=True)
        return str(well_formed(reply["text"])).strip()


class ProviderSpeaker(_Provider):
    """A provider's text to speech."""

    def __init__(self, spec: TtsSpec, network: Network) -> None:
        super().__init__(spec, network)
        self._voice, self._voices = spec.voice, voices_of(spec)
        listed, price = table_entry(self.address.model), spec.usd_per_million_characters
        self._per_character = listed.get("input_cost_per_character") if price is None else price / 1e6
        self._per_second = listed.get("output_cost_per_second")

    def check(self, language: Language) -> None:
        if not (self._voice or language.choose(self._voices)):
            raise UsageError(f"no voice speaks `{language.code}`; set target.tts.voice, or add it to target.tts.voices")

    async def speak(self, text: str, language: Language, meter: Meter) -> Sound:
        """The text, spoken in the language's voice."""
        request = self.params | {"input": text, "voice": language.choose(self._voices) or self._voice}
        sound = await self.endpoint.call(lambda: self._try(request), meter)
        self._charge(meter, sound, text)
        return sound

    async def _try(self, request: dict[str, Any]) -> Sound:
        if self.route:
            body = orjson.dumps({"model": self.address.name, "response_format": "wav"} | request)
            headers = self.headers | {"Content-Type": "application/json"}
            with await self.route.send(HttpRequest("POST", self.url("/audio/speech"), headers, body)) as reply:
                await reply.raise_for_status()
                file = await reply.read()
        else:
            file = (await self._through_litellm("aspeech", request)).content
        try:
            return await asyncio.to_thread(audio.from_file, file)
        except SoundFileError:
            start = safe_excerpt(file.decode(errors="replace"), 100)
            raise CallError(f"the speech model's reply is not a sound file: {start}", transient=True) from None
