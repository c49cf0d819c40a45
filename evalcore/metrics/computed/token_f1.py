import re
from collections import Counter
from itertools import groupby, pairwise

from evalcore.metrics.amounts import without_contradictions
from evalcore.metrics.base import Measurement, Metric, Sample, Share
from evalcore.metrics.text import terms

_UNSPACED_ALPHABET = re.compile("[\u0e00-\u109f\u1780-\u17ff]")


class TokenF1(Metric):
    """The overlap of words with the nearest accepted answer, ignoring case, punctuation and order."""

    threshold: Share = 0.5

    from_case = ("expected",)
    slow_on_long_texts = True

    def measure(self, sample: Sample) -> Measurement:
        reply, overlaps = sample.output, []
        said = _words(reply)
        for answer in sample.answers:
            read = without_contradictions(reply, answer)
            overlaps.append(_overlap(said if read is reply else _words(read), _words(answer)))
        return max(overlaps)


def _words(text: str) -> list[str]:
    words = terms(text) or [text.strip()]
    if text.isascii():
        return words
    # Any two Thai, Lao, Khmer, Burmese or Tibetan sentences share letters, so pairs of them stand for words.
    units: list[str] = []
    for letters, group in groupby(words, lambda word: bool(_UNSPACED_ALPHABET.match(word))):
        run = list(group)
        units += map("".join, pairwise(run)) if letters and len(run) > 1 else run
    return units


def _overlap(said: list[str], wanted: list[str]) -> Measurement:
    distinct, ours, theirs = set(wanted), len(said), len(wanted)
    # Counting is several times slower than sets, and matters only if the answer repeats a word.
    shared = len(distinct.intersection(said)) if len(distinct) == theirs else (Counter(wanted) & Counter(said)).total()
    return Measurement(2 * shared / (ours + theirs), f"{shared} shared, of {ours} in the reply and {theirs} expected")
