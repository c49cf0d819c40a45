"""Renders pages, and builds the addresses that they link to."""

from typing import Any
from urllib.parse import urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader


def link(path: str, /, **query: object) -> str:
    """An address with a query. Names go in the query, since they may hold slashes and dots."""
    given = urlencode({key: value for key, value in query.items() if value not in (None, "")}, doseq=True)
    return f"{path}?{given}" if given else path


def page(request: Request, template: str, /, *, status_code: int = 200, **values: Any) -> HTMLResponse:
    """A template from web/templates. It also gets `request`, and `user`, who is None on an open path."""
    user = getattr(request.state, "caller", None)
    return HTMLResponse(_templates.get_template(template).render(request=request, user=user, **values), status_code)


def see_other(address: str) -> RedirectResponse:
    """Sends the browser on, after a form was handled."""
    return RedirectResponse(address, 303)


_templates = Environment(loader=PackageLoader("evalcore.web"), autoescape=True)
_templates.globals["link"] = link
