import codecs
import os
import stat
import struct

import pytest

from tests.changes.sandbox import version_in

FRENCH = "Le garçon a mangé une crème brûlée à côté de l'hôtel, près de la forêt.\nprix = 5\n"
JAPANESE = "これは日本語の文章です。表示する内容をここに書きます。ソフトウェアの設定について説明します。\n"


def refused_edit(sandbox, name, old, new, **options):
    return sandbox.refused("edit_file", file_path=name, old_text=old, new_text=new, **options)


def test_an_edit_shows_the_changed_lines_and_the_new_version(sandbox):
    file = sandbox.put("a.py", "one\ntwo\nthree\n")
    before = sandbox.version("a.py")
    reply = sandbox.edit("a.py", "one\ntwo\n", "one\n2\n2.5\n")
    assert file.read_text() == "one\n2\n2.5\nthree\n"
    headline = f"Edited {sandbox.name}/a.py: 1 replacement. version={sandbox.version('a.py')} (was {before})"
    assert reply == f"{headline}\n2\t2\n3\t2.5"


def test_text_that_occurs_twice_is_refused_with_its_lines(sandbox):
    sandbox.put("a", "x = 1\ny = 2\nx = 1\n")
    assert "2 times, at lines 1, 3" in refused_edit(sandbox, "a", "x = 1", "x = 3")


def test_matches_that_overlap_are_ambiguous(sandbox):
    sandbox.put("a", "}\n}\n}\n")
    assert "at lines 1, 2" in refused_edit(sandbox, "a", "}\n}", "]")


def test_replace_all_changes_each_occurrence_once(sandbox):
    file = sandbox.put("a", "a a\nb\na\n")
    reply = sandbox.edit("a", "a", "aa", replace_all=True)
    assert file.read_text() == "aa aa\nb\naa\n"
    assert "3 replacements" in reply
    assert reply.endswith("\n1\taa aa\n3\taa")


@pytest.mark.parametrize(("old", "new", "cause"), [("", "x", "old_text is empty"), ("one", "one", "are the same")])
def test_an_edit_that_names_nothing_or_changes_nothing_is_refused(sandbox, old, new, cause):
    sandbox.put("a", "one\n")
    assert cause in refused_edit(sandbox, "a", old, new)


@pytest.mark.parametrize(
    ("old", "hint"),
    [
        ("if x:\n  say('it’s')", "only in indentation"),
        ("    if x:\n        say('it's')", "only in indentation"),
        ("if y:\n\t\tsay('it’s')", "closest lines"),
    ],
)
def test_a_near_miss_shows_the_real_lines(sandbox, old, hint):
    sandbox.put("a.py", "def f():\n\tif x:\n\t\tsay('it’s')\n\treturn\n")
    message = refused_edit(sandbox, "a.py", old, "pass")
    assert hint in message
    assert message.endswith(":\n2\t\tif x:\n3\t\t\tsay('it’s')")


def test_an_edit_sent_twice_says_that_it_is_there_already(sandbox):
    sandbox.put("a", "port = 80\n")
    sandbox.edit("a", "port = 80", "port = 443")
    assert "there already:\n1\tport = 443" in refused_edit(sandbox, "a", "port = 80", "port = 443")


def test_pasted_line_numbers_never_reach_the_file(sandbox):
    sandbox.put("a", "one\ntwo\nthree\n")
    assert "line numbers" in refused_edit(sandbox, "a", "2\ttwo\n3\tthree", "2\t2\n3\t3")
    assert "line numbers" in refused_edit(sandbox, "a", "two\nthree", "2\tzwei\n3\tdrei")
    pasted = {"content": "1\tone\n2\tzwei\n3\tthree\n", "expected_version": sandbox.version("a")}
    assert "line numbers" in sandbox.refused("write_file", file_path="a", **pasted)


def test_a_table_whose_rows_start_with_numbers_can_be_edited(sandbox):
    file = sandbox.put("a.tsv", "1\tada\n2\tbo\n")
    sandbox.edit("a.tsv", "2\tbo", "2\tbea\n3\tcy")
    sandbox.overwrite("a.tsv", file.read_text() + "4\tdi\n")
    assert file.read_text() == "1\tada\n2\tbea\n3\tcy\n4\tdi\n"


def test_new_text_is_inserted_as_typed(sandbox):
    file = sandbox.put("a", "x(.*)\n")
    sandbox.edit("a", "(.*)", r"$& \1 \g<0> \n")
    assert file.read_text() == r"x$& \1 \g<0> \n" + "\n"


@pytest.mark.parametrize(
    ("before", "old", "new", "after"),
    [
        ("a\r\nb\r\nc\r\n", "a\nb", "A\nx\nB", "A\r\nx\r\nB\r\nc\r\n"),
        ("a\r\nb\r\n", "a\r\nb", "A\r\nB", "A\r\nB\r\n"),
        ("a\nb\n", "a\r\nb", "A\r\nB", "A\nB\n"),
        ("a\r\nb\r\nc", "\nb", "", "a\r\nc"),
        ("a\r\nb", "b", "b\nc", "a\r\nb\r\nc"),
        ("a\nb\r\nc\n", "b", "b\nx", "a\nb\r\nx\r\nc\n"),
        ("a\nb\r\nc\nd\r\n", "a\nb\nc\nd", "A\nb\nc\nD", "A\nb\r\nc\nD\r\n"),
        ("a\nb\r\nc\n", "a\nb\nc", "A\nB\nC", "A\nB\r\nC\n"),
        ("a\rb\rc", "b", "B", "a\rB\rc"),
        ("a\x0cb\u2028c\n", "b", "B", "a\x0cB\u2028c\n"),
    ],
)
def test_new_lines_end_as_the_lines_round_them_do(sandbox, before, old, new, after):
    file = sandbox.put("a", before)
    sandbox.edit("a", old, new)
    assert file.read_bytes() == after.encode()


@pytest.mark.parametrize(
    ("mark", "codec"),
    [
        (b"", "cp1252"),
        (codecs.BOM_UTF8, "utf-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le"),
        (codecs.BOM_UTF16_BE, "utf-16-be"),
    ],
)
def test_edits_and_overwrites_keep_the_encoding_the_mark_and_the_line_ends(sandbox, mark, codec):
    def stored(text):
        return mark + text.replace("\n", "\r\n").encode(codec)

    file = sandbox.put("a.txt", stored(FRENCH))
    sandbox.edit("a.txt", "prix = 5", "coût = 6")
    assert file.read_bytes() == stored(FRENCH.replace("prix = 5", "coût = 6"))
    sandbox.overwrite("a.txt", f"Début\n{FRENCH}fin\n")
    assert file.read_bytes() == stored(f"Début\n{FRENCH}fin\n")


def test_text_that_the_encoding_cannot_hold_is_refused(sandbox):
    sandbox.put("a.txt", FRENCH.encode("cp1252"))
    assert "cannot hold '→'" in refused_edit(sandbox, "a.txt", "=", "→")
    assert "cannot hold '→'" in refused_edit(sandbox, "a.txt", "=", "→", dry_run=True)


def test_an_accent_added_to_ascii_is_written_as_utf8(sandbox):
    file = sandbox.put("a", "cafe\n")
    sandbox.edit("a", "cafe", "café")
    assert file.read_bytes() == "café\n".encode()


def test_a_byte_inside_another_character_is_no_match(sandbox):
    # In Shift JIS the second byte of 表 and of ソ is a backslash, and ≒ has two codes.
    start = (JAPANESE * 3).encode("cp932") + b"\x87\x90"
    file = sandbox.put("a.txt", start + b" C:\\dir\n")
    sandbox.edit("a.txt", "\\", "/")
    assert file.read_bytes() == start + b" C:/dir\n"


def test_bytes_that_are_not_valid_text_are_kept(sandbox):
    file = sandbox.put("a.log", b"caf\xc3\xa9 \xff\x81 one \xc3\n")
    sandbox.edit("a.log", "one", "two")
    assert file.read_bytes() == b"caf\xc3\xa9 \xff\x81 two \xc3\n"
    assert "not valid text" in refused_edit(sandbox, "a.log", "\ufffd two", "x")


def test_a_dry_run_writes_and_keeps_nothing(sandbox):
    file = sandbox.put("a", "one\n")
    reply = sandbox.edit("a", "one", "two", dry_run=True)
    assert reply.endswith("\n1\ttwo")
    assert (file.read_text(), version_in(reply)) == ("one\n", sandbox.version("a"))
    assert "no earlier version" in sandbox.refused("restore_file", file_path="a")


def test_an_edit_of_a_file_that_changed_since_the_expected_version_is_refused(sandbox):
    sandbox.put("a", "one\n")
    version = sandbox.version("a")
    sandbox.put("a", "one\ntwo\n")
    assert "has changed" in refused_edit(sandbox, "a", "one", "1", expected_version=version)


def test_replies_stay_small(sandbox):
    sandbox.put("many", "old\n" * 5000)
    assert sandbox.edit("many", "old", "new", replace_all=True).endswith(
        "30\tnew\n[more lines: read_file(start_line=31)]"
    )
    sandbox.put("a.min.js", "x=1;" * 200_000 + "port=80;" + "y=2;" * 200_000)
    reply = sandbox.edit("a.min.js", "port=80", "port=443")
    assert "port=443" in reply
    assert len(reply) < 500


def test_an_edit_that_would_make_a_huge_file_is_refused(sandbox):
    sandbox.put("a", "x\n" * 50_000)
    assert "over the limit" in refused_edit(sandbox, "a", "x", "y" * 1_000_000, replace_all=True)


def test_mode_and_owner_are_kept_but_not_the_right_to_run_as_the_owner(sandbox):
    file = sandbox.put("run.sh", "echo one\n")
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    file.chmod(0o4755)
    before = file.stat()
    sandbox.edit("run.sh", "one", "two")
    after = file.stat()
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o755, before.st_uid, before.st_gid)


def acl_for(user):
    entries = [(1, 6, -1), (2, 4, user), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python reads extended attributes only on Linux")
def test_acls_and_extended_attributes_outlast_edits_and_deletion_and_none_is_gained(sandbox):
    tagged, plain = sandbox.put("tagged", "one\n"), sandbox.put("plain", "one\n")
    attributes = {"user.colour": b"red", "system.posix_acl_access": acl_for(1234)}
    for name, value in attributes.items():
        os.setxattr(tagged, name, value)
    os.setxattr(sandbox.folder, "system.posix_acl_default", acl_for(4321))
    for name in ("tagged", "plain"):
        sandbox.edit(name, "one", "two")
        sandbox.ok("delete_file", file_path=name)
        sandbox.ok("restore_file", file_path=name)
    assert {name: os.getxattr(tagged, name) for name in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr(plain)


def test_a_read_only_file_is_refused(sandbox):
    sandbox.put("a", "one\n").chmod(0o444)
    assert "read-only" in refused_edit(sandbox, "a", "one", "two")


def test_another_hard_link_stays_the_same_file(sandbox, tmp_path):
    os.link(sandbox.put("a", "one\n"), tmp_path / "outside")
    assert "other hard links" in sandbox.edit("a", "one", "two")
    assert (tmp_path / "outside").read_text() == "two\n"


def test_an_edit_through_a_link_changes_the_target_and_keeps_the_link(sandbox):
    file = sandbox.put("real", "one\n")
    (sandbox / "link").symlink_to("real")
    sandbox.edit("link", "one", "two")
    assert (file.read_text(), os.readlink(sandbox / "link")) == ("two\n", "real")
    sandbox.ok("restore_file", file_path="link")
    assert file.read_text() == "one\n"


def test_the_reply_says_when_accents_are_stored_in_a_guessed_encoding(sandbox):
    file = sandbox.put("menu", "café, crème brûlée, déjà vu: tea\n".encode("cp1252"))
    assert "guessed" not in sandbox.edit("menu", "tea", "the")
    assert sandbox.edit("menu", "the", "thé").endswith("[the new text is stored as windows-1252 (guessed)]")
    assert file.read_bytes().endswith(b": th\xe9\n")


def test_a_file_whose_lines_end_in_cr_alone_keeps_them(sandbox):
    file = sandbox.put("mac.csv", "a,b\r1,2\r")
    assert sandbox.edit("mac.csv", "b\n1", "c\n3").endswith("\n1\ta,c\n2\t3,2")
    assert file.read_bytes() == b"a,c\r3,2\r"
    sandbox.overwrite("mac.csv", "x\r\ny\n")
    assert file.read_bytes() == b"x\ry\r"


@pytest.mark.parametrize(("stored", "typed"), [("e\u0301", "\u00e9"), ("\u00e9", "e\u0301")])
def test_an_accent_matches_in_either_unicode_form_and_keeps_the_files(sandbox, stored, typed):
    file = sandbox.put("menu", f"caf{stored} noir\n")
    sandbox.edit("menu", f"caf{typed} noir", f"caf{typed} glac{typed}")
    assert file.read_text() == f"caf{stored} glac{stored}\n"


def test_lines_that_end_in_two_crs_can_be_edited_as_they_are_shown(sandbox):
    file = sandbox.put("a.csv", "a,1\r\r\nb,2\r\r\n")
    assert "1\ta,1\r\n2\tb,2" in sandbox.ok("read_file", file_path="a.csv")
    sandbox.edit("a.csv", "a,1\r\nb,2", "a,3\r\nc,4\r\nb,2")
    assert file.read_bytes() == b"a,3\r\r\nc,4\r\r\nb,2\r\r\n"
