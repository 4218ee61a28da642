"""Attachments and archived files, as paths in every route."""

import random
from email.message import EmailMessage

import pytest

from tests.search.indexes import FILLER, found, indexed
from tests.support.samples import make_docx, make_image, make_pdf, make_zip
from tests.support.site import ALLOW_ALL, NO_LIMITS

RULES = """
[[rules]]
who = ["bob"]
deny = ["read"]
paths = ["**/pay", "**/*.eml"]

[[rules]]
who = ["carol"]
allow = ["read"]
paths = ["**/*.txt"]
"""


def mail(attachments):
    message = EmailMessage()
    message["Subject"] = "Invoice"
    message.set_content("The needle is attached.")
    for name, content in attachments.items():
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


MAIL = mail({"invoice.pdf": make_pdf(["A cover", "needle 250.00"])})
PACK = make_zip(
    {
        "2026/a.docx": make_docx(["needle in Word"]),
        "2026/code.py": "def total():\n    return 'needle'\n",
        "2026/mail.eml": MAIL,
        "pay/salaries.txt": "needle 90,000\n",
        ".env": "needle=secret\n",
        "logo.png": make_image((8, 8), "PNG"),
        "notes.txt": "needle one\nneedle two\n",
    }
)
NAMES = "2026/a.docx", "2026/code.py", "2026/mail.eml", "2026/mail.eml/invoice.pdf", "notes.txt", "pay/salaries.txt"
WITH_NEEDLES = [f"in/pack.zip/{name}" for name in NAMES]


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.configure(ALLOW_ALL.replace('"*"', '"alice", "bob"') + RULES + NO_LIMITS)
    return shared_site.write({"in/pack.zip": PACK, "mail.eml": MAIL}).serve("--writable")


@pytest.fixture(scope="module")
def client(server):
    return server.client("alice")


def listed(client, path, **options):
    return [line.split(" ")[1] for line in client.ok("list_directory", dir_path=path, **options).splitlines()]


def test_a_member_is_read_outlined_and_shown_like_any_file(shared_site, client):
    path = "in/pack.zip/2026/mail.eml/invoice.pdf"
    assert "needle 250.00" in client.ok("read_file", file_path=path, page=2)
    assert shared_site.last_success()["paths"] == [path]
    assert client.ok("outline_file", file_path="in/pack.zip/2026/code.py") == "1-2 def total"
    assert client.resource("file:///files/in/pack.zip/notes.txt") == "needle one\nneedle two\n"
    assert client.call("read_file", file_path="in/pack.zip/logo.png").content[0]["type"] == "image"
    assert "list_directory" in client.ok("read_file", file_path="in/pack.zip")
    assert "is a folder" in client.error("read_file", file_path="in/pack.zip/2026")
    assert "No such file" in client.error("read_file", file_path="in/pack.zip/other.txt")


def test_a_container_lists_its_members_and_their_folders(client):
    inside = [f"in/pack.zip/{name}" for name in ("2026", "pay", "logo.png", "notes.txt")]
    assert listed(client, "in/pack.zip") == inside
    assert listed(client, "in/pack.zip", offset=3) == inside[3:]
    assert "in/pack.zip/2026/a.docx" in listed(client, "in/pack.zip", depth=2)
    assert listed(client, "in/pack.zip/2026/mail.eml") == ["in/pack.zip/2026/mail.eml/invoice.pdf"]
    assert "in/pack.zip/2026/code.py" in client.resource("file:///files/in/pack.zip/2026")
    assert "is a file" in client.error("list_directory", dir_path="in/pack.zip/notes.txt")


def test_a_mail_names_the_attachments_that_its_reader_may_see(client):
    assert client.ok("read_file", file_path="mail.eml").endswith("[attached: mail.eml/invoice.pdf]")


def test_members_are_searched_and_named_by_their_paths(shared_site, client):
    assert found(client, "needle", directory="in") == WITH_NEEDLES
    assert client.ok("search_files", pattern="250", directory="mail.eml").splitlines()[1:3] == [
        "mail.eml/invoice.pdf",
        "@ page 2",
    ]
    assert "mail.eml/invoice.pdf" in shared_site.last_success()["paths"]
    assert found(client, "ZIP archive", directory="in") == []


def test_a_search_narrows_and_pages_among_members(client):
    assert found(client, "needle", directory="in", file_glob="*.pdf") == WITH_NEEDLES[3:4]
    assert found(client, "needle", directory="in/pack.zip/2026") == WITH_NEEDLES[:4]
    assert found(client, "needle", directory="in/pack.zip/notes.txt") == WITH_NEEDLES[4:5]
    assert found(client, "needle", directory="in", offset=2) == WITH_NEEDLES[2:]
    assert found(client, "needle", directory="in", start_after="in/pack.zip") == WITH_NEEDLES
    assert found(client, "needle", directory="in", start_after=WITH_NEEDLES[2]) == WITH_NEEDLES[3:]
    assert found(client, "needle", directory="in", start_after=WITH_NEEDLES[2], from_end=True) == WITH_NEEDLES[:2]
    assert WITH_NEEDLES[-1] in client.ok("search_files", pattern="needle", directory="in", from_end=True, max_results=1)
    assert WITH_NEEDLES[1] in client.ok("find_files", pattern="*.py", directory="in/pack.zip/2026")


@pytest.mark.parametrize("inner", [".env", "pay", "pay/salaries.txt", "2026/mail.eml/invoice.pdf"])
def test_a_denied_or_secret_member_answers_as_a_missing_one(server, inner):
    bob = server.client("bob")
    for tool, argument in ("read_file", "file_path"), ("list_directory", "dir_path"):
        assert bob.error(tool, **{argument: f"in/pack.zip/{inner}"}).startswith("No such file or folder")


def test_denied_members_shape_no_listing_and_no_search(server):
    bob = server.client("bob")
    assert not {"pay", "mail.eml", ".env"} & {path.split("/")[-1] for path in listed(bob, "in/pack.zip", depth=9)}
    assert "pay" not in bob.resource("file:///files/in/pack.zip") + bob.ok("read_file", file_path="in/pack.zip")
    assert bob.ok("search_files", pattern="90,000|secret|250", directory="in").splitlines() == [
        "0 matches in 0 files",
        "[searched 3 files; skipped 1 binary]",
    ]


def test_a_grant_of_the_members_name_does_not_open_its_container(shared_site, server):
    carol = server.client("carol")
    assert "No such file" in carol.error("read_file", file_path="in/pack.zip/notes.txt")
    assert found(carol, "needle") == []
    assert "allowed" not in shared_site.run("explain", "carol", "read", "in/pack.zip/notes.txt").output
    assert "allowed" in shared_site.run("explain", "bob", "read", "in/pack.zip/notes.txt").output
    assert "rule 2" in shared_site.run("explain", "bob", "read", "in/pack.zip/pay/salaries.txt").output


def test_members_cannot_be_changed(shared_site, client):
    path = "in/pack.zip/notes.txt"
    for tool, arguments in [
        ("write_file", {"file_path": "in/pack.zip/new.txt", "content": "x"}),
        ("edit_file", {"file_path": path, "old_text": "one", "new_text": "1"}),
        ("delete_file", {"file_path": path}),
        ("move_file", {"source_path": path, "destination_path": "out.txt"}),
        ("move_file", {"source_path": "mail.eml", "destination_path": "in/pack.zip/mail.eml"}),
    ]:
        assert "can only be read" in client.error(tool, **arguments)
    assert (shared_site.root / "in/pack.zip").read_bytes() == PACK


def test_a_member_is_found_under_the_name_that_a_person_types(shared_site, client):
    shared_site.write({"shots.zip": make_zip({"Shot 9.41\u202fAM/café.txt": "found"})})
    assert client.ok("read_file", file_path="shots.zip/Shot 9.41 AM/cafe\u0301.txt").endswith("found")


def test_a_changed_container_is_read_afresh_whatever_its_name(shared_site, client):
    for text in "needle old", "needle new":
        shared_site.write({"odd/backup.dat": make_zip({"a.txt": text, "empty.txt": ""})})
        assert found(client, text, directory="odd") == ["odd/backup.dat/a.txt"]
        assert client.ok("read_file", file_path="odd/backup.dat/a.txt").endswith(text)
    assert "is empty" in client.ok("read_file", file_path="odd/backup.dat/empty.txt")


def test_a_damaged_member_or_container_is_counted_and_hides_no_other(shared_site, client):
    noise = random.Random(1).randbytes(20_000).hex()
    pack = bytearray(make_zip({"a.txt": "needle", "b.txt": noise, "c.txt": "needle"}))
    pack[len(pack) // 2] ^= 0xFF
    shared_site.write({"bad/pack.zip": bytes(pack), "bad/half.zip": PACK[:200]})
    page = client.ok("search_files", pattern="needle", directory="bad")
    assert (
        page.startswith("2 matches")
        and "2 unreadable (read_file tells why for bad/half.zip, bad/pack.zip/b.txt" in page
    )
    assert "damaged" in client.error("read_file", file_path="bad/pack.zip/b.txt")
    assert "damaged" in client.error("read_file", file_path="bad/half.zip")
    assert client.ok("search_files", pattern="needle", directory="bad", file_glob="!*.zip").count("unreadable") == 0


@pytest.mark.parametrize("cache", ["1GiB", "1B"])
def test_the_index_finds_members_with_or_without_room_in_the_cache(site, cache):
    site.configure(f'{ALLOW_ALL}{NO_LIMITS}[helpers]\ncache_bytes = "{cache}"\n').write(FILLER | {"in/pack.zip": PACK})
    client = indexed(site).client()
    assert found(client, "needle") == WITH_NEEDLES
    assert found(client, "needle", file_glob="*.pdf") == WITH_NEEDLES[3:4]


def test_renaming_or_copying_a_container_does_not_lift_a_deny_within_it(site):
    deny = '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["in/pack.zip/pay"]\n'
    server = site.configure(ALLOW_ALL + deny + NO_LIMITS).write({"in/pack.zip": PACK}).serve("--writable")
    alice, bob = server.client("alice"), server.client("bob")
    paths = {"source_path": "in/pack.zip", "destination_path": "other.zip"}
    for tool in "copy_file", "move_file":
        assert "nothing was changed" in bob.error(tool, **paths, allow_wider_access=True)
        assert "allow_wider_access" in alice.error(tool, **paths)
    bob.ok("copy_file", source_path="in/pack.zip/notes.txt", destination_path="notes.txt")
    assert (site.root / "notes.txt").read_text() == "needle one\nneedle two\n"
    alice.ok("move_file", **paths, allow_wider_access=True)
