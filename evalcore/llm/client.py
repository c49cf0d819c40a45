"""What chat, embeddings and speech share: an address, limits, prices and the two routes."""

from typing import Any
from urllib.parse import urlsplit

import orjson

from evalcore.llm import through_litellm
from evalcore.llm.prices import CHARACTERS_PER_TOKEN, Pricing
from evalcore.llm.providers import locate
from evalcore.net.endpoint import Endpoint
from evalcore.net.errors import CallError, status_error
from evalcore.net.http import HttpRequest, Network, Route, parse_json
from evalcore.net.secrets import safe_excerpt, with_variables
from evalcore.schema.connection import ModelSpec
from evalcore.schema.errors import UsageError
from evalcore.schema.result import Role
from evalcore.schema.text import as_text

_TRANSIENT_WORDS = ("overload", "rate_limit", "rate limit", "server_error", "timeout", "unavailable", "try again")


class ModelClient:
    """One model, in one role."""

    def __init__(self, spec: ModelSpec, role: Role, network: Network) -> None:
        self.spec = spec
        self.role = role
        self._guard = network.guard
        self.address = address = locate(spec)
        self.pricing = Pricing(address.model, spec.price)
        self.endpoint = Endpoint(f"the {role} ({address.model})", address.pinned, spec, role)
        self.params: dict[str, Any] = with_variables(spec.params)
        self.headers: dict[str, str] = with_variables(spec.headers, ["headers"])
        self.route = Route(network, address.api_base, spec) if address.direct and address.api_base else None
        if not self.route:
            if spec.proxy or spec.ca_bundle:
                raise UsageError(f"{role}: through litellm, set HTTPS_PROXY or SSL_CERT_FILE, not proxy or ca_bundle")
            through_litellm.check(address, spec)
        elif address.api_key:
            self.headers = {"Authorization": f"Bearer {address.api_key}"} | self.headers

    async def post(self, path: str, litellm_function: str, request: dict[str, Any]) -> dict[str, Any]:
        """One try at an OpenAI-shaped request, directly or through litellm."""
        if self.route:
            body = orjson.dumps({"model": self.address.name} | request)
            headers = self.headers | {"Content-Type": "application/json"}
            with await self.route.send(HttpRequest("POST", self.url(path), headers, body)) as answer:
                await answer.raise_for_status()
                self.endpoint.limiter.window.told(answer.headers, len(body) // CHARACTERS_PER_TOKEN)
                reply = parse_json(await answer.text())
        else:
            reply = await self._translated_reply(litellm_function, request)
        if not isinstance(reply, dict):
            raise CallError(f"the reply is not a JSON object: {safe_excerpt(as_text(reply))}", transient=True)
        if reply.get("error"):
            raise embedded_error(reply["error"])
        return reply

    async def _translated_reply(self, function: str, request: dict[str, Any], model: str = "") -> dict[str, Any]:
        original = through_litellm.Original()
        answer = await self._through_litellm(function, request | {"logger_fn": original}, model)
        return through_litellm.as_reply(answer, request, original)

    async def _through_litellm(self, function: str, request: dict[str, Any], model: str = "") -> Any:
        # litellm opens its own sockets, so the run's address guard is applied first.
        if self._guard and self.address.api_base:
            await self._guard.check_host(urlsplit(self.address.api_base).hostname or "")
        headers = {"extra_headers": self.headers} if self.headers else {}
        return await through_litellm.call(function, self.address, self.spec, request | headers, model)

    def unpriced(self) -> list[str]:
        """The model, if its price is not known."""
        return [] if self.pricing.known else [f"{self.role}: {self.address.model}"]

    def url(self, path: str) -> str:
        """The address of one operation, keeping any query that `api_base` has."""
        base, mark, query = (self.address.api_base or "").partition("?")
        return f"{base.rstrip('/')}{path}{mark}{query}"


def embedded_error(error: Any) -> CallError:
    """The failure that a reply with status 200 reports."""
    text = as_text(error)
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if code.isdecimal() and 400 <= int(code) < 600:
        return status_error(int(code), text)
    transient = any(word in text.lower() for word in _TRANSIENT_WORDS)
    return CallError(f"the reply reports an error: {safe_excerpt(text)}", transient=transient)
