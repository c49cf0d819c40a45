from evalcore.metrics.base import Texts
from evalcore.metrics.matching import Matching
from evalcore.metrics.whole_words import cuts_end


class StartsWith(Matching):
    """The reply starts with a text, apart from white space around it."""

    prefix: Texts = []
    """The text, or several of which one is enough. By default, an accepted answer."""

    synonyms = {"value": "prefix"}
    text_settings = ("prefix",)
    matches = str.startswith

    def cuts_a_word(self, reply: str, answer: str) -> bool:
        return cuts_end(reply, len(answer), answer)
