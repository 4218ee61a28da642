"""A file's versions on its page, and the Restore button."""

from contextlib import closing

import lxml.html
import pytest

from tests.support.oauth import Browser, text_of
from tests.support.site import ALLOW_ALL

SETTINGS = """
[[rules]]
who = ["carol"]
deny = ["read"]
paths = ["hr"]

[[rules]]
who = ["carol"]
deny_tools = ["restore_file", "compare_files"]
"""


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site.configure(ALLOW_ALL + SETTINGS).serve("--writable")


@pytest.fixture(scope="module")
def alice(server):
    with closing(Browser.signed_in(server, "alice")) as browser:
        yield browser


def write_versions(server, path, *changes):
    """The file starts as alice's "zero". Each change is a user and the word that they put in."""
    server.client("alice").ok("write_file", file_path=path, content="It is zero today.\n")
    old = "zero"
    for user, word in changes:
        server.client(user).ok("edit_file", file_path=path, old_text=old, new_text=word)
        old = word
    return server.site.root / path


def find(answer, path):
    return lxml.html.fromstring(answer.text).xpath(path)


def test_each_version_has_its_author_its_differences_and_its_bytes(server, alice):
    write_versions(server, "a.txt", ("bob", "<one>"), ("alice", "two"))
    page = alice.get("/files/a.txt?versions=1")
    assert find(page, "//ol//bdi/text()") == ["alice", "bob", "alice"]
    changes = ["".join(find(alice.get(link), "//ins/text()")) for link in find(page, "//a[@class='step']/@href")]
    assert changes == ["two", "<one>", ""]
    assert alice.get(find(page, "//a[@class='fetch']/@href")[-1]).content == b"It is zero today.\n"


def test_restoring_ones_own_work_takes_one_click_and_a_second_changes_nothing(server, alice):
    file = write_versions(server, "b.txt", ("alice", "one"))
    page = alice.get("/files/b.txt?versions=1")
    assert alice.submit(page, "/files/b.txt", csrf="0").status_code == 403
    assert "one" in file.read_text()
    for _ in range(2):
        answer = alice.submit(page, "/files/b.txt")
        assert "is restored" in text_of(answer) and len(find(answer, "//ol/li")) == 3
        assert "zero" in file.read_text()


def test_consent_to_discard_a_colleagues_work_does_not_cover_what_came_after(server, alice):
    file = write_versions(server, "c.txt", ("bob", "one"))
    warned = alice.submit(alice.get("/files/c.txt?versions=1"), "/files/c.txt")
    assert warned.status_code == 409 and "changes by bob." in text_of(warned)
    assert server.site.audit()[-1]["reason"] == "would discard the work of others"

    file.write_text("Saved in an editor.\n")
    warned_again = alice.submit(warned, "/files/c.txt")
    assert "changes by another program." in text_of(warned_again)
    assert "editor" in file.read_text()
    assert "is restored" in text_of(alice.submit(warned_again, "/files/c.txt"))
    assert "zero" in file.read_text()


def test_a_deleted_file_is_found_from_its_old_link(server, alice):
    file = write_versions(server, "d.txt")
    server.client("bob").ok("delete_file", file_path="d.txt")
    missing = alice.get("/files/d.txt?line=1")
    page = alice.get(missing.url.join(find(missing, "//a[contains(., 'history')]/@href")[0]))
    assert "was deleted" in text_of(page)
    alice.submit(page, "/files/d.txt")
    assert "zero" in file.read_text()


def test_an_upload_is_among_the_versions_and_can_be_undone(server, alice):
    file, headers = server.site.root / "e/f.bin", {"Authorization": f"Bearer {server.site.token('dan')}"}
    for content in (b"\0one", b"\0two"):
        server.http.put("/files/e/f.bin", content=content, headers=headers).raise_for_status()
    page = alice.get("/files/e/f.bin?versions=1")
    assert find(page, "//ol//bdi/text()") == ["dan", "dan"] and "no text to compare" in text_of(page)
    server.client("dan").ok("undo_changes", since="1h")
    assert not file.exists()


def test_versions_follow_the_rules(server):
    write_versions(server, "hr/pay.txt", ("alice", "one"))
    file = write_versions(server, "g.txt", ("carol", "one"))
    with closing(Browser.signed_in(server, "carol")) as carol:
        denied, missing = (carol.get(f"/files/{path}?versions=1") for path in ("hr/pay.txt", "nothing.txt"))
        assert (denied.status_code, denied.text) == (404, missing.text)
        page = carol.get("/files/g.txt?versions=1")
        assert not find(page, "//ins|//main//form")
        version = find(page, "//a[@class='fetch']/@href")[-1].rpartition("=")[2]
        form = {"csrf": find(page, "//input[@name='csrf']/@value")[0], "version": version}
        assert carol.http.post("/files/g.txt", data=form).status_code == 403
    assert "one" in file.read_text()
