import itertools
from contextlib import closing

import pytest

from tests.changes.sandbox import WRITABLE, Sandbox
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
