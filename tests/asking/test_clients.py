"""Other people's clients accept the results of `search` and `fetch`."""

import asyncio

import pytest
from mcp import Client, StdioServerParameters

from tests.support.askers import ASKERS, ask_through
from tests.support.asking import fetch, settled
from tests.support.site import FOLDERGATE


@pytest.fixture(scope="module")
def server(shared_site):
    # With a note in the one result, and a `next` in the other.
    return shared_site.write({"my notes.txt": "heron\n" + "and more\n" * 9000, "cut.pdf": "%PDF-1.4"}).serve()


@pytest.mark.parametrize("ask", ASKERS)
def test_results_match_their_schemas(server, ask):
    found = settled(server.client(), "heron")
    fetched = fetch(server.client(), found["results"][0]["id"])
    assert found["note"] and fetched["metadata"]["next"]
    assert ask(server, "heron") == [found, fetched]


def test_over_stdio_the_link_leads_to_the_file_itself(site):
    site.write({"my notes.txt": "heron\n"})
    command = StdioServerParameters(command=FOLDERGATE, args=["stdio", *site.folders, *site.flags], env=site.env)
    found, fetched = asyncio.run(ask_through(Client(command, mode="legacy"), "heron"))
    assert found["results"][0]["url"] == fetched["url"] == (site.root / "my notes.txt").as_uri()
