"""Versions belong to a file, wherever it goes, and to those who could read them."""

import itertools
import re
import shutil
import subprocess
from contextlib import closing

import pytest

from tests.changes.sandbox import WRITABLE, everything_in, version_in
from tests.support.site import Site
from tests.support.tools import program, wait_for

NO_HISTORY = "The history has no earlier version"
_numbers = itertools.count()


def denying(*paths):
    listed = ", ".join(f'"{path}/**"' for path in paths)
    return f'[[rules]]\nwho = ["*"]\nunless = ["hanna"]\ndeny = ["read"]\npaths = [{listed}]\n{WRITABLE}'


def edit(client, path, old, new):
    return client.ok("edit_file", file_path=path, old_text=old, new_text=new)


def has_no_history(client, path, **arguments):
    """Whether the answer is the very one that a path gets at which nothing ever happened."""
    never = client.error("restore_file", file_path="never", **arguments)
    return client.error("restore_file", file_path=path, **arguments) == never.replace("never", path)


@pytest.fixture(scope="module")
def office(tmp_path_factory):
    """A server on which only hanna may enter the folders named `closed`."""
    with closing(Site(tmp_path_factory.mktemp("office")).configure(denying("*/closed"))) as site:
        yield site.serve("--writable")


@pytest.fixture
def top(office):
    name = f"top{next(_numbers)}"
    office.site.write({f"{name}/notes/plan.md": "draft", f"{name}/closed/other": ""})
    return name


@pytest.mark.both_stores
def test_the_versions_in_a_renamed_folder_stay_closed_and_are_at_its_new_name(site):
    site.configure(denying("hr")).write({"hr/salaries.csv": "secret 1", "hr/old/gone.csv": "secret 2"})
    server = site.serve("--writable")
    hanna, eve = server.client("hanna"), server.client("eve")
    edit(hanna, "hr/salaries.csv", "secret 1", "blank")
    hanna.ok("delete_file", file_path="hr/old/gone.csv")
    hanna.ok("delete_file", file_path="hr/old")

    (site.root / "hr").rename(site.root / "people")
    site.configure(denying("people"))
    wait_for(lambda: not eve.call("write_file", file_path="hr/salaries.csv", content="x").is_error, 30, "the reload")
    for path in ("hr/salaries.csv", "hr/old/gone.csv", "hr/old"):
        assert has_no_history(eve, path)
        assert has_no_history(hanna, path)
    hanna.ok("restore_file", file_path="people/salaries.csv")
    hanna.ok("restore_file", file_path="people/old/gone.csv")
    assert everything_in(site.root / "people") == {
        "salaries.csv": b"secret 1",
        "old": None,
        "old/gone.csv": b"secret 2",
    }


def test_lifting_a_deny_opens_no_version_from_before_not_even_one_that_the_operator_replaced(site):
    server = site.configure(denying("hr")).write({"hr/a": "secret 1"}).serve("--writable")
    hanna, eve = server.client("hanna"), server.client("eve")
    edit(hanna, "hr/a", "1", "2")
    site.cli("history", "restore", "hr/a")
    edit(hanna, "hr/a", "secret 1", "public")

    site.configure(WRITABLE)
    wait_for(lambda: not eve.call("read_file", file_path="hr/a").is_error, 30, "the reload")
    assert has_no_history(eve, "hr/a", version="?")
    edit(eve, "hr/a", "public", "mine")
    assert len(eve.error("restore_file", file_path="hr/a", version="?").splitlines()) == 1 + 1
    assert len(hanna.error("restore_file", file_path="hr/a", version="?").splitlines()) == 1 + 4


@pytest.mark.parametrize("how", ["move_file", "on the disk"])
@pytest.mark.parametrize(
    ("source", "destination", "path"),
    [("notes/plan.md", "closed/new.md", "closed/new.md"), ("notes", "closed/kept", "closed/kept/plan.md")],
)
def test_versions_go_with_a_file_into_a_denied_folder(office, top, how, source, destination, path):
    hanna, eve, folder = office.client("hanna"), office.client("eve"), office.site.root / top
    edit(hanna, f"{top}/notes/plan.md", "draft", "second")
    edit(eve, f"{top}/notes/plan.md", "second", "final")
    if how == "move_file":
        hanna.ok("move_file", source_path=f"{top}/{source}", destination_path=f"{top}/{destination}")
    else:
        (folder / source).rename(folder / destination)

    assert has_no_history(eve, f"{top}/notes/plan.md")
    eve.ok("write_file", file_path=f"{top}/notes/plan.md", content="a new file")
    assert has_no_history(eve, f"{top}/notes/plan.md")
    present = version_in(hanna.ok("read_file", file_path=f"{top}/{path}"))
    hanna.ok("restore_file", file_path=f"{top}/{path}", expected_version=present)
    assert (folder / path).read_text() == "second"


def test_a_file_that_vanished_without_trace_leaves_its_versions_only_to_those_who_changed_it(office, top):
    hanna, eve, folder = office.client("hanna"), office.client("eve"), office.site.root / top
    edit(hanna, f"{top}/notes/plan.md", "draft", "final")
    shutil.copy(folder / "notes/plan.md", folder / "closed")
    (folder / "notes/plan.md").unlink()

    assert has_no_history(eve, f"{top}/notes/plan.md")
    eve.ok("write_file", file_path=f"{top}/notes/plan.md", content="a new file")
    assert has_no_history(eve, f"{top}/notes/plan.md")
    present = version_in(hanna.ok("read_file", file_path=f"{top}/notes/plan.md"))
    hanna.ok("restore_file", file_path=f"{top}/notes/plan.md", expected_version=present)
    assert (folder / "notes/plan.md").read_text() == "draft"


def test_moving_a_file_out_of_a_denied_folder_does_not_release_its_versions(office, top):
    hanna, eve = office.client("hanna"), office.client("eve")
    office.site.write({f"{top}/closed/a": "with names"})
    edit(hanna, f"{top}/closed/a", "with", "without")
    hanna.ok("move_file", source_path=f"{top}/closed/a", destination_path=f"{top}/a", allow_wider_access=True)
    assert has_no_history(eve, f"{top}/a")
    assert "These are kept" in hanna.error("restore_file", file_path=f"{top}/a", version="?")


def test_a_renamed_denied_folder_that_was_deleted_does_not_come_back_open(site):
    server = site.configure(denying("hr")).write({"hr/a": "secret"}).serve("--writable")
    hanna = server.client("hanna")
    hanna.ok("read_file", file_path="hr/a")
    (site.root / "hr").rename(site.root / "people")
    for path in ("people/a", "people"):
        hanna.ok("delete_file", file_path=path)
    for path in ("people/a", "people"):
        assert "update the rule" in hanna.error("restore_file", file_path=path)
    site.configure(denying("people"))
    wait_for(lambda: not hanna.call("restore_file", file_path="people/a").is_error, 30, "the reload")


def test_a_secret_that_the_operator_replaced_stays_closed_under_another_name(sandbox):
    sandbox.put("a", "one")
    version = version_in(sandbox.ok("delete_file", file_path="a"))
    secret = sandbox.put(".env", "secret")
    sandbox.site.cli("history", "restore", f"{sandbox.name}/.env", "--version", version)
    secret.rename(sandbox / "env.txt")
    assert NO_HISTORY in sandbox.refused("restore_file", file_path="env.txt")


@pytest.mark.parametrize("backup", [None, "a~"])
def test_versions_outlast_an_editors_save_and_then_follow_the_new_file(sandbox, backup):
    file = sandbox.put("a", "one")
    first = sandbox.version("a")
    sandbox.edit("a", "one", "two")
    if backup:
        file.rename(sandbox / backup)
    sandbox.put("draft", "three").rename(file)
    sandbox.edit("a", "three", "four")
    file.rename(sandbox / "b")
    sandbox.ok("restore_file", file_path="b", version=first, expected_version=sandbox.version("b"))
    assert (sandbox / "b").read_text() == "one"


def test_files_that_swap_names_keep_their_own_versions(sandbox):
    for name in "ab":
        sandbox.put(name, f"old {name}")
        sandbox.edit(name, "old", "new")
    for source, destination in ("ax", "ba", "xb"):
        (sandbox / source).rename(sandbox / destination)
    for name in "ab":
        sandbox.ok("restore_file", file_path=name)
    assert everything_in(sandbox.folder) == {"a": b"old b", "b": b"old a"}


def serving(**folders):
    return (
        "".join(f'[roots.{name}]\npath = "files/{path}"\nwritable = true\n' for name, path in folders.items())
        + WRITABLE
    )


def test_versions_follow_a_move_to_another_root_and_outlast_a_move_of_the_served_folder(site):
    site.write({"one/sub/a": "old a", "one/sub/b": "old b", "two/other": ""}).configure(serving(r="one", s="two"))
    server = site.serve()
    client = server.client()
    edit(client, "r/sub/a", "old", "new")
    client.ok("delete_file", file_path="r/sub/b")
    client.ok("move_file", source_path="r/sub", destination_path="s/moved")
    server.stop()

    (site.root / "two").rename(site.root / "three")
    site.configure(serving(r="one", t="three"))
    assert [line.split()[0] for line in site.cli("history", "list").splitlines()[1:]] == ["t/moved/b", "t/moved/a"]
    client = site.serve().client()
    assert NO_HISTORY in client.error("restore_file", file_path="r/sub/a")
    for name in "ab":
        client.ok("restore_file", file_path=f"t/moved/{name}")
    assert everything_in(site.root / "three/moved") == {"a": b"old a", "b": b"old b"}


def test_another_folder_at_the_same_host_path_gets_the_history_only_from_the_operator(site):
    client = site.write({"served/a": "old a", "served/b": "old b"}).configure(serving(r="served")).serve().client()
    edit(client, "r/a", "old", "new")
    deleted = version_in(client.ok("delete_file", file_path="r/b"))
    (site.root / "served").rename(site.root / "first")
    shutil.copytree(site.root / "first", site.root / "served")
    assert NO_HISTORY in client.error("restore_file", file_path="r/a")
    assert NO_HISTORY in client.error("restore_file", file_path="r/b", version=deleted)

    listing = site.run("history", "list", "r/b")
    assert listing.stdout.splitlines()[1].split()[:2] == [str(site.root / "served/b"), deleted]
    site.cli("history", "restore", "r/copy", "--version", deleted)
    site.cli("history", "adopt", re.search(r"history adopt (\w+)", listing.stderr)[1])
    assert site.last_success()["operation"] == "history adopt"
    for name in "ab":
        client.ok("restore_file", file_path=f"r/{name}")
    assert everything_in(site.root / "served") == {"a": b"old a", "b": b"old b", "copy": b"old b"}


def test_on_a_mount_without_identities_history_goes_by_path_and_stays_with_that_mount(site):
    site.write({"one/sub/a": "old a", "one/sub/b": "old b", "two/other": ""}).configure(serving(r="mount"))
    point = site.root / "mount"
    point.mkdir()

    def mount(name):
        subprocess.run(["umount", "--lazy", point], capture_output=True)
        if subprocess.run([program("bindfs"), site.root / name, point], capture_output=True).returncode:
            pytest.skip("this user cannot mount with FUSE")

    site.cleanup.callback(subprocess.run, ["umount", "--lazy", point], capture_output=True)
    mount("one")
    client = site.serve().client()
    edit(client, "r/sub/a", "old", "new")
    client.ok("delete_file", file_path="r/sub/b")
    client.ok("move_file", source_path="r/sub", destination_path="r/moved")
    mount("two")
    assert NO_HISTORY in client.error("restore_file", file_path="r/moved/b")
    mount("one")
    for name in "ab":
        client.ok("restore_file", file_path=f"r/moved/{name}")
    assert everything_in(site.root / "one") == {"moved": None, "moved/a": b"old a", "moved/b": b"old b"}
