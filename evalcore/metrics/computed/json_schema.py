import json
import re
from collections.abc import Awaitable, Callable, Iterator
from functools import cache, cached_property
from typing import Any, NoReturn

from jsonschema import Draft202012Validator, SchemaError, ValidationError, validators
from jsonschema.exceptions import best_match
from pydantic import Field, field_validator
from referencing import Registry

from evalcore.metrics.base import Measurement, Metric, Sample
from evalcore.metrics.patterns import compiled, within
from evalcore.net.secrets import safe_excerpt
from evalcore.schema.text import walk

_FENCE = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
_SECONDS_FOR_A_PATTERN = 1


class JsonSchema(Metric):
    """The reply is JSON that fits a schema."""

    shape: dict[str, Any] = Field({}, alias="schema")
    """A JSON Schema. Without one, any JSON passes."""
    allow_code_fence: bool = False
    """The JSON may be inside a Markdown code fence."""

    synonyms = {"value": "schema"}

    @field_validator("shape")
    @classmethod
    def _check_schema(cls, schema: dict[str, Any]) -> dict[str, Any]:
        try:
            validators.validator_for(schema, Draft202012Validator).check_schema(schema)
        except SchemaError as error:
            raise ValueError(f"not a valid JSON Schema at {error.json_path}: {error.message}") from None
        if any(path[-1:] == ("$ref",) and str(value).startswith(("http", "file")) for path, value in walk(schema)):
            raise ValueError("a `$ref` is never fetched; put what it names under `$defs`")
        return schema

    def measure(self, sample: Sample) -> Measurement | Awaitable[Measurement]:
        text = sample.output.strip()
        fenced = self.allow_code_fence and _FENCE.fullmatch(text)
        try:
            value = json.loads(fenced[1] if fenced else text, parse_constant=_refuse)
        except (ValueError, RecursionError) as error:
            return Measurement(0, f"not JSON: {error}")

        def check(seconds: float) -> Measurement:
            error = best_match(self._validator(seconds).iter_errors(value))
            return Measurement(0, f"{error.json_path}: {safe_excerpt(error.message)}") if error else Measurement(1)

        return within(_SECONDS_FOR_A_PATTERN, check)

    @cached_property
    def _validator(self) -> Callable[[float], Any]:
        return cache(self._with_time_limit)

    def _with_time_limit(self, seconds: float) -> Any:
        def pattern(_validator: object, expression: str, value: object, _schema: object) -> Iterator[ValidationError]:
            if isinstance(value, str) and not compiled(expression).search(value, timeout=seconds):
                yield ValidationError(f"{value!r} does not match {expression!r}")

        draft = validators.validator_for(self.shape, Draft202012Validator)
        limited = validators.extend(draft, {"pattern": pattern})  # type: ignore[no-untyped-call]
        return limited(self.shape, registry=Registry(), format_checker=draft.FORMAT_CHECKER)


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"JSON has no {constant}")
