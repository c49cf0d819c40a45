"""Replaces personal data with the name of its kind."""

from typing import Any

from evalcore.metrics.pii import find_pii
from evalcore.net.secrets import scrub
from evalcore.schema.case import Case, is_number


def masked(case: Case) -> Case:
    """The case without personal data of the kinds that have a fixed form."""
    return Case.model_validate(_masked(case.model_dump(mode="json", exclude_defaults=True), ""))


def _masked(value: Any, key: str) -> Any:
    if isinstance(value, dict):
        return {_masked_text(name, ""): _masked(item, name) for name, item in value.items()}
    if isinstance(value, list):
        return [_masked(item, key) for item in value]
    if isinstance(value, str):
        return value if key == "trace_id" else _masked_text(value, key)
    # A tool may take a phone number as a number.
    return text if is_number(value) and (text := _masked_text(str(value), key)) != str(value) else value


def _masked_text(text: str, key: str) -> str:
    # The key helps to tell what a bare number is, as the words before it do in a sentence.
    lead = f"{key.replace('_', ' ')}: "
    pieces, position = [], 0
    for found in sorted(find_pii(lead + text), key=lambda found: found.start):
        if found.start >= len(lead):
            pieces += [text[position : found.start - len(lead)], f"[{found.kind.upper()}]"]
            position = found.end - len(lead)
    return scrub("".join(pieces) + text[position:])
