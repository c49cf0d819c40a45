import pytest

from evalcore.api import allowing
from evalcore.web.app import create_app
from tests.web.helpers import SITE, finish_background_work, signed_in


@pytest.fixture(scope="session")
def app():
    return create_app(SITE)


@pytest.fixture
def editor(app, home):
    """An editor's browser, in a workspace that may reach the tests' own servers."""
    allowing.allow_network("default", "127.0.0.1")
    yield signed_in(app)
    finish_background_work()
