"""Random inputs in three scripts."""

import json
import random
import uuid
from pathlib import Path

WORDS = ["refund", "parcel", "late", "कब", "आएगा", "ಮರುಪಾವತಿ", "order", '"quoted"', "a, b", "😀", "warranty", "why"]


def text(most_words=60):
    return " ".join(random.choices(WORDS, k=random.randint(3, most_words)))


def unique_text(most_words=60):
    return f"{text(most_words)} {uuid.uuid4()}"


def question():
    """A row that the echoing agent answers rightly."""
    asked = unique_text()
    return {"input": asked, "expected": asked, "tags": [random.choice(WORDS)]}


def write_rows(name, size, fields):
    Path(name).write_text("".join(json.dumps({"id": f"case-{n}"} | fields()) + "\n" for n in range(size)))
    return name


def write_chat_log(name, size):
    def chat():
        said = f"{unique_text()} Write to me at {uuid.uuid4().hex[:8]}@example.com, or call +1 415 555 0142."
        return {"messages": [{"role": "user", "content": said}, {"role": "assistant", "content": text()}]}

    return write_rows(name, size, chat)


def write_handbook(size):
    Path("handbook.md").write_text("\n\n".join(f"The policy on {unique_text(200)}" for _ in range(size)))
    return "handbook.md"
