"""Plan files and other settings, in YAML or JSON."""

import json
from pathlib import Path
from typing import Any

from evalcore.schema.errors import UsageError
from evalcore.schema.text import well_formed

PLAN_SUFFIXES = (".yaml", ".yml", ".json")
LARGEST_PLAN = 2**20
MOST_PLAN_VALUES = 100_000
DEEPEST_PLAN = 40


def read_document(path: Path) -> Any:
    """A YAML or JSON file of settings."""
    return parse_document(read_text(path), str(path), is_json=path.suffix.lower() == ".json")


def read_text(path: Path) -> str:
    """A plan's file, or a prompt's."""
    try:
        if path.stat().st_size > LARGEST_PLAN:
            raise UsageError(f"{path} is larger than 1 MiB; keep the rows in a dataset file")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8; save it as UTF-8") from None


def parse_document(text: str, where: str, *, is_json: bool = False) -> Any:
    """YAML 1.2 or JSON, as plain JSON data of a bounded size."""
    try:
        data = json.loads(text) if is_json else _parse_yaml(text, where)
    except json.JSONDecodeError as error:
        raise UsageError(f"{where}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except ValueError as error:
        raise UsageError(f"{where}: not valid JSON: {error}") from None
    except RecursionError:
        raise UsageError(f"{where} is nested more than {DEEPEST_PLAN} deep") from None
    # A few YAML aliases can stand for billions of values.
    unread, count = [(data, 0)], 0
    while unread:
        value, depth = unread.pop()
        if (count := count + 1) > MOST_PLAN_VALUES or depth > DEEPEST_PLAN:
            raise UsageError(
                f"{where} has more than {MOST_PLAN_VALUES} values, or is nested more than {DEEPEST_PLAN} deep"
            )
        items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        unread += [(item, depth + 1) for item in items]
    return well_formed(json.loads(json.dumps(data, default=str)))


def _parse_yaml(text: str, where: str) -> Any:
    from yaml import YAMLError

    from evalcore.schema.yaml_text import from_yaml

    try:
        return from_yaml(text)
    except (YAMLError, TypeError, ValueError) as error:
        # The library's own message quotes the line, which may hold a credential.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None) or "it cannot be read"
        line = f", line {mark.line + 1}" if mark else ""
        advice = ". Put quotes around values with {{ ... }} or ${...} in them" if "{{" in text or "${" in text else ""
        raise UsageError(f"{where}{line}: not valid YAML: {problem}{advice}") from None
