from rapidfuzz.distance import Levenshtein

from evalcore.metrics.amounts import without_contradictions
from evalcore.metrics.base import Measurement, Metric, Sample, Share
from evalcore.metrics.json_text import is_same_json
from evalcore.metrics.text import terms


def similarity(first: str, second: str) -> float:
    """1 less the edits between two texts for each character of the longer, ignoring case and punctuation."""
    if is_same_json(first, second):
        return 1
    first = without_contradictions(first, second)
    texts = " ".join(terms(first)) or first.strip(), " ".join(terms(second)) or second.strip()
    # With the hint, the work grows with the number of edits, and not with the square of the length.
    return Levenshtein.normalized_similarity(*texts, score_hint=0.98)


class FuzzyMatch(Metric):
    """How few edits turn the reply into the nearest accepted answer, ignoring case and punctuation."""

    threshold: Share = 0.8

    from_case = ("expected",)
    slow_on_long_texts = True

    def measure(self, sample: Sample) -> Measurement:
        nearest = max(similarity(sample.output, answer) for answer in sample.answers)
        return Measurement(nearest, f"{nearest:.0%} like the accepted answer")
