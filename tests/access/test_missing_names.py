"""What is said of a path that is not there, or that the server cannot reach."""

import pytest

from tests.search.test_fallbacks import serve_apart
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
    (server.site.root / "scans/index.txt").rename(server.site.root / "scans/index2.txt")
    assert "Did you mean scans/index2.txt" in server.client("bob").error("read_file", file_path="scans/indx.txt")


def test_a_folder_that_the_server_cannot_enter_is_named_as_the_cause_to_those_whom_the_rules_allow(site):
    site.write({"closed/bob/a.txt": "", "closed/other.txt": ""})
    (site.root / "closed").chmod(0)
    site.cleanup.callback((site.root / "closed").chmod, 0o755)
    for name, target in [("mine", "closed/bob/a.txt"), ("theirs", "closed/other.txt")]:
        (site.root / name).symlink_to(target)
    site.configure('[[rules]]\nwho = ["bob"]\nallow = ["read"]\npaths = ["closed/bob/**", "mine", "theirs"]\n')
    # Without capabilities, modes bind root too.
    bob = serve_apart(site, 'set -- setpriv --bounding-set -all "$@" && command -v setpriv >/dev/null').client("bob")
    for path in ("closed/bob/a.txt", "mine"):
        assert f"cannot reach {path}: Permission denied" in bob.error("read_file", file_path=path)
    assert "Permission denied" in bob.error("list_directory", dir_path="closed/bob")
    for path in ("closed/other.txt", "theirs"):
        assert "No such file" in bob.error("read_file", file_path=path)
