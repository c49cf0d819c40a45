"""Texts as vectors."""

import contextlib
from array import array
from typing import Any, Protocol

from evalcore.llm.client import ModelClient
from evalcore.llm.prices import CHARACTERS_PER_TOKEN
from evalcore.net.control import Meter
from evalcore.net.errors import CallError
from evalcore.net.secrets import safe_excerpt, scrub_all
from evalcore.schema.text import as_text


class Embedder(Protocol):
    """A provider's model or a local one."""

    async def embed(self, texts: list[str], meter: Meter) -> list[list[float]]:
        """A vector for each text."""

    def identity(self) -> object:
        """What decides the vectors, as JSON data that holds no secret."""

    def unpriced(self) -> list[str]:
        """The model, if it costs money and its price is not known."""


class ProviderEmbedder(ModelClient):
    """An embedding model at a provider, with limits, retries and cost."""

    def identity(self) -> object:
        return [self.address.model, self.spec.params]

    async def embed(self, texts: list[str], meter: Meter) -> list[list[float]]:
        request = self.params | {"input": scrub_all(texts)}
        tokens = sum(map(len, texts)) // CHARACTERS_PER_TOKEN
        return await self.endpoint.call(lambda: self._try(request, meter), meter, tokens=tokens)

    async def _try(self, request: dict[str, Any], meter: Meter) -> list[list[float]]:
        reply = await self.post("/embeddings", "aembedding", request)
        meter.record(self.pricing.usage(self.role, reply.get("usage"), reply.get("model")))
        with contextlib.suppress(LookupError, TypeError, AttributeError):
            items = sorted(reply["data"], key=lambda item: item.get("index") or 0)
            if len(items) == len(request["input"]):
                return [list(array("d", item["embedding"])) for item in items]
        raise CallError(f"the reply lacks an embedding for each text: {safe_excerpt(as_text(reply))}", transient=True)
