"""The `search` and `fetch` tools, as tests and benchmarks call them."""

import json

from tests.support.tools import wait_for

MODEL = "Xenova/all-MiniLM-L6-v2"
UNSETTLED = ("still being read", "catching up", "words only")


def structured(client, tool, **arguments):
    """The object that a call gives, which must be the same in both its forms."""
    result = client.rpc("tools/call", name=tool, arguments=arguments)
    [block] = result["content"]
    assert not result["isError"], block["text"]
    assert json.loads(block["text"]) == result["structuredContent"]
    return result["structuredContent"]


def search(client, query):
    return structured(client, "search", query=query)


def fetch(client, id):
    return structured(client, "fetch", id=id)


def settled(client, query, seconds=120):
    """The answer, once all the files have been read."""

    def attempt():
        answer = search(client, query)
        return not any(words in answer.get("note", "") for words in UNSETTLED) and answer

    return wait_for(attempt, seconds, "the files to be read")


def paths(answer):
    return [result["id"].rpartition("#")[0] for result in answer["results"]]


def wait_for_ranked_index(server, seconds=120):
    return wait_for(lambda: server.events("ranked index ready"), seconds, "the ranked index")[0]
