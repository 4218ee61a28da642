import itertools
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.changes.sandbox import WRITABLE, everything_in
from tests.support.tools import wait_for

LINES = 200


def at_once(work, items):
    with ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(work, items))


def assert_all_edits_land(site, clients):
    site.write({"shared.txt": "".join(f"line {number} old\n" for number in range(LINES))})

    def edit(number):
        arguments = {"old_text": f"line {number} old", "new_text": f"line {number} new"}
        clients[number % len(clients)].ok("edit_file", file_path="shared.txt", **arguments)

    at_once(edit, range(LINES))
    assert everything_in(site.root) == {"shared.txt": "".join(f"line {n} new\n" for n in range(LINES)).encode()}
    assert len(site.cli("history", "list").splitlines()) == 1 + LINES
    assert "OK" in site.cli("audit", "verify")


@pytest.mark.both_stores
def test_200_edits_of_one_file_at_once_through_two_workers_all_land(site):
    server = site.configure(WRITABLE).serve("--writable", "--workers", "2")
    assert_all_edits_land(site, server.client_on_each_worker())


@pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)
def test_200_edits_of_one_file_at_once_through_two_replicas_all_land(site):
    first = site.configure(WRITABLE).serve("--writable")
    site.state = site.folder / "other-state"  # so that the two share no lock files
    assert_all_edits_land(site, [first.client(), site.serve("--writable").client()])


def test_of_many_who_overwrite_one_version_only_one_succeeds(sandbox):
    file = sandbox.put("a", "start")
    version = sandbox.version("a")
    replies = at_once(
        lambda n: sandbox.call("write_file", file_path="a", content=n, expected_version=version), range(12)
    )
    assert [number for number, reply in enumerate(replies) if not reply.is_error] == [int(file.read_text())]


def test_of_many_who_move_to_one_name_only_one_succeeds(sandbox):
    for number in range(12):
        sandbox.put(str(number), str(number))
    replies = at_once(lambda n: sandbox.call("move_file", source_path=n, destination_path="new/winner"), range(12))
    assert sum(not reply.is_error for reply in replies) == 1
    assert sorted(int(content) for content in everything_in(sandbox.folder).values() if content) == list(range(12))


def test_files_written_at_once_share_the_folders_that_they_make(sandbox):
    at_once(lambda n: sandbox.ok("write_file", file_path=f"a/b/c/{n}", content="x"), range(12))
    assert len(list((sandbox / "a/b/c").iterdir())) == 12


def test_opposite_moves_do_not_wait_for_each_other_for_ever(sandbox):
    sandbox.put("a/x", "x")
    sandbox.put("b/y", "y")
    pairs = [("a", "b/a"), ("b", "a/b"), ("b/a", "a"), ("a/b", "b")] * 6
    replies = at_once(lambda pair: sandbox.call("move_file", source_path=pair[0], destination_path=pair[1]), pairs)
    assert not any("busy" in reply.text or "Internal" in reply.text for reply in replies)
    assert sorted(filter(None, everything_in(sandbox.folder).values())) == [b"x", b"y"]


def test_an_edit_in_a_folder_that_is_being_moved_lands_under_the_path_that_it_names(sandbox):
    sandbox.put("here/a", "end")
    landed = []

    def edit(number):
        for folder in itertools.islice(itertools.cycle(["here", "there"]), 2000):
            if not sandbox.call(
                "edit_file", file_path=f"{folder}/a", old_text="end", new_text=f"{number} end"
            ).is_error:
                return landed.append(number)
        return None

    with ThreadPoolExecutor(4) as threads:
        threads.map(edit, range(40))

        def move_there_and_back():
            sandbox.ok("move_file", source_path="here", destination_path="there")
            sandbox.ok("move_file", source_path="there", destination_path="here")
            return len(landed) == 40

        wait_for(move_there_and_back, 60, "the edits to land")
    assert sorted(map(int, (sandbox / "here/a").read_text().split()[:-1])) == list(range(40))
    # No change starts under one name of the folder and ends under the other.
    rows = [row for row in sandbox.site.audit("--path", f"{sandbox.name}/**") if row["outcome"] == "intent"]
    where = f"{sandbox.name}/here"
    for row in rows:
        assert row["paths"][0].startswith(where)
        where = row["paths"][1] if row["operation"] == "move_file" else where
