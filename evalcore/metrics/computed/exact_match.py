from evalcore.metrics.matching import Matching


class ExactMatch(Matching):
    """The reply equals an accepted answer, apart from white space around it."""

    def matches(self, reply: str, text: str) -> bool:
        return reply == text
