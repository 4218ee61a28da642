"""list_changes, and reading an earlier version."""

import io
import os
import re
import time

import docx

from tests.changes.sandbox import version_in
from tests.changes.team import now


def without_versions(lines):
    return [re.sub(r" version=\w+| \(was \w+\)", "", line) for line in lines]


def test_changes_are_listed_newest_first_with_authors(alice, bob):
    os.utime(alice.put("old.txt", "old"), (1e9, 1e9))
    first = version_in(alice.write("a.txt", "one"))
    second = version_in(bob.edit("a.txt", "one", "two"))
    alice.move("a.txt", "d/b.txt")
    alice.copy("d", "e")
    bob.delete("old.txt")
    later = time.time() + 1
    os.utime(alice.put("outside.txt", "x"), (later, later))
    lines = bob.changes()
    assert without_versions(lines) == [
        "(author unknown) modified outside.txt",
        "bob deleted old.txt",
        "alice created e/ (by copy_file)",
        "alice moved a.txt to d/b.txt",
        "bob edited a.txt (now at d/b.txt)",
        "alice created a.txt (now at d/b.txt)",
    ]
    assert f"version={second} (was {first})" in lines[4]
    assert bob.changes(user="me") == [lines[1], lines[4]]
    assert bob.changes("d") == bob.changes("d/b.txt") == lines[3:]
    assert bob.changes("old.txt") == [lines[1]]
    assert without_versions(bob.changes("e")) == ["alice created e/ (by copy_file)"]


def test_a_save_by_another_program_after_an_edit_is_listed_too(alice):
    alice.write("a.txt", "one")
    since, later = now(), time.time() + 1
    assert alice.changes(since=since) == []
    os.utime(alice.put("a.txt", "two"), (later, later))
    assert alice.changes(since=since) == ["(author unknown) modified a.txt"]
    assert "duration" in alice.refused("list_changes", since="yesterday")


def test_a_long_list_is_paged(alice):
    for number in range(130):
        alice.put(f"{number}.txt", "")
    assert "30 more: list_changes(same arguments, offset=100)" in alice.ok("list_changes", directory=alice.name)
    assert len({*alice.changes(), *alice.changes(offset=100)}) == 130


def test_nothing_shows_of_what_the_caller_could_not_read_then_or_cannot_now(alice, bob):
    hidden = version_in(alice.write("hr/shared.txt", "secret"))
    alice.edit("hr/shared.txt", "secret", "harmless")
    alice.move("hr/shared.txt", "shared.txt", allow_wider_access=True)
    alice.write("hr/gone.txt", "secret")
    alice.delete("hr/gone.txt")
    withdrawn = version_in(alice.write("withdrawn.txt", "one"))
    alice.edit("withdrawn.txt", "one", "two")
    alice.move("withdrawn.txt", "hr/withdrawn.txt")
    assert set(without_versions(bob.changes())) <= {"alice moved in shared.txt", "(author unknown) modified shared.txt"}
    assert "No such file" in bob.refused("list_changes", directory=f"{bob.name}/hr")
    assert "no earlier version" in bob.refused("read_file", file_path="shared.txt", version=hidden)
    assert "no earlier version" in bob.refused("compare_files", file_path="shared.txt")
    for path, version in [("hr/gone.txt", hidden), ("withdrawn.txt", withdrawn), ("hr/withdrawn.txt", withdrawn)]:
        assert bob.refused("read_file", file_path=path, version=version) == bob.refused("read_file", file_path=path)
    assert alice.ok("read_file", file_path="shared.txt", version=hidden).endswith("secret")


def test_changes_in_a_folder_that_another_program_moved_out_of_reach_are_hidden(alice, bob):
    version = version_in(alice.write("plans/a.txt", "one"))
    alice.delete("plans/a.txt")
    assert len(bob.changes()) == 2
    (alice / "hr").mkdir()
    (alice / "plans").rename(alice / "hr/plans")
    assert bob.changes() == []
    assert "No such file" in bob.refused("read_file", file_path="plans/a.txt", version=version)


def test_an_earlier_version_is_read_without_restoring_it(alice, bob):
    document, saved = docx.Document(), io.BytesIO()
    document.add_paragraph("The fee is 100.")
    document.save(saved)
    alice.put("deal.docx", saved.getvalue())
    first, before = alice.version("deal.docx"), alice.ok("read_file", file_path="deal.docx")
    alice.edit("deal.docx", "100", "200")
    second, after = alice.version("deal.docx"), alice.ok("read_file", file_path="deal.docx")
    assert bob.ok("read_file", file_path="deal.docx", version=first) == before != after
    assert bob.ok("read_file", file_path="deal.docx", version=second) == after
    assert first in bob.refused("read_file", file_path="deal.docx", version="?")
    alice.delete("deal.docx")
    assert bob.ok("read_file", file_path="deal.docx", version=second) == after
    assert not (alice / "deal.docx").exists()
