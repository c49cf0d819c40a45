"""Why a call failed."""

import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime

from evalcore.net.secrets import safe_excerpt, scrub
from evalcore.schema.errors import EvalcoreError
from evalcore.schema.text import well_formed


class CallError(EvalcoreError):
    """A call gave no usable answer. It becomes an error on its row, never a score."""

    def __init__(
        self,
        message: str,
        *,
        status: int | None = None,
        transient: bool = False,
        unsent: bool = False,
        retry_after: float | None = None,
        body: str = "",
    ) -> None:
        super().__init__(scrub(well_formed(message)))
        self.status = status
        self.transient = transient
        self.unsent = unsent or status == 429
        """The endpoint did not act on the request, so sending it again cannot double anything."""
        self.retry_after = retry_after
        self.body = body
        self.partial_text: str | None = None
        """What a stream had delivered before it broke."""

    @property
    def fatal(self) -> bool:
        """A wrong key or an empty account, which every other call would meet too."""
        return self.status in (401, 402) or (self.status == 429 and "insufficient_quota" in self.body)


class StartAfreshError(CallError):
    """A call failed midway through a conversation that the agent remembers, so only a new session can retry."""


class StoppedError(Exception):
    """The run is stopping, so this call was not made. Its row stays pending."""


def status_error(status: int, body: str, headers: Mapping[str, str] | None = None) -> CallError:
    """The error that an HTTP status stands for."""
    return CallError(
        f"HTTP {status}: {safe_excerpt(body.strip()) or 'no body'}",
        status=status,
        transient=status in (408, 425, 429) or (status >= 500 and status != 501),
        retry_after=_retry_after(headers or {}) or _retry_delay(body),
        body=body,
    )


def _retry_after(headers: Mapping[str, str]) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            return float(milliseconds) / 1000
        if value := headers.get("retry-after"):
            return float(value) if value[0].isdigit() and ":" not in value else _seconds_until(value)
    except ValueError:
        pass
    return None


def _retry_delay(body: str) -> float | None:
    # Google's APIs give the wait in the body, not in a header.
    found = re.search(r'"retryDelay":\s*"(\d+(\.\d+)?)s"', body)
    return float(found[1]) if found else None


def _seconds_until(date: str) -> float:
    return max(0.0, parsedate_to_datetime(date).timestamp() - time.time())
