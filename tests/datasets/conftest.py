from pathlib import Path

import pytest


@pytest.fixture
def shown(cli):
    """Writes a file, if given its content, and gives the cases that `dataset show` prints."""

    def show(name, content=None, *options):
        outcome = _show(cli, name, content, options)
        assert outcome.code == 0, outcome.err
        return outcome.json

    return show


@pytest.fixture
def refused(cli):
    """Writes a file, if given its content, and gives the message that refuses it."""

    def show(name, content=None, *options):
        outcome = _show(cli, name, content, options)
        assert (outcome.code, outcome.out) == (2, "")
        return outcome.err

    return show


def _show(cli, name, content, options):
    if content is not None:
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return cli("dataset", "show", name, "--json", *options)
