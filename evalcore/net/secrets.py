"""Environment variables: resolving them, and keeping credentials out of everything that is stored or shown."""

import base64
import json
import os
import re
import threading
from typing import Any
from urllib.parse import quote, quote_plus, unquote, urlsplit

from evalcore.schema.base import digest
from evalcore.schema.errors import UsageError
from evalcore.schema.references import VARIABLE
from evalcore.schema.text import excerpt, map_strings

# Scrubbing a value such as "en" or "EMPTY" would garble replies and protect nothing.
SHORTEST_SECRET = 6
_SHORTEST_SECRET_PATH = 12

# Replaced whole, never changed in place, because several threads read it.
_markers: dict[str, str] = {}
_adding = threading.Lock()


def remember(value: str, label: str) -> None:
    """Has `scrub` replace this value, also as a server would echo it in a URL or in JSON."""
    global _markers
    if len(value) < SHORTEST_SECRET or value in _markers:
        return
    escaped = json.dumps(value)[1:-1]
    forms = {value, quote(value), quote(value, safe=""), quote_plus(value), escaped, escaped.replace("/", "\\/")}
    with _adding:
        known = _markers | dict.fromkeys(forms, f"[redacted {label}]")
        _markers = dict(sorted(known.items(), key=lambda item: -len(item[0])))


def holds_secret(text: str) -> bool:
    """Whether `scrub` would change the text."""
    return any(secret in text for secret in _markers)


def scrub(text: str) -> str:
    """The text with each known credential replaced by a marker that names it."""
    for secret, marker in _markers.items():
        text = text.replace(secret, marker)
    return text


def scrub_all(value: Any) -> Any:
    """JSON data with every string scrubbed."""
    return map_strings(value, scrub) if _markers else value


def safe_excerpt(text: str, limit: int = 300) -> str:
    """The start of a text, scrubbed first so that the cut cannot leave half a secret."""
    return excerpt(scrub(text), limit)


def variable(name: str) -> str:
    """A variable's value, which must be set."""
    value = os.environ.get(name, "").strip()
    if not value:
        raise UsageError(f"the environment variable {name} is not set; export it, or load it with --env-file")
    return value


def credential(name: str) -> str:
    """A variable's value, from now on scrubbed."""
    value = variable(name)
    remember(value, f"${{{name}}}")
    remember(value.removeprefix("Bearer "), f"${{{name}}}")
    return value


def with_credentials(value: Any) -> Any:
    """JSON data with each `${NAME}` resolved as a credential."""
    return map_strings(value, lambda text: VARIABLE.sub(lambda found: credential(found[1]), text))


def setting(text: str) -> str:
    """A model name with each `${NAME}` resolved."""
    return VARIABLE.sub(lambda found: variable(found[1]), text)


def url_setting(url: str) -> str:
    """A URL with each `${NAME}` resolved. What a variable adds beyond the host may be a secret."""

    def resolve(found: re.Match[str]) -> str:
        before, value, label = url[: found.start()], variable(found[1]), found[0]
        if "?" in before or re.match(r"[^/?#]*@", url[found.end() :]):
            return quote(credential(found[1]), safe="")
        if "://" in value:
            parts = urlsplit(value)
            for secret in (parts.password or "", parts.query, *parts.path.split("/")):
                if len(secret) >= _SHORTEST_SECRET_PATH or secret == parts.password:
                    remember(secret, label)
        elif "/" in setting(before).split("://")[-1] and len(value) >= _SHORTEST_SECRET_PATH:
            remember(value, label)
        return value

    resolved = VARIABLE.sub(resolve, url)
    try:
        parts = urlsplit(resolved)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise UsageError(f"{url} is not a URL of the form https://host/path")
    if parts.password:
        basic_credentials(unquote(parts.username or ""), unquote(parts.password), "password")
    return resolved


def basic_credentials(username: str, password: str, label: str) -> str:
    """The value that Basic authentication sends, from now on scrubbed."""
    encoded = base64.b64encode(f"{username}:{password}".encode()).decode()
    remember(encoded, label)
    return encoded


def host_of(url: str) -> str:
    """The part of a URL that is safe to show."""
    return urlsplit(url).netloc.rpartition("@")[2]


def pinned_url(url: str) -> str:
    """What a run records of a resolved URL."""
    parts = urlsplit(url)
    return f"{host_of(url)}#{digest([parts.scheme, parts.path], 8)}"
