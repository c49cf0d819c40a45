"""Environment variables: resolving them, and keeping credentials out of everything that is stored or shown."""

import base64
import contextlib
import functools
import os
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import SplitResult, quote, unquote, urlsplit

from evalcore.net.spelling import Found, Phrase, Readings, outline, replaced
from evalcore.schema.base import digest
from evalcore.schema.credentials import credential_parts, credentials_within, looks_random, without_scheme
from evalcore.schema.errors import UsageError
from evalcore.schema.references import VARIABLE
from evalcore.schema.text import excerpt, map_strings

_SHORTEST_SECRET, _LONGEST_SECRET = 3, 50_000
_LONGEST_REMEMBERED = 10_000
# Replacing these wherever they stand would garble replies, so they go only where they stand as credentials.
_SHORTEST_UNLIKE_TEXT = 6
_LONGEST_WORD = 12
_PLACEHOLDERS = re.compile(
    r"(?i)password|secret|default|example|welcome|testing|changeme|postgres|ollama|unused|anything|placeholder"
    r"|not.(needed|required|set|used)|no.key|api.key|123456(78)?"
)
_LABEL = r"(?i:bearer|basic|token|key|password|passwd|secret|pin|authorization)"
_MARKER = re.compile(r"(\[redacted \$\{\w+\}\])")
# From this many letters and digits on, a credential is recognised in any case and spacing.
_UNMISTAKABLE = 14
# A key's start or end gives it away from this length on, and is sure to from the longer one.
_SHORTEST_PART, _TELLING_PART = 12, 20
# A provider gives all its keys the same prefix, so a start must go some way beyond it.
_PREFIX_AND_MORE = re.compile(r"([A-Za-z]{1,14}\d{0,2}[-_=])*.{8}")


class _Secret:
    def __init__(self, value: str, label: str, *, like_text: bool, is_part: bool) -> None:
        self.label, self.like_text = label, like_text
        self.marker = marker(label) + " (in part)" * is_part
        self.phrase = Phrase(value, encoded=not like_text, loosely=len(outline(value)) >= _UNMISTAKABLE)
        self.outlines = () if like_text else self.phrase.outlines
        self.pattern = self.phrase.as_written
        if like_text:
            gap = r"\W{0,3}[:=]\W{0,3}" if value.isalpha() else r"\W{1,6}"
            before = rf"(?i:bearer) |{_LABEL}{gap}|://[^\s/:]*:"
            self.pattern = re.compile(rf"({before}){self.pattern.pattern}(?![\w-])")
        self._part = None
        if len(value) > _SHORTEST_PART and looks_random(value):
            start, end = _telling_ends(value)
            own = f"[{re.escape(''.join(sorted(set(value))))}]"
            self._part = re.compile(rf"{re.escape(start)}{own}*|(?<!{own}){own}*{re.escape(end)}")
            self.outlines += (outline(start), outline(end))

    def disguises(self, text: Readings) -> Iterator[Found]:
        """The places that hold it encoded or respelled, cut short, or without its prefix."""
        yield from self.phrase.find(text)
        if self._part:
            yield from (Found(*found.span(), "part") for found in self._part.finditer(text.text))

    def replace(self, text: str) -> str:
        if not self.phrase.as_written.search(text):
            return text
        return self.pattern.sub(lambda found: (found[1] if self.like_text else "") + self.marker, text)


def _telling_ends(key: str) -> tuple[str, str]:
    """The shortest start and end of a key that no text would hold by chance."""
    sizes = range(_SHORTEST_PART, _TELLING_PART)
    least = prefix.end() if (prefix := _PREFIX_AND_MORE.match(key)) else 0
    start = next((key[:size] for size in sizes if size >= least and looks_random(key[:size])), key[:_TELLING_PART])
    end = next((key[-size:] for size in sizes if looks_random(key[-size:])), key[-_TELLING_PART:])
    # JSON web tokens all start alike.
    return key if key.startswith("eyJ") else start, end


# Replaced whole, never changed in place, because several threads read it.
_secrets: dict[str, _Secret] = {}
_adding = threading.Lock()
_declared_plain: set[str] = set()
_runs_under_way: list[None] = []


def marker(label: str) -> str:
    """What stands in a credential's place."""
    return f"[redacted {label}]"


def remember(value: str, label: str, *, unsent: bool = False) -> None:
    """Has `scrub` replace this value. One that is `unsent` to the agent, and is a word, may be said by chance."""
    _add(value, label, unsent=unsent, is_part=False)
    for part in _credentials_within(value):
        _add(part, label, unsent=unsent, is_part=True)


def _add(value: str, label: str, *, unsent: bool, is_part: bool) -> None:
    global _secrets
    is_word = unsent and value.isalpha() and len(value) <= _LONGEST_WORD
    like_text = bool(is_word or len(value) < _SHORTEST_UNLIKE_TEXT or _PLACEHOLDERS.fullmatch(value))
    if len(value) < _SHORTEST_SECRET or ((known := _secrets.get(value)) and (like_text or not known.like_text)):
        return
    with _adding:
        secrets = _secrets | {value: _Secret(value, label, like_text=like_text, is_part=is_part)}
        _secrets = dict(sorted(secrets.items(), key=lambda item: -len(item[0])))


def remember_environment() -> None:
    """Has every credential in the environment scrubbed, since users' code may quote one that no plan names."""
    for name, value in os.environ.copy().items():
        if name not in _declared_plain and value.strip() and not os.path.exists(value):
            for part in _credential_parts(name, value.strip()):
                remember(part, f"${{{name}}}", unsent=True)


def may_hold_secret(json_text: str) -> bool:
    """A quick check, which is never False for JSON whose values `scrub_all` would change."""
    if not (secrets := _secrets.values()):
        return False
    plain = outline(re.sub(r"\\[nrt]", "", json_text) if "\\" in json_text else json_text)
    for secret in secrets:
        if secret.phrase.as_written.search(json_text) or any(map(plain.__contains__, secret.outlines)):
            return True
    return False


def holds_secret(text: str) -> bool:
    """Whether `scrub` would change the text."""
    return scrub(text) != text


def scrub(text: str) -> str:
    """The text with each known credential, however it is spelled, replaced by a marker that names it."""
    if not _secrets:
        return text
    return (_scrubbed_lately if len(text) < _LONGEST_REMEMBERED else _scrubbed)(text, *_secrets.values())


def _scrubbed(text: str, *secrets: _Secret) -> str:
    for secret in secrets:
        text = secret.replace(text)
    plain = outline(text)
    if not (disguised := [secret for secret in secrets if any(map(plain.__contains__, secret.outlines))]):
        return text
    pieces = _MARKER.split(text)
    pieces[::2] = [_without_disguises(piece, disguised) for piece in pieces[::2]]
    return "".join(pieces)


# The same keys, instructions and reply go into one request after another.
_scrubbed_lately = functools.lru_cache(256)(_scrubbed)


def _without_disguises(text: str, secrets: list[_Secret]) -> str:
    readings = Readings(text, spoken=False)
    places = ((place, marker(secret.label)) for secret in secrets for place in secret.disguises(readings))
    return replaced(text, ((place, f"{mark} (in {place.how or 'another spelling'})") for place, mark in places))


def unscrub(text: str, credentials: Mapping[str, str]) -> str:
    """The text with these markers replaced by what they stand for, unless that was in a disguise, which is lost."""
    return re.sub(rf"{_MARKER.pattern}(?! \(in )", lambda found: credentials.get(found[0], found[0]), text)


def scrub_all(value: Any) -> Any:
    """JSON data with every string scrubbed, and every number that is a credential."""
    if not _secrets:
        return value
    if isinstance(value, str):
        return scrub(value)
    if isinstance(value, dict):
        return {scrub_all(key): scrub_all(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [scrub_all(item) for item in value]
    if type(value) is int or (type(value) is float and value.is_integer()):
        return scrubbed if (scrubbed := scrub(str(value))) != str(value) else value
    return value


def safe_excerpt(text: str, limit: int = 300) -> str:
    """The start of a text, scrubbed first so that the cut cannot leave half a secret."""
    return excerpt(scrub(text[: limit + _LONGEST_SECRET]), limit)


def variable(name: str) -> str:
    """A variable's value, which must be set."""
    value = os.environ.get(name, "").strip()
    if not value:
        raise UsageError(f"the environment variable {name} is not set; export it, or load it with --env-file")
    return value


def set_plain(name: str, *, plain: bool) -> None:
    """Notes whether the plan in hand says that a variable is no credential, whatever its name and place."""
    global _secrets
    (_declared_plain.add if plain else _declared_plain.discard)(name)
    with _adding:
        # An earlier plan may have called it a credential, and one that is still running must not lose its cover.
        if plain and not _runs_under_way:
            _secrets = {value: secret for value, secret in _secrets.items() if secret.label != f"${{{name}}}"}


@contextlib.contextmanager
def none_forgotten() -> Iterator[None]:
    """Keeps every known credential scrubbed while a run is under way, whatever other plans say of it."""
    _runs_under_way.append(None)
    try:
        yield
    finally:
        _runs_under_way.pop()


def credential(name: str) -> str:
    """The value of a variable that stands where only a credential can, from now on scrubbed."""
    value = variable(name)
    if name not in _declared_plain:
        remember(without_scheme(value), f"${{{name}}}")
    return value


def with_credentials(value: Any) -> Any:
    """JSON data with each `${NAME}` resolved as a credential."""
    return map_strings(value, lambda text: VARIABLE.sub(lambda found: credential(found[1]), text))


def note_variable(found: re.Match[str], path: Sequence[str] = ()) -> list[str]:
    """The credentials in the value of a `${NAME}` that these keys lead to, from now on scrubbed."""
    name, before, after = found[1], found.string[: found.start()], found.string[found.end() :]
    if name in _declared_plain:
        return []
    if re.search(r"://[^/?#]*:\Z", before) and after.startswith("@"):
        path = ("password",)
    for part in (parts := _credential_parts(name, variable(name), tuple(path), before)):
        remember(part, f"${{{name}}}")
    return parts


_credential_parts = functools.lru_cache(4096)(credential_parts)
_credentials_within = functools.lru_cache(4096)(credentials_within)


def resolved(found: re.Match[str], path: Sequence[str] = ()) -> str:
    """The value of a `${NAME}` that may or may not be a credential."""
    note_variable(found, path)
    return variable(found[1])


def with_variables(value: Any, path: Sequence[str] = ()) -> Any:
    """JSON data with each `${NAME}` resolved. Those that are credentials are from now on scrubbed."""
    if isinstance(value, dict):
        return {key: with_variables(item, (*path, key)) for key, item in value.items()}
    if isinstance(value, list):
        return [with_variables(item, path) for item in value]
    return VARIABLE.sub(lambda found: resolved(found, path), value) if isinstance(value, str) else value


def setting(text: str) -> str:
    """A text with each `${NAME}` resolved, and nothing noted of it."""
    return VARIABLE.sub(lambda found: variable(found[1]), text)


def url_setting(url: str) -> str:
    """A URL with each `${NAME}` resolved. What a variable adds beyond the host may be a secret."""

    def resolve(found: re.Match[str]) -> str:
        value = resolved(found, ("url",))
        in_query_or_login = "?" in url[: found.start()] or re.match(r"[^/?#]*@", url[found.end() :])
        return quote(value, safe="") if in_query_or_login else value

    address = VARIABLE.sub(resolve, url)
    if not ((parts := parts_if_whole(address)) and parts.scheme in ("http", "https")):
        raise UsageError(f"{url} is not a URL of the form https://host/path")
    return with_plain_login(address)


def parts_if_whole(url: str) -> SplitResult | None:
    """A URL's parts, if it has a host and a usable port."""
    try:
        parts = urlsplit(url)
        return parts if parts.hostname and parts.port != 0 else None
    except ValueError:
        return None


def with_plain_login(url: str) -> str:
    """A URL whose login, if it has one, is escaped as any client reads it. What that sends is from now on scrubbed."""
    parts = urlsplit(url)
    if parts.username is None:
        return url
    login = [unquote(part) for part in (parts.username, parts.password) if part is not None]
    if parts.password:
        basic_credentials(login[0], login[1], "password")
    return url.replace(parts.netloc, f"{':'.join(quote(part, safe='') for part in login)}@{host_of(url)}", 1)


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
