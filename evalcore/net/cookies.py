"""The cookies of one conversation."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from aiohttp import CookieJar
    from yarl import URL


class Cookies:
    """What an agent has set, to be sent back as it came. Few agents set any, so the jar is made for the first."""

    _jar: CookieJar | None = None

    def keep(self, set_cookie_headers: Sequence[str], url: URL) -> None:
        """Takes the cookies of a reply."""
        from aiohttp import CookieJar

        if self._jar is None:
            self._jar = CookieJar(unsafe=True, quote_cookie=False)
        self._jar.update_cookies_from_headers(set_cookie_headers, url)

    def added_to(self, headers: dict[str, str], url: URL) -> dict[str, str]:
        """A request's headers, with the cookies that are due after the plan's own."""
        if not (jar := self._jar):
            return headers
        # Given the jar's cookies, aiohttp would put quotes round some values, and RFC 6265 wants them unchanged.
        due = {(morsel.key, morsel.value) for morsel in jar.filter_cookies(url).values()}
        kept = {morsel.key: morsel.coded_value for morsel in jar if (morsel.key, morsel.value) in due}
        name = next((name for name in headers if name.lower() == "cookie"), "Cookie")
        pairs = map(str.strip, headers.get(name, "").split(";"))
        planned = [pair for pair in pairs if pair and pair.partition("=")[0] not in kept]
        return headers | {name: "; ".join([*planned, *map("=".join, kept.items())])} if kept else headers
