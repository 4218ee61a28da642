"""The whole server keeps to its memory, whatever its callers ask for at once."""

import psutil
import pytest

from tests.support.memory import SEARCH_OF_ALL_FILES, SOURCES, at_once, huge_png, long_notebook, megabytes
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT
from tests.support.tools import wait_for

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="only Linux tells the proportional set size")


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.configure(NO_LIMITS + PATIENT + ALLOW_ALL).write(SOURCES | {".gitignore": "heavy/"})
    return shared_site.serve().wait_for_index()


def test_two_thousand_files_take_little_at_rest_and_while_fifty_users_search(server):
    wait_for(lambda: megabytes(server) <= 220)
    replies, peak = at_once(server, [(f"user{number}", *SEARCH_OF_ALL_FILES) for number in range(50)])
    assert all(reply.text.startswith("60 matches in 1 file") for reply in replies)
    assert peak <= 550


def test_four_huge_pictures_at_once_stay_within_the_budget(server):
    server.site.write(dict.fromkeys((f"heavy/{number}.png" for number in range(4)), huge_png()))
    replies, peak = at_once(server, [(f"user{n}", "read_file", {"file_path": f"heavy/{n}.png"}) for n in range(4)])
    assert all(reply.content[0]["type"] == "image" or "MiB of memory" in reply.text for reply in replies)
    assert peak <= 1100


def test_reading_a_line_of_a_long_document_takes_no_memory_for_the_rest(server):
    server.site.write({"heavy/long.ipynb": long_notebook(60_000_000)})
    window = {"file_path": "heavy/long.ipynb", "start_line": 50_000, "max_lines": 1}
    assert "\n50000\txxx" in server.client().ok("read_file", **window)
    before = megabytes(server)
    replies, peak = at_once(server, [("owner", "read_file", window)] * 15)
    assert all("\n50000\txxx" in reply.text for reply in replies)
    assert peak - before < 120
