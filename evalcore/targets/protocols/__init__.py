"""The protocols that an `http` target can name. Each is a file here: a request, and rules that read the reply."""

import functools
import re
from collections.abc import Iterable
from dataclasses import field
from importlib.resources import files
from typing import Any, get_args

from pydantic.dataclasses import dataclass

from evalcore.schema.http import HttpSpec, Match, ProtocolName, ResponsePaths
from evalcore.targets.protocols.rules import STRICT, Condition, Rule


@dataclass(frozen=True, config=STRICT, kw_only=True)
class Protocol:
    """One protocol's file."""

    name: str
    signs: tuple[Condition, ...]
    """Events or replies that only this protocol sends."""
    always_ends: bool = True
    """Whether every server marks the end of a reply, whatever it was asked to stream."""
    path: str = ""
    base_paths: str = "^$"
    """A pattern for the end of a URL's path that `path` takes the place of, since it names only the server."""
    history: str = "openai"
    """The form of `{{ messages }}`."""
    model: str | None = None
    """The value of `{{ model }}` where the protocol requires one and the plan gives none."""
    headers: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any]
    fallbacks: tuple[dict[str, Any], ...] = ()
    """Changes to `headers` and `body`, tried in turn while the server's error matches `fall_back_on`."""
    fall_back_on: str | None = None
    error: str | None = ResponsePaths.model_fields["error"].default
    blocked: Match | None = None
    rules: tuple[Rule, ...]

    def gives(self, part: str) -> bool:
        """Whether its replies can hold a part, named as in a `Rule`."""
        return any(rule.gives(part) for rule in self.rules)

    def whole_path(self, path: str) -> str:
        """The path to post to, given that of the plan's URL."""
        whole, completed = re.subn(self.base_paths, self.path, path.rstrip("/"), count=1)
        return whole if completed and self.path else path

    def targets(self, spec: HttpSpec) -> list[HttpSpec]:
        """The plan's target over this protocol's settings, once for each request that a server may want."""
        response = spec.response
        if response.error == ResponsePaths.model_fields["error"].default:
            response = response.model_copy(update={"error": self.error})
        shared = {"response": response, "blocked": spec.blocked or self.blocked, "model": spec.model or self.model}
        own_headers = set(map(str.lower, spec.headers))
        targets = []
        for change in ({}, *self.fallbacks):
            headers = self.headers | change.get("headers", {})
            headers = {name: value for name, value in headers.items() if name.lower() not in own_headers}
            body = _merged(_merged(self.body, change.get("body", {})), {} if spec.body is None else spec.body)
            request = {"headers": headers | spec.headers, "body": body if spec.form is None else None}
            targets.append(spec.model_copy(update=shared | request))
        return targets


@functools.cache
def protocol_named(name: str) -> Protocol:
    """The protocol of that name."""
    from evalcore.schema.yaml_text import from_yaml

    return Protocol(name=name, **from_yaml((files(__name__) / f"{name}.yaml").read_bytes()))


def all_protocols() -> Iterable[Protocol]:
    """Every protocol."""
    return map(protocol_named, get_args(ProtocolName))


def recognise(data: Any, names: tuple[object, ...]) -> Protocol | None:
    """The protocol that an event or a whole reply belongs to, if it shows that."""
    return next((one for one in all_protocols() if any(sign.holds(data, names, {}) for sign in one.signs)), None)


def _merged(base: Any, change: Any) -> Any:
    """JSON Merge Patch (RFC 7396): objects are merged key by key, and null removes a key."""
    if not (isinstance(base, dict) and isinstance(change, dict)):
        return change
    changed = {key: _merged(base.get(key), value) for key, value in change.items()}
    return {key: value for key, value in (base | changed).items() if value is not None}
