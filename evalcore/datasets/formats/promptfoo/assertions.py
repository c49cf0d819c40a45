"""promptfoo's assertions as a row's `checks`."""

import math
import re
from dataclasses import dataclass
from typing import Any

from evalcore.datasets.formats.files import Row
from evalcore.datasets.formats.json_values import text
from evalcore.datasets.formats.origin import Origin
from evalcore.datasets.formats.promptfoo.patterns import in_python, with_python_patterns
from evalcore.datasets.formats.promptfoo.references import content_of, names_code, names_file
from evalcore.datasets.formats.promptfoo.table_rows import split_at_commas
from evalcore.schema.base import as_list
from evalcore.schema.references import PLACEHOLDER
from evalcore.schema.text import excerpt

RUBRICS = ("llm-rubric", "model-graded-closedqa", "g-eval")
JUDGED = {
    **dict.fromkeys(RUBRICS, "rubric"),
    **dict.fromkeys(("factuality", "model-graded-factuality"), "correctness"),
    "answer-relevance": "answer_relevancy",
    "context-faithfulness": "faithfulness",
    "context-relevance": "context_relevancy",
    "context-recall": "context_recall",
    "is-refusal": "refusal",
}
NEEDS_A_PLAN = {
    "javascript": "runs JavaScript",
    "python": "runs Python",
    **dict.fromkeys(("similar", "similar:cosine"), "calls an embedding model"),
    **dict.fromkeys(("is-valid-openai-tools-call", "is-valid-openai-function-call"), "needs the provider's tools"),
    "is-valid-function-call": "needs the provider's tools",
}
IMPORT_IT = "`evalcore import` makes a plan of the configuration"

_HAS_FLAGS = "A pattern that starts with (?i) or the like never matched in promptfoo. Here it can."
_LIMITS = {"latency": "max_ms", "cost": "max_usd"}
_KEYS = {"type", "value", "threshold", "weight", "metric", "assert", "description", "config"}
_PLAN_KEYS = {"transform", "contextTransform", "provider", "rubricPrompt"}
_CONTAINS = re.compile(r"(i?)contains(?:-(all|any))?")


@dataclass
class Translator:
    """Translates one test's assertions. A `ValueError` says why one cannot be run: none is skipped.

    What only a plan can hold is refused here, and a subclass that writes a plan provides it.
    """

    origin: Origin
    variables: Row
    row: Row | None
    """The row, if an assertion's right answer may become its `expected`."""

    def checks(self, assertions: list[Row], threshold: Any) -> list[Row]:
        """A check for each assertion, or their group."""
        return self.weighted(list(map(self.check, assertions)), threshold)

    def weighted(self, checks: list[Row], threshold: Any) -> list[Row]:
        """With a threshold, the checks are one group, which passes on its weighted score."""
        if threshold is None or not checks:
            return checks
        return [{"name": "weighted score", "group": checks, "threshold": number(threshold)}]

    def check(self, assertion: Row) -> Row:
        """One assertion."""
        written = text(assertion.get("type"))
        kind, given = written.removeprefix("not-"), {key for key, value in assertion.items() if value is not None}
        if unknown := given - _KEYS - _PLAN_KEYS:
            raise ValueError(f"the assertion `{excerpt(written, 40)}` has `{min(unknown)}`, which has no counterpart")
        if kind == "assert-set":
            members = [item if isinstance(item, dict) else {} for item in as_list(assertion.get("assert") or [])]
            check = {"group": self.checks(members, None)} | _threshold(assertion)
        else:
            check = {} if kind in NEEDS_A_PLAN else self._computed(kind, assertion) or self._judged(kind, assertion)
            check |= self.from_plan(kind, assertion)
        name = excerpt(" ".join(self.fill(text(assertion.get("metric") or "")).split()), 150) or written
        if kind == "trajectory:tool-used" and kind != written and isinstance(assertion.get("value"), list):
            # Turned round, a list means that none of its tools is used.
            check, written = check | {"min": 0, "max": 0}, kind
        weight = {"weight": number(assertion["weight"])} if "weight" in given else {}
        return check | {"name": name} | weight | ({"not": True} if kind != written else {})

    def from_plan(self, kind: str, assertion: Row) -> Row:
        """The keys by which a check uses what the plan defines: code, and models."""
        if needs := NEEDS_A_PLAN.get(kind) or next((f"has a `{key}`" for key in _PLAN_KEYS if assertion.get(key)), ""):
            raise ValueError(f"the assertion `{kind}` {needs}, which only a plan can do; {IMPORT_IT}")
        return {}

    def fill(self, template: str, *, cited: bool = False) -> str:
        """A text with the test's variables put in. A rubric can also cite them when it is judged."""

        def value_of(slot: re.Match[str]) -> str:
            if cited and (slot[1] == "output" or "{{" in text(self.variables.get(slot[1]))):
                return slot[0]
            if self.variables.get(slot[1]) is None:
                raise ValueError(f"an assertion uses {excerpt(slot[0], 60)}, which is not a column with a value here")
            return text(self.variables[slot[1]])

        if "{%" in template:
            raise ValueError(f"an assertion uses a {{% ... %}} template, which a dataset cannot run; {IMPORT_IT}")
        return PLACEHOLDER.sub(value_of, template.strip())

    def comparing(self, check: Row) -> Row:
        """A check that compares texts, as it is to be written. promptfoo finds a text inside a word too."""
        return check | {"whole_words": False} if check["type"] == "contains" else check

    def value(self, written: Any, *, cited: bool = False) -> Any:
        """An assertion's value, from its file or with the variables put in."""
        if isinstance(written, list):
            return [self.value(item, cited=cited) for item in written]
        if names_file(written) and names_code(written):
            raise ValueError(f"an assertion's value comes from the script `{written}`; write the value out")
        if names_file(written):
            return content_of(written, self.origin)
        return self.fill(written, cited=cited) if isinstance(written, str) else written

    def _computed(self, kind: str, assertion: Row) -> Row | None:
        value, threshold = self.value(assertion.get("value"), cited=kind in RUBRICS), assertion.get("threshold")
        match kind:
            case "equals" if isinstance(value, dict | list):
                return {"type": "json_schema", "schema": {"const": value}}
            case "equals" if value == "":
                return {"type": "regex", "pattern": r"\A\Z"}
            case "equals":
                return self.comparing({"type": "exact_match"} | self._expecting(_words(kind, value), "value"))
            case "starts-with":
                return self.comparing({"type": "starts_with", "prefix": _words(kind, value)})
            case "regex":
                if re.match(r"\(\?[a-z]+\)", pattern := _words(kind, value)):
                    self.origin.notes[_HAS_FLAGS] = None
                return {"type": "regex", "pattern": in_python(pattern), "verbatim": True}
            case _ if contains := _CONTAINS.fullmatch(kind):
                items = value if isinstance(value, list) else split_at_commas(value or "") if contains[2] else [value]
                texts = [_words(kind, item) for item in items or [None]]
                return self.comparing(
                    {"type": "contains", contains[2] or "all": texts, "case_sensitive": not contains[1]}
                )
            case "is-json" | "contains-json":
                schema = with_python_patterns(_schema(value))
                return {"type": "json_schema" if kind == "is-json" else "contains_json", "schema": schema}
            case "levenshtein":
                edits = int(number(5 if threshold is None else threshold))
                return {"type": "edit_distance", "value": _words(kind, value), "max_edits": edits}
            case "word-count":
                least, most = (value.get("min", 0), value.get("max")) if isinstance(value, dict) else (value, value)
                counts = f"{int(number(least))},{'' if most is None else int(number(most))}"
                return {"type": "regex", "pattern": rf"\A\s*+(?:\S++\s*+){{{counts}}}\Z"}
            case "latency" | "cost":
                if (limit := value if threshold is None else threshold) is None:
                    raise ValueError(f"give the limit, as in `{kind}(1000)`")
                return {"type": kind, _LIMITS[kind]: limit}
            case "tool-call-f1":
                tools = value if isinstance(value, list) else split_at_commas(value or "")
                return {"type": "tool_call_f1", "tools": tools} | _threshold(assertion)
            case "trajectory:tool-used" | "trajectory:tool-sequence" | "trajectory:tool-args-match":
                return _trajectory(kind, value)
        return None

    def _judged(self, kind: str, assertion: Row) -> Row:
        if kind not in JUDGED:
            raise ValueError(f"promptfoo's assertion `{excerpt(kind, 40)}` has no counterpart; remove or replace it")
        check, value = {"type": JUDGED[kind]}, self.value(assertion.get("value"), cited=kind in RUBRICS)
        if kind in RUBRICS:
            check["criteria"] = _words(kind, "\n".join(map(text, as_list(value) or ())))
        if check["type"] in ("correctness", "context_recall"):
            check |= self._expecting(_words(kind, value), "expected")
        context = self.variables.get("context") if kind.startswith("context-") else None
        passages = {"retrieved": list(map(text, as_list(context)))} if context else {}
        return check | passages | ({} if check["type"] == "correctness" else _threshold(assertion))

    def _expecting(self, answer: str, key: str) -> Row:
        """The first right answer is the row's own, and any other stays with its check."""
        if self.row is None or (self.row.get("expected") or answer) != answer:
            return {key: answer}
        self.row["expected"] = answer
        return {}


def number(value: Any) -> float:
    """A threshold or a weight."""
    try:
        if math.isfinite(read := float(value)):
            return read
    except TypeError, ValueError:
        pass
    raise ValueError(f"`{excerpt(text(value), 40)}` is not a number")


def _threshold(assertion: Row) -> Row:
    return {} if assertion.get("threshold") is None else {"threshold": assertion["threshold"]}


def _words(kind: str, value: Any) -> str:
    if value in (None, "") or isinstance(value, dict | list):
        raise ValueError(f"the assertion `{kind}` needs a text as its value")
    return text(value)


def _schema(value: Any) -> Any:
    from yaml import YAMLError

    from evalcore.schema.yaml_text import from_yaml

    if not isinstance(value, str):
        return value or {}
    try:
        if re.search(r"&\w", value) and re.search(r"\*\w", value):  # a few aliases can stand for billions of values
            raise YAMLError
        return from_yaml(value) or {}
    except YAMLError:
        raise ValueError("the assertion's schema is neither JSON nor plain YAML") from None


def _trajectory(kind: str, value: Any) -> Row:
    """promptfoo finds the calls in traces. Here they are those that the target reports."""
    settings = value if isinstance(value, dict) else {"steps": value}
    if unknown := settings.keys() - {"name", "pattern", "steps", "mode", "min", "max", "args", "arguments"}:
        raise ValueError(f"the assertion `{kind}` has `{min(unknown)}`, which has no counterpart")
    steps = as_list(settings.get("steps") or [settings])
    tools = [step.get("pattern") or step.get("name") if isinstance(step, dict) else step for step in steps]
    check = {"type": "tools_used", "tools": tools} | {key: settings[key] for key in ("min", "max") if key in settings}
    if kind == "trajectory:tool-sequence":
        return check | {"order": "exact" if settings.get("mode") == "exact" else "in_order"}
    if kind == "trajectory:tool-args-match":
        arguments = settings.get("args", settings.get("arguments"))
        return check | {"arguments": arguments, "allow_extra_arguments": settings.get("mode") != "exact"}
    return check
