from evalcore.metrics.base import Texts
from evalcore.metrics.matching import Matching
from evalcore.metrics.whole_words import cuts_start


class EndsWith(Matching):
    """The reply ends with a text, apart from white space around it."""

    suffix: Texts = []
    """The text, or several of which one is enough. By default, an accepted answer."""

    synonyms = {"value": "suffix"}
    text_settings = ("suffix",)
    matches = str.endswith

    def cuts_a_word(self, reply: str, answer: str) -> bool:
        return cuts_start(reply, len(reply) - len(answer), answer)
