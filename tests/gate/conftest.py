import pytest

from tests.gate.support import Agent


@pytest.fixture
def agent(server):
    return Agent(server)
