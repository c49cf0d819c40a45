"""Undoes a reply's compression. libcurl's own decoder lacks zstd, and fails on a stray `Content-Encoding: utf-8`."""

import zlib
from compression import zstd
from typing import Any

from evalcore.net.errors import CallError

ASKED_FOR = "gzip, zstd"
COMPRESSIONS = frozenset({"gzip", "x-gzip", "deflate", "zstd", "br"})
_ZLIB_OR_GZIP = 32 + zlib.MAX_WBITS


class Decoder:
    """Takes a compressed body in chunks."""

    def __init__(self, compression: str) -> None:
        self._compression = compression
        self._member: Any = None

    def feed(self, chunk: bytes, most: int) -> bytes:
        """What a chunk holds, as far as the first byte beyond `most`."""
        plain = b""
        while chunk and len(plain) <= most:
            if not self._member:
                is_zstd = self._compression == "zstd"
                self._member = zstd.ZstdDecompressor() if is_zstd else zlib.decompressobj(_ZLIB_OR_GZIP)
            try:
                plain += self._member.decompress(chunk, most + 1 - len(plain))
            except zlib.error, zstd.ZstdError:
                raise CallError(f"the reply cannot be decompressed as {self._compression}", transient=True) from None
            chunk, self._member = (self._member.unused_data, None) if self._member.eof else (b"", self._member)
        return plain

    def require_end(self) -> None:
        """Raises if the body has ended within its compressed data."""
        if self._member:
            raise CallError(f"the reply broke off within its {self._compression} data", transient=True)
