"""A search by name that runs out of time goes on from where it stopped."""

import json
import re

import pytest

from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

HASTY = """
[[limits.overrides]]
who = ["hasty"]
call_timeout_seconds = 0.05

[[rules]]
who = ["hasty"]
deny = ["read"]
paths = ["**/*.private"]
"""
WANTED = ["a/first.pdf", "build/0020/middle.pdf", "build/7999/late.pdf", "z/last.pdf"]


@pytest.fixture(scope="module")
def server(shared_site):
    """The index holds all but `build`, which has to be walked, and is far too large to walk in one call."""
    files = [f"build/{number:04}/{name}" for number in range(8000) for name in ("a.txt", "b.private")]
    files += [f"filler/{number}" for number in range(300)]
    shared_site.write(dict.fromkeys(files + WANTED, "") | {".gitignore": "build/"})
    return shared_site.configure(ALLOW_ALL + NO_LIMITS + PATIENT + HASTY).serve().wait_for_index()


@pytest.mark.parametrize(
    ("arguments", "wanted"),
    [({"directory": "build"}, WANTED[1:3]), ({}, WANTED), ({"offset": 2}, WANTED[2:])],
    ids=["walked", "partly indexed", "from an offset"],
)
def test_the_named_calls_give_each_file_once(server, arguments, wanted):
    client, found, stops = server.client("hasty"), [], []
    arguments = {"pattern": "*.pdf", "include_ignored": True, **arguments}
    for _ in range(1000):
        reply = client.call("find_files", **arguments)
        if reply.is_error:  # on a busy machine the time can be up before the first file
            assert "time" in reply.text
            continue
        *paths, footer = reply.text.splitlines()
        found += paths
        rest = re.search(r'ran out of time.*start_after=(".*"), offset=(\d+)', footer)
        if rest is None:
            break
        stops.append(json.loads(rest[1]))
        arguments |= {"start_after": stops[-1], "offset": int(rest[2])}
    assert found == wanted
    assert stops and not any(stop.endswith(".private") for stop in stops)
