"""The settings of a `voice` target."""

from typing import Literal

from evalcore.schema.connection import Limits


class VoiceSpec(Limits):
    """A phone call through Twilio."""

    type: Literal["voice"]
    to: str
