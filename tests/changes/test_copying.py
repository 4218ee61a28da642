"""copy_file and create_directory."""

import filecmp
import os
import stat
import zipfile
from email.message import EmailMessage

import psutil
import pytest

from foldergate.access.policy import UNFINISHED_PREFIX
from tests.changes.sandbox import WRITABLE, everything_in, version_in


def refused_copy(user, source, destination):
    return user.refused("copy_file", source_path=source, destination_path=destination)


def test_a_folder_is_made_once_with_those_above_it(alice, bob):
    assert alice.ok("create_directory", dir_path="a/b") == "Created the folder a/b."
    assert "exists already" in alice.ok("create_directory", dir_path="a/b/")
    assert everything_in(alice.folder) == {"a": None, "a/b": None}
    alice.put("file", "")
    assert "is a file" in alice.refused("create_directory", dir_path="file")
    assert "is a file, not a folder" in alice.refused("create_directory", dir_path="file/in")
    assert "may not write" in bob.refused("create_directory", dir_path="signed/new")


def test_a_copy_has_the_bytes_and_a_link_and_can_be_edited_at_once(alice, team_server):
    alice.put("template.txt", b"caf\xe9\r\n").chmod(0o400)
    reply = alice.copy("template.txt", "new/offer 1.txt")
    assert (alice / "new/offer 1.txt").read_bytes() == b"caf\xe9\r\n"
    assert stat.S_IMODE((alice / "new/offer 1.txt").stat().st_mode) == 0o600
    assert reply.splitlines()[1] == f"{team_server.base_url}/files/new/offer%201.txt"
    alice.edit("new/offer 1.txt", "caf", "th", expected_version=version_in(reply))
    assert "not converted" in alice.copy("template.txt", "template.pdf")


def test_a_copy_never_overwrites_or_goes_into_itself(alice):
    alice.put("a/one", "1")
    alice.put("two", "2")
    (alice / "dangling").symlink_to("nothing")
    assert "never overwrites" in refused_copy(alice, "a/one", "two")
    assert "never overwrites" in refused_copy(alice, "a/one", "dangling")
    assert "a/two" in refused_copy(alice, "two", "a")
    assert "into itself" in refused_copy(alice, "a", "a/b/c")
    assert "No such file" in refused_copy(alice, "three", "four")


def test_a_folder_is_copied_with_ignored_files_and_without_links(alice):
    files = {".gitignore": b"*.log\n", "run.log": b"x", "deep": None, "deep/b": b"", "empty": None}
    for name, content in files.items():
        (alice / "a" / name).mkdir() if content is None else alice.put(f"a/{name}", content)
    (alice / "a/link").symlink_to("run.log")
    os.mkfifo(alice / "a/pipe")
    reply = alice.copy("a", "b")
    assert everything_in(alice / "b") == files
    assert "3 files" in reply
    assert "left out 2 links or special files" in reply


def test_what_the_caller_cannot_read_is_neither_copied_nor_mentioned(alice, bob):
    for top in ("a", "b"):
        alice.put(f"{top}/open.txt", "open")
    for name in ("hr/pay.csv", ".env", "server.key"):
        alice.put(f"a/{name}", "secret")
    (alice / "a/hr/link").symlink_to("pay.csv")
    with_secrets = bob.copy("a", "copy")
    assert everything_in(alice / "copy") == {"open.txt": b"open"}
    bob.delete("copy/open.txt")
    bob.delete("copy")
    assert with_secrets == bob.copy("b", "copy").replace("Copied b", "Copied a")
    assert refused_copy(bob, "a/hr/pay.csv", "x") == refused_copy(bob, "a/hr/nil.csv", "x").replace("nil", "pay")


@pytest.mark.parametrize("source", ["hr/pay.csv", "hr"])
def test_a_copy_out_of_a_denied_folder_needs_insisting(alice, source):
    alice.put("hr/pay.csv", "secret")
    assert "allow_wider_access" in refused_copy(alice, source, "open")
    alice.copy("hr/pay.csv", "hr/old/pay.csv")
    alice.copy(source, "open", allow_wider_access=True)
    assert alice.site.last_success("--user", "alice")["details"] == {"allow_wider_access": True}


def test_a_deny_does_not_follow_a_copy_of_the_folder_above_it(alice):
    alice.put("a/hr/pay.csv", "secret")
    assert "allow_wider_access" in refused_copy(alice, "a", "old/a")
    alice.copy("a", "b")  # where the same rule covers it


def test_every_path_of_a_copy_must_be_writable(alice, bob):
    alice.put("a/deal.final", "x")
    assert "may not write" in refused_copy(bob, "a", "b")
    assert "may not write" in refused_copy(bob, "a/deal.final", "signed/deal")
    assert "may not write" in refused_copy(bob, "a/deal.final", ".env")


def test_an_attachment_is_copied_out_of_a_mail(alice):
    mail = EmailMessage()
    mail["Subject"] = "Invoice"
    mail.set_content("Attached.")
    mail.add_attachment(b"\0\1\2", maintype="application", subtype="octet-stream", filename="scan.bin")
    alice.put("mail.eml", mail.as_bytes())
    alice.copy("mail.eml/scan.bin", "filed/scan.bin")
    assert everything_in(alice / "filed") == {"scan.bin": b"\0\1\2"}
    assert "only be read" in refused_copy(alice, "filed/scan.bin", "mail.eml/again.bin")


def test_an_archive_is_unpacked_without_what_the_caller_cannot_read(alice, bob):
    with zipfile.ZipFile(alice / "pack.zip", "w") as archive:
        for name in ("2026/q1/a.txt", "../escape.txt", "hr/pay.txt", "2026/.env"):
            archive.writestr(name, "x")
    bob.copy("pack.zip/2026", "year")
    assert everything_in(alice / "year") == {"q1": None, "q1/a.txt": b"x"}
    assert "2 files" in bob.copy("pack.zip/", "all")
    assert set(everything_in(alice / "all")) == {"2026", "2026/q1", "2026/q1/a.txt", "escape.txt"}
    assert "No such file" in refused_copy(bob, "pack.zip/hr/pay.txt", "pay.txt")
    assert "allow_wider_access" in refused_copy(alice, "pack.zip/hr/pay.txt", "pay.txt")


@pytest.mark.parametrize("tool", ["copy_file", "move_file"])
def test_an_archive_does_not_carry_a_denied_member_out_from_under_its_rule(alice, bob, tool):
    with zipfile.ZipFile(alice / "pack.zip", "w") as archive:
        archive.writestr("hr/pay.txt", "secret")
    deeper = {"source_path": "pack.zip", "destination_path": "old/pack.zip"}
    assert "You may not put" in bob.refused(tool, **deeper, allow_wider_access=True)
    assert "allow_wider_access" in alice.refused(tool, **deeper)
    bob.ok(tool, source_path="pack.zip", destination_path="other.zip")  # where the same rule covers it


@pytest.mark.parametrize("tool", ["copy_file", "move_file"])
def test_a_mail_with_a_hidden_attachment_cannot_be_renamed_into_plain_text(bob, tool):
    for name, attachment in [("secret", "prod.env"), ("open", "notes.txt")]:
        mail = EmailMessage()
        mail["From"] = "alice@example.com"
        mail.add_attachment("KEY=1", filename=attachment)
        bob.put(f"{name}.eml", mail.as_bytes())
    assert "You may not put" in bob.refused(tool, source_path="secret.eml", destination_path="secret.txt")
    bob.ok(tool, source_path="secret.eml", destination_path="kept.eml")
    bob.ok(tool, source_path="open.eml", destination_path="open.txt")


def test_a_copy_that_fails_part_way_leaves_nothing(site):
    server = site.configure(WRITABLE).write({"a/first": "1", "a/second": bytes(9_000_000)}).serve("--writable")
    client, before = server.client(), everything_in(site.root)
    server.workers()[0].rlimit(psutil.RLIMIT_FSIZE, (8_000_000, 8_000_000))
    assert "Nothing was copied" in client.error("copy_file", source_path="a", destination_path="new/b")
    assert everything_in(site.root) == before


def test_what_a_crashed_copy_left_is_hidden_and_does_not_keep_its_folder(alice):
    alice.put(f"a/{UNFINISHED_PREFIX}0123/copy/half.txt", "half")
    assert alice.ok("list_directory", dir_path="a", depth=9) == "[no entries]"
    alice.delete("a")
    assert everything_in(alice.folder) == {}


def test_a_large_file_is_streamed(site):
    with (site.root / "large").open("wb") as file:
        file.seek(200 * 2**20)
        file.write(b"end")
    server = site.configure(WRITABLE).serve("--writable")
    status = f"/proc/{server.workers()[0].pid}/status"

    def peak_kib():
        with open(status) as lines:
            return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))

    before = peak_kib()
    server.client().ok("copy_file", source_path="large", destination_path="copy")
    assert peak_kib() - before < 60_000
    assert filecmp.cmp(site.root / "large", site.root / "copy", shallow=False)
    (site.root / "copy").unlink()
