"""The cookies of one conversation."""

import re
import urllib.request
import urllib.response
from email.message import Message
from http.cookiejar import CookieJar
from io import BytesIO
from urllib.parse import urlsplit

from evalcore.net.secrets import host_of

# The jar would drop a cookie for `Domain=localhost` or an unreadable Max-Age. A conversation has only one host anyway.
_LEFT_OUT = r"(?i);\s*(domain\s*=|max-age\s*=(?!\s*-?\d+\s*(;|$)))[^;]*"


class Cookies:
    """What an agent has set, to be sent back as it came. Few agents set any, so the jar is made for the first."""

    _jar: CookieJar | None = None

    def keep(self, set_cookie_headers: list[str], url: str) -> None:
        """Takes the cookies of a reply."""
        headers = Message()
        for header in set_cookie_headers:
            headers["Set-Cookie"] = re.sub(_LEFT_OUT, "", header)
        self._jar = self._jar or CookieJar()
        self._jar.extract_cookies(urllib.response.addinfourl(BytesIO(), headers, url), _request(url))  # type: ignore[arg-type]

    def added_to(self, headers: dict[str, str], url: str) -> dict[str, str]:
        """A request's headers, with the cookies that are due after the plan's own."""
        if not self._jar:
            return headers
        self._jar.add_cookie_header(request := _request(url))
        if not (due := request.get_header("Cookie")):
            return headers
        name = next((name for name in headers if name.lower() == "cookie"), "Cookie")
        planned, kept = ([pair.strip() for pair in text.split(";")] for text in (headers.get(name, ""), due))
        taken = {"", *(pair.partition("=")[0] for pair in kept)}
        return headers | {name: "; ".join([*(pair for pair in planned if pair.partition("=")[0] not in taken), due])}


def _request(url: str) -> urllib.request.Request:
    # The jar would take a login for a part of the host.
    parts = urlsplit(url)
    return urllib.request.Request(parts._replace(netloc=host_of(url)).geturl())
