import codecs
import os
import stat
import struct

import pytest

from tests.changes.desk import version_in

FRENCH = "Le garçon a mangé une crème brûlée à côté de l'hôtel, près de la forêt.\nprix = 5\n"
JAPANESE = "これは日本語の文章です。表示する内容をここに書きます。ソフトウェアの設定について説明します。\n"


def refused_edit(desk, name, old, new, **options):
    return desk.refused("edit_file", file_path=name, old_text=old, new_text=new, **options)


def test_an_edit_shows_the_changed_lines_and_the_new_version(desk):
    file = desk.put("a.py", "one\ntwo\nthree\n")
    before = desk.version("a.py")
    reply = desk.edit("a.py", "one\ntwo\n", "one\n2\n2.5\n")
    assert file.read_text() == "one\n2\n2.5\nthree\n"
    headline = f"Edited {desk.name}/a.py: 1 replacement. version={desk.version('a.py')} (was {before})"
    assert reply == f"{headline}\n2\t2\n3\t2.5"


def test_text_that_occurs_twice_is_refused_with_its_lines(desk):
    desk.put("a", "x = 1\ny = 2\nx = 1\n")
    assert "2 times, at lines 1, 3" in refused_edit(desk, "a", "x = 1", "x = 3")


def test_matches_that_overlap_are_ambiguous(desk):
    desk.put("a", "}\n}\n}\n")
    assert "at lines 1, 2" in refused_edit(desk, "a", "}\n}", "]")


def test_replace_all_changes_each_occurrence_once(desk):
    file = desk.put("a", "a a\nb\na\n")
    reply = desk.edit("a", "a", "aa", replace_all=True)
    assert file.read_text() == "aa aa\nb\naa\n"
    assert "3 replacements" in reply
    assert reply.endswith("\n1\taa aa\n3\taa")


@pytest.mark.parametrize(("old", "new", "cause"), [("", "x", "old_text is empty"), ("one", "one", "are the same")])
def test_an_edit_that_names_nothing_or_changes_nothing_is_refused(desk, old, new, cause):
    desk.put("a", "one\n")
    assert cause in refused_edit(desk, "a", old, new)


@pytest.mark.parametrize(
    ("old", "hint"),
    [
        ("if x:\n  say('it’s')", "only in indentation"),
        ("    if x:\n        say('it's')", "only in indentation"),
        ("if y:\n\t\tsay('it’s')", "closest lines"),
    ],
)
def test_a_near_miss_shows_the_real_lines(desk, old, hint):
    desk.put("a.py", "def f():\n\tif x:\n\t\tsay('it’s')\n\treturn\n")
    message = refused_edit(desk, "a.py", old, "pass")
    assert hint in message
    assert message.endswith(":\n2\t\tif x:\n3\t\t\tsay('it’s')")


def test_an_edit_sent_twice_says_that_it_is_there_already(desk):
    desk.put("a", "port = 80\n")
    desk.edit("a", "port = 80", "port = 443")
    assert "there already:\n1\tport = 443" in refused_edit(desk, "a", "port = 80", "port = 443")


def test_pasted_line_numbers_never_reach_the_file(desk):
    desk.put("a", "one\ntwo\nthree\n")
    assert "line numbers" in refused_edit(desk, "a", "2\ttwo\n3\tthree", "2\t2\n3\t3")
    assert "line numbers" in refused_edit(desk, "a", "two\nthree", "2\tzwei\n3\tdrei")
    pasted = {"content": "1\tone\n2\tzwei\n3\tthree\n", "expected_version": desk.version("a")}
    assert "line numbers" in desk.refused("write_file", file_path="a", **pasted)


def test_a_table_whose_rows_start_with_numbers_can_be_edited(desk):
    file = desk.put("a.tsv", "1\tada\n2\tbo\n")
    desk.edit("a.tsv", "2\tbo", "2\tbea\n3\tcy")
    desk.overwrite("a.tsv", file.read_text() + "4\tdi\n")
    assert file.read_text() == "1\tada\n2\tbea\n3\tcy\n4\tdi\n"


def test_new_text_is_inserted_as_typed(desk):
    file = desk.put("a", "x(.*)\n")
    desk.edit("a", "(.*)", r"$& \1 \g<0> \n")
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
def test_new_lines_end_as_the_lines_round_them_do(desk, before, old, new, after):
    file = desk.put("a", before)
    desk.edit("a", old, new)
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
def test_edits_and_overwrites_keep_the_encoding_the_mark_and_the_line_ends(desk, mark, codec):
    def stored(text):
        return mark + text.replace("\n", "\r\n").encode(codec)

    file = desk.put("a.txt", stored(FRENCH))
    desk.edit("a.txt", "prix = 5", "coût = 6")
    assert file.read_bytes() == stored(FRENCH.replace("prix = 5", "coût = 6"))
    desk.overwrite("a.txt", f"Début\n{FRENCH}fin\n")
    assert file.read_bytes() == stored(f"Début\n{FRENCH}fin\n")


def test_text_that_the_encoding_cannot_hold_is_refused(desk):
    desk.put("a.txt", FRENCH.encode("cp1252"))
    assert "cannot hold '→'" in refused_edit(desk, "a.txt", "=", "→")
    assert "cannot hold '→'" in refused_edit(desk, "a.txt", "=", "→", dry_run=True)


def test_an_accent_added_to_ascii_is_written_as_utf8(desk):
    file = desk.put("a", "cafe\n")
    desk.edit("a", "cafe", "café")
    assert file.read_bytes() == "café\n".encode()


def test_a_byte_inside_another_character_is_no_match(desk):
    # In Shift JIS the second byte of 表 and of ソ is a backslash, and ≒ has two codes.
    start = (JAPANESE * 3).encode("cp932") + b"\x87\x90"
    file = desk.put("a.txt", start + b" C:\\dir\n")
    desk.edit("a.txt", "\\", "/")
    assert file.read_bytes() == start + b" C:/dir\n"


def test_bytes_that_are_not_valid_text_are_kept(desk):
    file = desk.put("a.log", b"caf\xc3\xa9 \xff\x81 one \xc3\n")
    desk.edit("a.log", "one", "two")
    assert file.read_bytes() == b"caf\xc3\xa9 \xff\x81 two \xc3\n"
    assert "not valid text" in refused_edit(desk, "a.log", "\ufffd two", "x")


def test_a_dry_run_writes_and_keeps_nothing(desk):
    file = desk.put("a", "one\n")
    reply = desk.edit("a", "one", "two", dry_run=True)
    assert reply.endswith("\n1\ttwo")
    assert (file.read_text(), version_in(reply)) == ("one\n", desk.version("a"))
    assert "no earlier version" in desk.refused("restore_file", file_path="a")


def test_an_edit_of_a_file_that_changed_since_the_expected_version_is_refused(desk):
    desk.put("a", "one\n")
    version = desk.version("a")
    desk.put("a", "one\ntwo\n")
    assert "has changed" in refused_edit(desk, "a", "one", "1", expected_version=version)


def test_replies_stay_small(desk):
    desk.put("many", "old\n" * 5000)
    assert desk.edit("many", "old", "new", replace_all=True).endswith("30\tnew\n[more lines: read_file(start_line=31)]")
    desk.put("a.min.js", "x=1;" * 200_000 + "port=80;" + "y=2;" * 200_000)
    reply = desk.edit("a.min.js", "port=80", "port=443")
    assert "port=443" in reply
    assert len(reply) < 500


def test_an_edit_that_would_make_a_huge_file_is_refused(desk):
    desk.put("a", "x\n" * 50_000)
    assert "over the limit" in refused_edit(desk, "a", "x", "y" * 1_000_000, replace_all=True)


def test_mode_and_owner_are_kept_but_not_the_right_to_run_as_the_owner(desk):
    file = desk.put("run.sh", "echo one\n")
    if os.geteuid() == 0:
        os.chown(file, 1234, 5678)
    file.chmod(0o4755)
    before = file.stat()
    desk.edit("run.sh", "one", "two")
    after = file.stat()
    assert (stat.S_IMODE(after.st_mode), after.st_uid, after.st_gid) == (0o755, before.st_uid, before.st_gid)


def acl_for(user):
    entries = [(1, 6, -1), (2, 4, user), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    return struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)


@pytest.mark.skipif(not hasattr(os, "setxattr"), reason="Python reads extended attributes only on Linux")
def test_acls_and_extended_attributes_outlast_edits_and_deletion_and_none_is_gained(desk):
    tagged, plain = desk.put("tagged", "one\n"), desk.put("plain", "one\n")
    attributes = {"user.colour": b"red", "system.posix_acl_access": acl_for(1234)}
    for name, value in attributes.items():
        os.setxattr(tagged, name, value)
    os.setxattr(desk.folder, "system.posix_acl_default", acl_for(4321))
    for name in ("tagged", "plain"):
        desk.edit(name, "one", "two")
        desk.ok("delete_file", file_path=name)
        desk.ok("restore_file", file_path=name)
    assert {name: os.getxattr(tagged, name) for name in attributes} == attributes
    assert "system.posix_acl_access" not in os.listxattr(plain)


def test_a_read_only_file_is_refused(desk):
    desk.put("a", "one\n").chmod(0o444)
    assert "read-only" in refused_edit(desk, "a", "one", "two")


def test_another_hard_link_stays_the_same_file(desk, tmp_path):
    os.link(desk.put("a", "one\n"), tmp_path / "outside")
    assert "other hard links" in desk.edit("a", "one", "two")
    assert (tmp_path / "outside").read_text() == "two\n"


def test_an_edit_through_a_link_changes_the_target_and_keeps_the_link(desk):
    file = desk.put("real", "one\n")
    (desk / "link").symlink_to("real")
    desk.edit("link", "one", "two")
    assert (file.read_text(), os.readlink(desk / "link")) == ("two\n", "real")
    desk.ok("restore_file", file_path="link")
    assert file.read_text() == "one\n"


def test_the_reply_says_when_accents_are_stored_in_a_guessed_encoding(desk):
    file = desk.put("menu", "café, crème brûlée, déjà vu: tea\n".encode("cp1252"))
    assert "guessed" not in desk.edit("menu", "tea", "the")
    assert desk.edit("menu", "the", "thé").endswith("[the new text is stored as windows-1252 (guessed)]")
    assert file.read_bytes().endswith(b": th\xe9\n")


def test_a_file_whose_lines_end_in_cr_alone_keeps_them(desk):
    file = desk.put("mac.csv", "a,b\r1,2\r")
    assert desk.edit("mac.csv", "b\n1", "c\n3").endswith("\n1\ta,c\n2\t3,2")
    assert file.read_bytes() == b"a,c\r3,2\r"
    desk.overwrite("mac.csv", "x\r\ny\n")
    assert file.read_bytes() == b"x\ry\r"


@pytest.mark.parametrize(("stored", "typed"), [("e\u0301", "\u00e9"), ("\u00e9", "e\u0301")])
def test_an_accent_matches_in_either_unicode_form_and_keeps_the_files(desk, stored, typed):
    file = desk.put("menu", f"caf{stored} noir\n")
    desk.edit("menu", f"caf{typed} noir", f"caf{typed} glac{typed}")
    assert file.read_text() == f"caf{stored} glac{stored}\n"


def test_lines_that_end_in_two_crs_can_be_edited_as_they_are_shown(desk):
    file = desk.put("a.csv", "a,1\r\r\nb,2\r\r\n")
    assert "1\ta,1\r\n2\tb,2" in desk.ok("read_file", file_path="a.csv")
    desk.edit("a.csv", "a,1\r\nb,2", "a,3\r\nc,4\r\nb,2")
    assert file.read_bytes() == b"a,3\r\r\nc,4\r\r\nb,2\r\r\n"
