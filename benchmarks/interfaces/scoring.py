"""Computed metrics, on recorded replies."""

import random

from benchmarks.interfaces.workloads import WORDS, text, write_rows

LONG_REPLIES = 100


def recorded(bench, rows, *metrics):
    return bench.running(bench.plan(rows, target={"type": "recorded"}, metrics=metrics))


def reworded(length):
    """A row whose reply has none, a few, many or all of its answer's words changed. Some words are amounts."""

    def word():
        return random.choice(WORDS) if random.random() < 0.95 else f"{random.choice('$€<-')}{random.randrange(500)}"

    answer, changed = [word() for _ in range(length)], random.choice([0, 0.05, 0.3, 1])
    reply = [word() if random.random() < changed else same for same in answer]
    return {"input": text(), "expected": " ".join(answer), "output": " ".join(reply)}


def retrieval(bench):
    def row():
        ids = [f"doc-{n}" for n in random.sample(range(10_000), 25)]
        retrieved = [{"id": one, "text": text(20)} for one in ids[:10]]
        return {"input": text(), "output": text(), "retrieved": retrieved, "relevant_ids": random.sample(ids, 3)}

    yield recorded(bench, bench.rows(row), "recall@5", "precision@5", "mrr")


def fuzzy_match_short(bench):
    yield recorded(bench, bench.rows(lambda: reworded(random.randint(1, 30))), "fuzzy_match")


def fuzzy_match_long(bench):
    """Here the size is the number of words in each reply."""
    yield recorded(bench, write_rows("rows.jsonl", LONG_REPLIES, lambda: reworded(bench.size)), "fuzzy_match")


FEATURES = [retrieval, fuzzy_match_short, fuzzy_match_long]
