import itertools
from contextlib import closing

import pytest

from tests.changes.sandbox import WRITABLE, Sandbox
from tests.changes.team import TEAM, Colleague
from tests.support.site import Site

_numbers = itertools.count()


@pytest.fixture(scope="session")
def writable(tmp_path_factory):
    """One writable server for all the tests that need no configuration of their own."""
    with closing(Site(tmp_path_factory.mktemp("writable")).configure(WRITABLE)) as site:
        yield site.serve("--writable")


@pytest.fixture
def sandbox(writable):
    """A folder of the test's own on that server."""
    return Sandbox(writable, f"sandbox{next(_numbers)}")


@pytest.fixture(scope="session")
def team_server(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("team")).configure(TEAM)) as site:
        yield site.serve("--writable")


@pytest.fixture
def alice(team_server):
    return Colleague(team_server, f"team{next(_numbers)}", "alice")


@pytest.fixture
def bob(team_server, alice):
    """He works in the same folder as she does."""
    return Colleague(team_server, alice.name, "bob")
