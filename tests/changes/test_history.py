import os
import random
import re
import subprocess
import time
import zipfile

import pytest
from sqlalchemy import func, select

from foldergate.config.history import HistorySettings
from foldergate.store.tables.history import history, history_pieces, history_usage
from foldergate.workspace.changes.history.pruning import prune
from tests.changes.sandbox import WRITABLE, everything_in, version_in

MIB = 2**20


def noise(size):
    return random.Random(size).randbytes(size)


def test_a_restore_undoes_the_last_change_and_a_second_undoes_the_first(sandbox):
    file = sandbox.put("a", "one\n")
    sandbox.edit("a", "one", "two")
    sandbox.overwrite("a", "three\n")
    sandbox.ok("restore_file", file_path="a")
    assert file.read_text() == "two\n"
    sandbox.ok("restore_file", file_path="a")
    assert file.read_text() == "three\n"


def test_any_kept_version_can_be_named_and_a_wrong_one_lists_them(sandbox):
    file = sandbox.put("a", "one\n")
    first = sandbox.version("a")
    second = version_in(sandbox.edit("a", "one", "two"))
    sandbox.edit("a", "two", "three")
    listed = sandbox.refused("restore_file", file_path="a", version="?").splitlines()[1:]
    assert [line.split()[0] for line in listed] == [second, first]
    assert version_in(sandbox.ok("restore_file", file_path="a", version=first)) == first
    assert "already" in sandbox.ok("restore_file", file_path="a", version=first)
    assert file.read_text() == "one\n"


def test_a_restore_keeps_what_another_program_wrote(sandbox):
    file = sandbox.put("a", "one\n")
    sandbox.edit("a", "one", "two")
    sandbox.put("a", "from outside\n")
    sandbox.ok("restore_file", file_path="a", expected_version=sandbox.version("a"))
    sandbox.ok("restore_file", file_path="a")
    assert file.read_text() == "from outside\n"


def test_a_restore_takes_only_the_paths_own_versions(sandbox):
    sandbox.put("a", "password = hunter2\n")
    version = sandbox.version("a")
    sandbox.edit("a", "hunter2", "removed")
    sandbox.put("b", "another file")
    assert "no earlier version" in sandbox.refused("restore_file", file_path="b", version=version)
    assert "no earlier version" in sandbox.refused("restore_file", file_path="c", version=version)


def test_deleted_files_links_and_folders_come_back_as_they_were(sandbox):
    sandbox.put("folder/photo.png", noise(3 * MIB)).chmod(0o440)
    sandbox.put("folder/empty", "")
    (sandbox / "folder/link").symlink_to("/nowhere/outside")
    (sandbox / "folder").chmod(0o750)
    before = everything_in(sandbox.folder)
    names = ["folder/photo.png", "folder/empty", "folder/link", "folder"]

    assert "not empty" in sandbox.refused("delete_file", file_path="folder")
    replies = [sandbox.ok("delete_file", file_path=name) for name in names]
    assert everything_in(sandbox.folder) == {}
    replies += [sandbox.ok("restore_file", file_path=name) for name in reversed(names)]
    assert everything_in(sandbox.folder) == before
    assert [(sandbox / name).stat().st_mode & 0o777 for name in ("folder", "folder/photo.png")] == [0o750, 0o440]
    assert "nowhere" not in "".join(replies)


def test_a_deleted_keynote_deck_comes_back_and_a_private_key_stays_hidden(sandbox):
    with zipfile.ZipFile(sandbox / "deck.key", "w") as deck:
        deck.writestr("Index/Document.iwa", "slides")
    sandbox.put("tls.key", "-----BEGIN PRIVATE KEY-----")
    before = everything_in(sandbox.folder)
    sandbox.ok("delete_file", file_path="deck.key")
    sandbox.ok("restore_file", file_path="deck.key")
    assert everything_in(sandbox.folder) == before
    hidden, missing = (sandbox.refused("restore_file", file_path=name) for name in ("tls.key", "none.key"))
    assert hidden == missing.replace("none", "tls")


def test_deleting_a_link_leaves_its_target(sandbox):
    sandbox.put("folder/a", "one")
    (sandbox / "link").symlink_to("folder")
    sandbox.ok("delete_file", file_path="link/")
    assert everything_in(sandbox.folder) == {"folder": None, "folder/a": b"one"}


def test_a_pipe_cannot_be_kept_so_it_is_not_deleted(sandbox):
    os.mkfifo(sandbox / "pipe")
    assert "pipe" in sandbox.refused("delete_file", file_path="pipe")


def test_each_change_is_recorded_as_an_intent_and_then_an_outcome(sandbox):
    one = version_in(sandbox.ok("write_file", file_path="a", content="one"))
    two = version_in(sandbox.edit("a", "one", "two"))
    sandbox.ok("move_file", source_path="a", destination_path="b")
    sandbox.ok("delete_file", file_path="b")
    sandbox.ok("restore_file", file_path="b")
    rows = sandbox.site.audit("--path", f"{sandbox.name}/**")
    a, b = f"{sandbox.name}/a", f"{sandbox.name}/b"
    changes = [
        ("write_file", [a], "", one),
        ("edit_file", [a], one, two),
        ("move_file", [a, b], two, two),
        ("delete_file", [b], two, ""),
        ("restore_file", [b], "", two),
    ]
    keys = ("outcome", "operation", "paths", "version_before", "version_after")
    assert [tuple(map(row.get, keys)) for row in rows] == [(o, *change) for change in changes for o in ("intent", "ok")]
    assert [row["request_id"] for row in rows[::2]] == [row["request_id"] for row in rows[1::2]]
    assert "OK" in sandbox.site.cli("audit", "verify")


def test_the_operator_lists_and_restores_versions(sandbox):
    file = sandbox.put("sub/a", "one")
    first = sandbox.version("sub/a")
    sandbox.edit("sub/a", "one", "two")
    sandbox.ok("delete_file", file_path="sub/a")
    sandbox.put("subway", "")
    sandbox.ok("delete_file", file_path="subway")
    path = f"{sandbox.name}/sub/a"

    _, *rows = map(str.split, sandbox.site.cli("history", "list", f"{sandbox.name}/sub").splitlines())
    assert [(row[0], row[3], row[4]) for row in rows] == [(path, "owner", "delete_file"), (path, "owner", "edit_file")]
    # The command is not told that the folder is writable.
    sandbox.site.cli("history", "restore", path, "--version", first)
    assert file.read_text() == "one"
    last = sandbox.site.audit("--path", path)[-1]
    assert (last["user"], last["outcome"], last["version_after"]) == ("(operator)", "ok", first)
    failed = sandbox.site.run("history", "restore", "never")
    assert (failed.exit_code, "no earlier version" in failed.stderr) == (1, True)


def test_a_root_pointed_elsewhere_offers_nothing_of_the_old_folder(site):
    site.write({"old/a": "secret", "new/other": ""})
    site.configure(f'[roots.r]\npath = "files/old"\nwritable = true\n{WRITABLE}')
    site.serve().client().ok("delete_file", file_path="r/a")
    site.configure(f'[roots.r]\npath = "files/new"\nwritable = true\n{WRITABLE}')
    assert "no earlier version" in site.serve().client().error("restore_file", file_path="r/a")


@pytest.mark.both_stores
def test_quotas_refuse_what_cannot_be_kept_until_versions_expire(site):
    site.configure(f'[history]\nmax_bytes_per_user = "3MiB"\nmax_bytes = "5MiB"\n{WRITABLE}')
    site.write({name: noise(2 * MIB) for name in "abc"} | {"huge": noise(4 * MIB), "text": "line\n" * MIB})
    server, store = site.serve("--writable"), site.store()
    alice, bob, carol = map(server.client, ("alice", "bob", "carol"))

    def pieces():
        with store.read() as connection:
            return connection.scalar(select(func.count()).select_from(history_pieces))

    assert "max_bytes_per_user" in alice.error("delete_file", file_path="huge")
    assert pieces() == 0
    alice.ok("delete_file", file_path="text")  # fits only because it is compressed
    alice.ok("delete_file", file_path="a")
    assert "max_bytes_per_user" in alice.error("delete_file", file_path="b")
    bob.ok("delete_file", file_path="b")
    assert "history.max_bytes." in carol.error("delete_file", file_path="c")
    assert sorted(os.listdir(site.root)) == ["c", "huge"]
    assert prune(store, HistorySettings()) == 0

    with store.write() as connection:
        long_ago = {"time": time.time() - 31 * 86_400}
        connection.execute(history.update().where(history.c.user_name == "alice").values(long_ago))
        connection.execute(history_pieces.update().values(long_ago))
    assert "no earlier version" in alice.error("restore_file", file_path="a")
    assert prune(store, HistorySettings()) == 2
    assert pieces() == 3  # those of b
    alice.ok("delete_file", file_path="c")
    bob.ok("restore_file", file_path="b")
    assert (site.root / "b").read_bytes() == noise(2 * MIB)


@pytest.mark.parametrize(
    ("stored", "typed"),
    [
        ("two\nlines.txt", r"two\x0alines.txt"),
        ("cafe\u0301/menu.md", "caf\u00e9/menu.md"),
        ("Shot 1\u202fPM.txt", "Shot 1 PM.txt"),
        (r"from\windows.txt", r"from\windows.txt"),
    ],
)
def test_the_path_that_deleted_a_file_restores_it_under_its_own_name(sandbox, stored, typed):
    sandbox.put(stored, "kept")
    before = everything_in(sandbox.folder)
    sandbox.ok("delete_file", file_path=typed)
    sandbox.ok("restore_file", file_path=typed)
    assert everything_in(sandbox.folder) == before


def test_paths_that_look_alike_keep_their_own_versions(sandbox):
    names = "a b", "a\u00a0b"
    for name in names:
        sandbox.put(name, name)
    for name in names:
        sandbox.ok("delete_file", file_path=name)
    assert "no earlier version" in sandbox.refused("restore_file", file_path="a\u202fb")
    sandbox.ok("restore_file", file_path="a b")
    assert everything_in(sandbox.folder) == {"a b": b"a b"}


@pytest.mark.parametrize("how", ["delete_file", "on the disk"])
def test_a_restore_makes_missing_folders_as_they_were(sandbox, how):
    file = sandbox.put("team/private/a", "one")
    (sandbox / "team").chmod(0o2750)
    file.parent.chmod(0o700)
    sandbox.ok("delete_file", file_path="team/private/a")
    for name in ("team/private", "team"):
        if how == "delete_file":
            sandbox.ok("delete_file", file_path=name)
        else:
            (sandbox / name).rmdir()
    sandbox.ok("restore_file", file_path="team/private/a")
    assert [(sandbox / name).stat().st_mode & 0o7777 for name in ("team", "team/private")] == [0o2750, 0o700]
    assert file.read_text() == "one"


def test_a_folder_that_was_closed_after_its_file_was_deleted_comes_back_closed(sandbox):
    sandbox.put("private/a", "one")
    sandbox.ok("delete_file", file_path="private/a")
    (sandbox / "private").chmod(0o700)
    sandbox.ok("delete_file", file_path="private")
    sandbox.ok("restore_file", file_path="private/a")
    assert (sandbox / "private").stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize("is_last", [True, False])
@pytest.mark.parametrize("who", ["dave", "somebody outside Foldergate"])
def test_a_restore_discards_the_work_of_others_only_with_the_present_version(writable, sandbox, who, is_last):
    file, path = sandbox.put("a", "one two three"), f"{sandbox.name}/a"
    bob, first = writable.client("bob"), sandbox.version("a")
    bob.ok("edit_file", file_path=path, old_text="one", new_text="bob")
    if who == "dave":
        writable.client("dave").ok("edit_file", file_path=path, old_text="two", new_text="dave")
    else:
        sandbox.put("a", "bob dave three")
    if not is_last:
        bob.ok("edit_file", file_path=path, old_text="three", new_text="again")

    for arguments in ({"version": first}, {"version": first, "expected_version": first}, *([{}] if is_last else [])):
        refusal = bob.error("restore_file", file_path=path, **arguments)
        assert f"changes by {who}," in refusal
        assert "expected_version" in refusal
    assert "dave" in file.read_text()
    bob.ok("restore_file", file_path=path, version=first, expected_version=sandbox.version("a"))
    assert file.read_text() == "one two three"


def test_a_restore_knows_who_made_a_new_file_at_the_path(writable, sandbox):
    file, path = sandbox.put("a", "one"), f"{sandbox.name}/a"
    sandbox.ok("delete_file", file_path="a")
    dave = writable.client("dave")
    dave.ok("write_file", file_path=path, content="two")
    assert "changes by dave" in sandbox.refused("restore_file", file_path="a")
    assert "not at expected_version" in dave.error("restore_file", file_path=path, expected_version="0" * 12)
    dave.ok("restore_file", file_path=path)
    assert file.read_text() == "one"


def test_version_lists_name_the_author_and_the_time(writable, sandbox):
    path = f"{sandbox.name}/a"
    first = version_in(writable.client("dave").ok("write_file", file_path=path, content="one"))
    writable.client("bob").ok("edit_file", file_path=path, old_text="one", new_text="two")
    [line] = sandbox.refused("restore_file", file_path="a", version="?").splitlines()[1:]
    assert re.fullmatch(rf"{first} by dave, until \d{{4}}-\d\d-\d\d [\d:]{{8}} UTC \(edit_file by bob\)", line)
    headings, row = map(str.split, sandbox.site.cli("history", "list", path).splitlines())
    assert dict(zip(headings, row, strict=False)).items() >= {"AUTHOR": "dave", "USER": "bob"}.items()


def test_a_change_that_fails_keeps_nothing(site):
    if subprocess.run(["mount", "-t", "tmpfs", "-o", "size=3m", "tmpfs", site.root], capture_output=True).returncode:
        pytest.skip("this user cannot mount a small file system")
    site.cleanup.callback(subprocess.run, ["umount", "--lazy", site.root], check=True)
    client = site.configure(WRITABLE).write({"a": "one " + noise(MIB).hex()}).serve("--writable").client()
    assert "No space" in client.error("edit_file", file_path="a", old_text="one", new_text="two" * MIB)
    assert site.cli("history", "list").splitlines()[1:] == []
    with site.store().read() as connection:
        assert connection.scalar(select(func.count()).select_from(history_pieces)) == 0
        assert connection.scalar(select(history_usage.c.charged_bytes)) == 0
