"""JSONPath: finding the parts of a reply, and suggesting paths when one finds nothing."""

import difflib
import itertools
import math
import re
from typing import TYPE_CHECKING, Any

from evalcore.schema.errors import UsageError
from evalcore.schema.http import Match
from evalcore.schema.text import walk

if TYPE_CHECKING:
    from jsonpath.path import CompoundJSONPath, JSONPath

_DOTTED_INDEX = re.compile(r"\.(\d+)(?=\.|$)")
_STEP = re.compile(r"\.[A-Za-z_]\w*|\[\d+\]|\['[A-Za-z_]\w*'(?:,'[A-Za-z_]\w*')*\]", re.ASCII)
_WILDCARD = re.compile(r"\[\s*[*?]|\.\*|\.\.|\[[^\]]*:")
_MOST_ROUTES = 256


class JsonPath:
    """A compiled path. `$.` may be left out, and `a.0.b` stands for `a[0].b`."""

    def __init__(self, text: str, key: str) -> None:
        self.text = text
        self._routes = _routes(text)
        self._path = None if self._routes else _compiled(text, key)
        wildcard = _WILDCARD.search(text)
        self._container = JsonPath(text[: wildcard.start()] or "$", key) if wildcard else None

    def all(self, data: Any) -> list[Any]:
        """Every value found."""
        if self._path is not None:
            # The library would parse a string as a JSON document.
            return self._path.findall(data) if isinstance(data, dict | list) else []
        found = []
        for route in self._routes:
            value = data
            for key in route:
                if isinstance(value, dict):
                    if key not in value:
                        break
                    value = value[key]
                elif isinstance(value, list) and key.isdecimal() and int(key) < len(value):
                    value = value[int(key)]
                else:
                    break
            else:
                found.append(value)
        return found

    def first(self, data: Any) -> Any:
        """The first value found that is not null."""
        return next((value for value in self.all(data) if value is not None), None)

    def items(self, data: Any) -> list[Any] | None:
        """The values found, with lists spread. It is empty if the list is there but empty, and None if it is not."""
        found = [value for value in self.all(data) if value is not None]
        if not found:
            container = self._container.first(data) if self._container else None
            return [] if container == [] or (container is not None and "?" in self.text) else None
        return [item for value in found for item in (value if isinstance(value, list) else [value])]


def _routes(text: str) -> list[tuple[str, ...]]:
    """The keys on the way to each value, if a path only names keys. Following them is far faster than the library."""
    if not (text.startswith("$") and "".join(steps := _STEP.findall(text)) == text[1:]):
        return []
    keys = [re.findall(r"\w+", step) for step in steps]
    return list(itertools.product(*keys)) if math.prod(map(len, keys)) <= _MOST_ROUTES else []


def _compiled(text: str, key: str) -> JSONPath | CompoundJSONPath:
    # Not from the package's top, which `jsonpath-python`, a dependency of Mistral's SDK, overwrites.
    from jsonpath.env import JSONPathEnvironment
    from jsonpath.exceptions import JSONPathError

    try:
        return JSONPathEnvironment().compile(_DOTTED_INDEX.sub(r"[\1]", text) if "[" not in text else text)
    except JSONPathError as error:
        raise UsageError(f"{key}: `{text}` is not a JSONPath: {str(error).splitlines()[0]}") from None


class Matcher:
    """A compiled `Match`."""

    def __init__(self, match: Match, key: str) -> None:
        self._match = match
        self._path = JsonPath(match.path, key) if match.path else None

    def matches(self, data: Any, *, names: tuple[object, ...] = (), status: int | None = None) -> bool:
        """Whether an event, known by `names`, or a reply with this status is meant."""
        match = self._match
        if (match.event is not None and match.event not in names) or match.status not in (None, status):
            return False
        if self._path is None:
            return True
        found = self._path.all(data)
        return any(found) if match.equals is None else match.equals in found


def suggest_paths(wanted: str, documents: list[Any]) -> str:
    """A sentence that names the paths of the likeliest texts in a reply; empty if it has none."""
    lengths: dict[str, int] = {}
    for document in documents:
        for keys, leaf in walk(document):
            if isinstance(leaf, str) and leaf:
                path = "$" + "".join(_step(key) for key in keys)
                lengths[path] = lengths.get(path, 0) + len(leaf)
    longest = sorted(lengths, key=lambda path: -lengths[path])[:50]
    best = list(dict.fromkeys(difflib.get_close_matches(wanted, longest, n=1, cutoff=0.8) + longest))[:3]
    return f" Try {' or '.join(best)}." if best else ""


def _step(key: str) -> str:
    return f"[{key}]" if key.isdecimal() else f".{key}" if key.isidentifier() else f"[{key!r}]"
