"""What is said of a path that is not there, or that the server cannot reach."""

import pytest

from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

NOT_BOB = '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["scans/*.tif"]\n'


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({".gitignore": "scans/"})
    return shared_site.configure(ALLOW_ALL + NOT_BOB + NO_LIMITS + PATIENT).serve()


def test_a_look_alike_is_found_as_soon_as_it_is_made_and_no_longer_once_it_is_gone(server):
    site, client = server.site.write({"shots/other.txt": ""}), server.client()
    for on_disk, typed in [("9\u202fAM.txt", "9 AM.txt"), ("caf\u00e9.txt", "cafe\u0301.txt")]:
        assert "No such file" in client.error("read_file", file_path=f"shots/{typed}")
        site.write({f"shots/{on_disk}": "found"})
        assert "found" in client.ok("read_file", file_path=f"shots/{typed}")
        (site.root / "shots" / on_disk).unlink()
        assert "No such file" in client.error("read_file", file_path=f"shots/{typed}")


def test_a_folder_is_too_large_for_a_hint_only_by_what_the_caller_can_see(server):
    server.site.write({f"scans/{number}.tif": "" for number in range(10_001)} | {"scans/index.txt": ""})
    assert "Did you mean" not in server.client("alice").error("read_file", file_path="scans/indx.txt")
    assert "Did you mean scans/index.txt" in server.client("bob").error("read_file", file_path="scans/indx.txt")
