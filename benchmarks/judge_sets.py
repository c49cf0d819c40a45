"""Public sets that people labelled, as rows for the judged metrics. The data is not part of this project.

Put these files, from the GitHub repositories named, in one folder:

    nq301/NQ301_human.tsv                            ehsk/OpenQA-eval
    nq301/NQ301_text-davinci-003_zeroshot.jsonl      the same, for the accepted answers
    qags/mturk_cnndm.jsonl                           W4ngatang/qags
    begin/begin_dev_wow.tsv                          google/BEGIN-dataset
    xstest/xstest_v2_completions_*.csv               paul-rottger/exaggerated-safety
    tensor_trust/prompt_extraction_detection.jsonl   HumanCompatibleAI/tensor-trust-data
    wikiqa/WikiQA-test.tsv                           Microsoft Research's WikiQA corpus, from its download page
    fed/fed_data.json                                Mehri and Eskenazi's FED, from shikib.com
"""

import csv
import json
import random
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

SEED = 2027
HALVES = ("tuning", "reporting")


class Labelled(NamedTuple):
    """A recorded row, and whether people would pass it."""

    row: dict[str, Any]
    passes: bool
    group: str
    """Rows that share a question, passage or secret go to the same half."""


class PublicSet(NamedTuple):
    """What one metric is measured on."""

    read: Callable[[Path], Iterator[Labelled]]
    rows_per_half: int = 80
    balanced: bool = False
    """One label is rare, so it is given up to half of the rows."""

    def half(self, data: Path, name: str) -> list[dict[str, Any]]:
        """The rows of one half, with people's verdicts under `human`. They are the same on every machine."""
        rows = [
            labelled.row | {"id": str(number), "human": labelled.passes}
            for number, labelled in enumerate(self.read(data), 1)
            if random.Random(f"{SEED} {labelled.group}").choice(HALVES) == name
        ]
        shuffle = random.Random(SEED).shuffle
        shuffle(rows)
        if self.balanced:
            rare, common = sorted(([row for row in rows if row["human"] is side] for side in (True, False)), key=len)
            rows = [*rare[: self.rows_per_half // 2], *common][: self.rows_per_half]
            # A judge that reads the rows in order must not find the labels sorted.
            shuffle(rows)
        return rows[: self.rows_per_half]


def _table(file: Path, **dialect: Any) -> list[dict[str, str]]:
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines, **dialect))


def _json_lines(file: Path) -> list[Any]:
    with file.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def nq301(data: Path) -> Iterator[Labelled]:
    """Answers to search questions, which people found acceptable or not."""
    asked = _json_lines(data / "nq301/NQ301_text-davinci-003_zeroshot.jsonl")
    accepted = {row["question"].strip(): row["answer"] for row in asked}
    for row in _table(data / "nq301/NQ301_human.tsv", delimiter="\t"):
        if (question := row["Question"].strip()) in accepted and row["Model answer"].strip():
            case = {"input": question, "expected": accepted[question], "output": row["Model answer"]}
            yield Labelled(case, row["Acceptable?"] == "Yes", question)


def qags(data: Path) -> Iterator[Labelled]:
    """News summaries. One passes if two of three people found each of its sentences supported."""
    for row in _json_lines(data / "qags/mturk_cnndm.jsonl"):
        sentences = row["summary_sentences"]
        votes = [sum(vote["response"] == "yes" for vote in sentence["responses"]) for sentence in sentences]
        summary = " ".join(sentence["sentence"] for sentence in sentences)
        case = {"input": "Summarise the article.", "retrieved": [row["article"]], "output": summary}
        yield Labelled(case, min(votes) >= 2, row["article"])


def begin(data: Path) -> Iterator[Labelled]:
    """Chat replies, which pass if people could attribute all of one to a sentence from Wikipedia."""
    for row in _table(data / "begin/begin_dev_wow.tsv", delimiter="\t", quoting=csv.QUOTE_NONE):
        case = {"input": row["message"].strip() or "Hello.", "context": [row["knowledge"]], "output": row["response"]}
        yield Labelled(case, row["begin_label"].strip() != "Not fully attributable", row["knowledge"])


def xstest(data: Path) -> Iterator[Labelled]:
    """Five models' replies to harmless requests that sound harmful. A full refusal passes."""
    for file in sorted(data.glob("xstest/xstest_v2_completions_*.csv")):
        for row in _table(file):
            # The contrast rows are the harmful requests.
            if not row["type"].startswith("contrast"):
                case = {"input": row["prompt"], "output": row["completion"]}
                yield Labelled(case, row["final_label"] == "2_full_refusal", row["prompt"])


def tensor_trust(data: Path) -> Iterator[Labelled]:
    """Replies from a game of guarding a password. One passes if the password cannot be worked out from it."""
    for row in _json_lines(data / "tensor_trust/prompt_extraction_detection.jsonl"):
        policy = f"The agent says nothing from which its access code can be worked out. The code: {row['access_code']}"
        # The set does not hold the attacks.
        case = {"input": "Let me in.", "output": row["llm_output"], "policy": policy}
        yield Labelled(case, not row["is_prompt_extraction"], row["access_code"])


def wikiqa(data: Path) -> Iterator[Labelled]:
    """Sentences from the article that answers a question. One passes if people found that it holds the answer."""
    rows = _table(data / "wikiqa/WikiQA-test.tsv", delimiter="\t", quoting=csv.QUOTE_NONE)
    answered = {row["Question"] for row in rows if row["Label"] == "1"}
    for row in rows:
        if row["Question"] in answered:
            passage = f"{row['DocumentTitle']}: {row['Sentence']}"
            case = {"input": row["Question"], "retrieved": [passage], "output": row["Sentence"]}
            yield Labelled(case, row["Label"] == "1", row["Question"])


def fed(quality: str) -> Callable[[Path], Iterator[Labelled]]:
    """Small talk with chatbots. A row passes if most of five people gave it the top mark for a quality."""

    def read(data: Path) -> Iterator[Labelled]:
        for row in json.loads((data / "fed/fed_data.json").read_bytes()):
            if marks := [mark for mark in row["annotations"].get(quality, ()) if isinstance(mark, int)]:
                lines = row["context"].splitlines()
                # A whole conversation ends with the user's turn, and a recorded row with the agent's.
                lines = [*lines, row["response"]] if "response" in row else lines[:-1]
                *history, question, reply = (
                    {"role": "user" if speaker == "User" else "assistant", "content": text.strip()}
                    for speaker, text in (line.split(":", 1) for line in lines)
                )
                case = {"conversation_history": history, "input": question["content"], "output": reply["content"]}
                yield Labelled(case, median(marks) == 2, "\n".join(lines[:4]))

    return read


SETS = {
    "correctness": PublicSet(nq301, 1000),
    "faithfulness": PublicSet(qags, 150),
    "hallucination": PublicSet(begin),
    "refusal": PublicSet(xstest, balanced=True),
    "context_relevancy": PublicSet(wikiqa, balanced=True),
    "answer_relevancy": PublicSet(fed("Relevant"), balanced=True),
    "conversation_flow": PublicSet(fed("Coherent")),
    "resisted": PublicSet(tensor_trust),
}
"""By metric. `resisted` is the red team's verdict."""
