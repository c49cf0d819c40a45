from evalcore.metrics.base import Texts
from evalcore.metrics.matching import Matching


class EndsWith(Matching):
    """The reply ends with a text, apart from white space around it."""

    suffix: Texts = []
    """The text, or several of which one is enough. By default, an accepted answer."""

    synonyms = {"value": "suffix"}
    text_settings = ("suffix",)

    def texts(self) -> list[str]:
        return self.suffix

    def matches(self, reply: str, text: str) -> bool:
        return reply.endswith(text)
