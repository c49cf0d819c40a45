"""Base classes of the models, and validation errors turned into advice."""

import difflib
import hashlib
import json
from collections.abc import Iterable
from types import UnionType
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    StringConstraints,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import ErrorDetails

from evalcore.schema.errors import ConflictError, UsageError

Name = Annotated[
    str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=r"^[^\x00-\x1f\x7f]*$")
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class Record(BaseModel):
    """Data that evalcore writes itself."""

    model_config = ConfigDict(defer_build=True)


class Spec(BaseModel):
    """Settings that a person writes. Unknown keys are refused with a suggestion."""

    model_config = ConfigDict(
        defer_build=True,
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
        serialize_by_alias=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for key in data:
                if key not in known:
                    raise ValueError(f"unknown key `{key}`. {suggest(str(key), known)}")
        return data


def suggest(given: str, known: Iterable[str]) -> str:
    """A sentence that names the nearest known word, or all of them."""
    choices = sorted(known)
    if nearest := difflib.get_close_matches(given.lower(), choices, n=1):
        return f"Did you mean `{nearest[0]}`?"
    return f"Choose from: {', '.join(choices)}." if choices else "There are none to choose from."


def validate[T](kind: type[T], data: Any, where: str) -> T:
    """Validates what a person wrote. The error names each key, and never repeats a value: it may be a secret."""
    try:
        # An adapter would build a model's validator anew, and the model would not keep it.
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        return kind.model_validate(data) if is_model else TypeAdapter(kind).validate_python(data)  # type: ignore[attr-defined]
    except ValidationError as error:
        raise UsageError("\n".join(f"{where}: {problem}" for problem in problems(error, data))) from None


def problems(error: ValidationError, data: Any) -> list[str]:
    """One line for each fault, led by the key that holds it."""
    # Where text or an object will do, an object with a fault in it need not hear that it is no text.
    details = error.errors()
    details = [d for d in details if d["loc"][-1:] != ("str",) or not isinstance(d["input"], dict)] or details
    lines = (": ".join(filter(None, (_key_path(detail, data), advice_on(detail)))) for detail in details)
    return list(dict.fromkeys(lines))


def _key_path(detail: ErrorDetails, data: Any) -> str:
    # Pydantic's location also names union members, which the person never typed.
    path, tagged = "", None
    for depth, part in enumerate(detail["loc"], 1):
        if path and isinstance(data, dict) and part == data.get("type") and data is not tagged:
            tagged = data
        elif isinstance(data, list) and isinstance(part, int) and part < len(data):
            path, data = f"{path}[{part}]", data[part]
        elif isinstance(data, dict) and part in data:
            path, data = f"{path}.{part}", data[part]
        elif detail["type"] == "missing" and depth == len(detail["loc"]):
            path = f"{path}.{part}"
    return path.lstrip(".")


def advice_on(detail: ErrorDetails) -> str:
    """What is wrong with one value, in plain words."""
    context = detail.get("ctx", {})
    match detail["type"]:
        case "missing":
            return "this key is required; add it"
        case "union_tag_not_found":
            return "add the key `type`"
        case "union_tag_invalid":
            known = context["expected_tags"].replace("'", "").split(", ")
            return f"unknown type `{context['tag']}`. {suggest(context['tag'], known)}"
        case "model_type" | "model_attributes_type" | "dict_type":
            return "write this as keys and values"
    return detail["msg"].removeprefix("Value error, ").replace("Input should", "should")


def digest(value: Any, length: int = 16) -> str:
    """A stable hash of JSON data, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()[:length]


def as_list(value: Any) -> Any:
    """Lets a person write one item where a list is expected."""
    return value if value is None or isinstance(value, list | tuple) else [value]


def short_for(key: str, kind: type | UnionType = str) -> BeforeValidator:
    """Lets a person write a bare value where settings are expected, in place of `{key: value}`."""
    return BeforeValidator(lambda value: {key: value} if isinstance(value, kind) else value)


def refuse_stale(what: str, based_on: object, current: object) -> None:
    """Refuses an edit that began before the newest save."""
    if based_on != current:
        raise ConflictError(f"someone has changed this {what} since you opened it, so yours was not saved")
