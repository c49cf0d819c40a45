"""The cases of pydantic-evals, whose evaluators become the row's `checks`."""

from typing import Any

from evalcore.datasets.formats.files import Row
from evalcore.datasets.formats.json_values import text
from evalcore.schema.base import as_list
from evalcore.schema.text import excerpt


def pydantic_case(case: Row) -> Row:
    """A case as one of our rows. An evaluator that cannot be run refuses it, unless the plan leaves `checks` out."""
    row = {name: value for name, value in case.items() if name != "evaluators"}
    evaluators = as_list(case.get("evaluators") or [])
    if row.get("expected_output") is None:
        evaluators = [evaluator for evaluator in evaluators if evaluator != "EqualsExpected"]
    elif isinstance(row["expected_output"], dict | list):
        # Its task returns this very structure, so the reply is to be this JSON.
        row["expected"] = text(row.pop("expected_output"))
    try:
        return row | {"checks": list(map(_check, evaluators))}
    except ValueError as error:
        return row | {"checks": error}


def _check(evaluator: Any) -> Row:
    match evaluator:
        case "EqualsExpected" | {"EqualsExpected": _}:
            return {"type": "exact_match"}
        case {"Equals": {"value": value}} | {"Equals": value}:
            return {"type": "exact_match", "value": text(value)}
        case {"Contains": {"value": str(value)} as settings}:
            return {
                "type": "contains",
                "all": value,
                "case_sensitive": settings.get("case_sensitive", True),
                "whole_words": False,
            }
        case {"Contains": str(value)}:
            return _check({"Contains": {"value": value}})
        case {"MaxDuration": {"seconds": int(seconds) | float(seconds)} | (int(seconds) | float(seconds))}:
            return {"type": "latency", "max_ms": seconds * 1000}
        case {"LLMJudge": {"rubric": str(rubric)} as settings} if settings.get("include_expected_output"):
            return {"type": "rubric", "criteria": f"{rubric}\nThe right answer is: {{{{ expected }}}}"}
        case {"LLMJudge": {"rubric": str(rubric)} | str(rubric)}:
            return {"type": "rubric", "criteria": rubric}
        case {"IsInstance": "str" | {"type_name": "str"}}:
            return {"type": "non_empty"}
    name = excerpt(text(next(iter(evaluator), "") if isinstance(evaluator, dict) else evaluator), 60)
    raise ValueError(
        f"the evaluator `{name}` needs Python, which a dataset cannot run; make it a `python` metric in the plan and "
        "remove it here, or leave all evaluators out with dataset.columns: {checks: null}"
    )
