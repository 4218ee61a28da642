"""undo_changes and `foldergate history undo`."""

import re

import docx
import pytest

from tests.changes.sandbox import everything_in
from tests.changes.team import TEAM, Colleague, now

LINES = "".join(f"line {number}\n" for number in range(9))


def redo_time(reply):
    return re.search(r"since[= ]\"?([\d:.T-]+Z)", reply)[1]


def tidy_up(user):
    user.edit("a.txt", "line 1", "one")
    user.edit("a.txt", "line 2", "two")
    user.move("a.txt", "new/deep/a.txt")
    user.delete("b.txt")
    user.move("docs/c.txt", "b.txt")
    user.delete("docs")
    user.copy("new", "backup")
    user.move("new", "docs")
    user.write("docs/notes.md", "notes")
    user.ok("create_directory", dir_path="empty/folder")
    user.edit("b.txt", "c", "see")


@pytest.mark.both_stores
def test_every_kind_of_change_is_undone_and_the_undo_too(site):
    alice = Colleague(site.configure(TEAM).serve("--writable"), "work", "alice")
    site.write({"work/a.txt": LINES, "work/b.txt": "b", "work/docs/c.txt": "c"})
    before = everything_in(alice.folder)
    tidy_up(alice)
    after = everything_in(alice.folder)
    planned = alice.undo(dry_run=True)
    assert everything_in(alice.folder) == after
    reply = alice.undo()
    assert everything_in(alice.folder) == before
    assert planned.splitlines()[1:] == reply.splitlines()[1:-1]
    assert "Nothing to undo" in alice.undo()
    assert any(line.startswith("alice deleted b.txt (was") and "now at" not in line for line in alice.changes())
    alice.undo(redo_time(reply))
    assert everything_in(alice.folder) == after


def test_only_own_changes_since_the_time_and_under_the_folder_are_undone(alice, bob):
    alice.write("a/early", "")
    since = now()
    alice.write("a/late", "")
    alice.write("b/late", "")
    bob.write("a/bobs", "")
    assert alice.undo(since, "a").splitlines()[:2] == ["Undid 1 change.", "removed a/late"]
    assert set(everything_in(alice.folder)) == {"a", "a/early", "a/bobs", "b", "b/late"}
    assert "No such file" in alice.refused("undo_changes", since="1h", directory=f"{alice.name}/c")


def test_later_work_on_other_lines_is_kept(alice, bob):
    alice.put("a.txt", LINES.encode().replace(b"\n", b"\r\n"))
    alice.edit("a.txt", "line 1\n", "")
    bob.edit("a.txt", "line 2", "bob's")
    bob.move("a.txt", "b.txt")
    with (alice / "b.txt").open("ab") as file:
        file.write(b"outside\r\n")
    assert "keeping the later changes" in alice.undo()
    assert (alice / "b.txt").read_bytes().decode() == (LINES.replace("line 2", "bob's") + "outside\n").replace(
        "\n", "\r\n"
    )


def test_what_others_have_built_on_is_left_and_named(alice, bob):
    for name in ("edited", "deleted", "moved", "taken"):
        alice.put(name, LINES)
    alice.edit("edited", "line 1", "alice")
    bob.edit("edited", "alice", "alice and bob")
    alice.write("new/made", "alice")
    bob.edit("new/made", "alice", "bob")
    alice.delete("deleted")
    bob.write("deleted", "bob")
    alice.move("moved", "there")
    bob.move("there", "further")
    alice.move("taken", "away")
    bob.write("taken", "bob")
    before = everything_in(alice.folder)
    assert alice.undo().splitlines() == [
        "Undid 0 changes, and left 5.",
        "LEFT away as moved: something else is at its old path now",
        "LEFT further as moved: somebody else has moved or restored it since",
        "LEFT deleted as deleted: something else is at that path now",
        "LEFT new/made as created: it was changed since",
        "LEFT edited as edited: a later change touches the same lines",
    ]
    assert everything_in(alice.folder) == before


def test_a_word_edit_is_taken_out_from_under_a_later_one(alice, bob):
    document = docx.Document()
    for text in ("The fee is 100.", "The term is one year.", "The law is French."):
        document.add_paragraph(text)
    document.save(alice / "deal.docx")
    alice.edit("deal.docx", "100", "200")
    bob.edit("deal.docx", "French", "Dutch")
    assert "keeping the later changes" in alice.undo()
    text = alice.ok("read_file", file_path="deal.docx")
    assert "The fee is 100." in text
    assert "The law is Dutch." in text
    assert docx.Document(alice / "deal.docx").paragraphs[0].text == "The fee is 100."

    since = now()
    alice.edit("deal.docx", "one", "two")
    bob.edit("deal.docx", "year", "years")
    assert "touches the same paragraphs" in alice.undo(since)
    since = now()
    alice.edit("deal.docx", "100", "300")
    alice.put("~$deal.docx", b"\x03Ann")
    assert "Ann has deal.docx open" in alice.undo(since)


def test_an_undo_follows_a_folder_that_another_program_renamed(alice):
    alice.site.write({f"{alice.name}/d/a": "one", f"{alice.name}/d/b": "b"})
    alice.edit("d/a", "one", "two")
    alice.delete("d/b")
    alice.write("d/c", "c")
    (alice / "d").rename(alice / "e")
    alice.undo()
    assert everything_in(alice.folder) == {"e": None, "e/a": b"one", "e/b": b"b"}


def test_an_undo_opens_nothing_that_a_deny_keeps_closed(alice):
    alice.put("open.txt", "x")
    alice.put("hr/pay.txt", "secret\nharmless\n")
    alice.move("open.txt", "hr/closed.txt")
    alice.edit("hr/pay.txt", "secret\n", "")
    alice.move("hr/pay.txt", "pay.txt", allow_wider_access=True)
    alice.put("hr/pay.txt", "in the way")
    before = everything_in(alice.folder)
    by_operator = alice.site.cli("history", "undo", "alice", alice.name, "--since", "1h")
    for reply in (alice.undo(dry_run=True), alice.undo(), by_operator):
        assert reply.count("whom a rule now keeps out") == 2
    assert everything_in(alice.folder) == before


def test_a_file_that_was_moved_out_of_reach_answers_as_a_deleted_one(alice, bob):
    for name in ("x/a", "y/a"):
        alice.put(name, "one")
        bob.edit(name, "one", "two")
    alice.move("x/a", "hr/secret-name")
    alice.delete("y/a")
    assert bob.undo(directory="x") == bob.undo(directory="y").replace("y/a", "x/a")
    assert (alice / "hr/secret-name").read_text() == "two"


def test_each_step_needs_todays_rights_but_the_operator_needs_none(site):
    site.configure(TEAM).write({"work/a": LINES, "work/secret/b": "b"})
    server = site.serve("--writable")
    alice, bob = (Colleague(server, "work", user) for user in ("alice", "bob"))
    bob.edit("a", "line 1", "bob")
    alice.edit("a", "line 7", "alice")
    bob.write("new", "")
    bob.delete("secret/b")
    after = everything_in(bob.folder)
    server.stop()
    denies = '[[rules]]\nwho = ["bob"]\ndeny = ["write", "delete"]\npaths = ["work/a", "work/new"]\n'
    denies += '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["work/secret/**"]\n'
    reply = Colleague(site.configure(TEAM + denies).serve("--writable"), "work", "bob").undo()
    assert "You may not delete new" in reply
    assert "You may not write a" in reply
    assert "1 change where you can no longer read" in reply
    assert "secret" not in reply
    assert "would undo 3 changes" in site.cli("history", "undo", "bob", "--since", "1h", "--dry-run")
    assert everything_in(bob.folder) == after

    reply = site.cli("history", "undo", "bob", "--since", "1h")
    assert everything_in(bob.folder) == {
        "a": LINES.replace("line 7", "alice").encode(),
        "secret": None,
        "secret/b": b"b",
    }
    rows = [row for row in site.audit() if row["operation"] == "history undo" and row["outcome"] == "intent"]
    assert [row["paths"] for row in rows] == [["work/secret/b"], ["work/new"], ["work/a"]]
    site.cli("history", "undo", "(operator)", "--since", redo_time(reply))
    assert everything_in(bob.folder) == after


def test_an_undo_that_runs_out_of_time_names_the_call_that_goes_on(site):
    site.write({f"work/a/{number}": str(number) for number in range(400)})
    before = everything_in(site.root)
    server = site.configure(TEAM).serve("--writable")
    Colleague(server, "work", "alice").copy("a", "b")
    server.stop()
    hurried = TEAM.replace("call_timeout_seconds = 140", "call_timeout_seconds = 1")
    alice, since = Colleague(site.configure(hurried).serve("--writable"), "work", "alice"), "90d"
    for _ in range(400):
        reply = alice.call("undo_changes", since=since)
        if "ran out of time" not in reply.text:
            break
        if not reply.is_error:  # on a busy machine, not even one step may be done
            since = re.search(r'to go on: undo_changes\(same arguments, since="(.*?)"', reply.text)[1]
    assert "reaches back only 30 days" in reply.text
    assert everything_in(site.root) == before
