"""The jobs that list a ZIP archive's members and give their bytes."""

import io
import struct
import zipfile

import pytest

from foldergate.formats.containers.jobs import content, listing
from foldergate.formats.containers.members import MAX_MEMBERS
from foldergate.formats.reading import extract
from foldergate.processes.protocol import Unreadable
from tests.support.samples import make_docx, make_zip

FLAGS, METHOD, SIZE = (8, "<H"), (10, "<H"), (24, "<I")  # in an entry of the archive's directory


def listed(data):
    return {member.path: member for member in listing(data).details}


def with_field(data, field, value):
    """The archive with a field of each entry changed."""
    changed, (offset, form), at = bytearray(data), field, -1
    while (at := data.find(b"PK\1\2", at + 1)) >= 0:
        struct.pack_into(form, changed, at + offset, value)
    return bytes(changed)


def test_members_are_listed_and_given_through_nested_archives():
    document, inner = make_docx(["Hello"]), make_zip({"deep/b.txt": "bee"})
    data = make_zip({"2026/": "", "2026/a.docx": document, "inner.zip": inner, "__MACOSX/._a": "?"})
    assert [member[:3] for member in listing(data).details] == [
        ("2026/a.docx", len(document), "document"),
        ("inner.zip", len(inner), "container"),
        ("inner.zip/deep/b.txt", 3, "plain"),
    ]
    assert extract(content(data, "2026/a.docx").body).body == b"Hello\n"
    assert content(data, "inner.zip/deep/b.txt", "inner.zip") == ([3, len(inner)], b"bee" + inner)
    for missing in ("2026", "inner.zip/none", "2026/a.docx/word/document.xml", ""):
        with pytest.raises(Unreadable, match="not in its container"):
            content(data, missing)


def test_an_archives_own_text_names_no_member():
    text = extract(make_zip({"salaries.txt": "secret"}), ".zip").body.decode()
    assert text == "[this is a ZIP archive: list_directory shows the files in it]\n"


@pytest.mark.filterwarnings("ignore:Duplicate name")
def test_every_member_gets_a_safe_path_of_its_own_that_keeps_its_name():
    paths = {
        "../../up.txt": "up.txt",
        "/etc/root.txt": "etc/root.txt",
        "win\\style.txt": "win/style.txt",
        "cafe\u0301\n.txt": "café.txt",
        "hr/.env": "hr/.env",
        "hr/./.env": "hr/(3)/.env",
        "hr/(2)/.env": "hr/(2)/.env",
        "win": "(2)/win",
        "..": "unnamed",
    }
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in paths:
            archive.writestr(name, name)
    data = buffer.getvalue()
    assert {content(data, path).body.decode(): path for path in listed(data)} == paths


@pytest.mark.parametrize(
    ("name", "codec"), [("Größe.txt", "cp850"), ("Größe.txt", "utf-8"), ("Договор аренды.txt", "cp866")]
)
def test_a_name_that_does_not_declare_its_encoding_is_read(name, codec):
    raw = name.encode(codec)
    assert list(listed(make_zip({"x" * len(raw): "a"}).replace(b"x" * len(raw), raw))) == [name]


@pytest.mark.parametrize(
    ("field", "value", "cause"),
    [(FLAGS, 1, "encrypted"), (METHOD, 9, "not supported"), (SIZE, 2**29, "more than 128 MiB"), (SIZE, 2, "damaged")],
)
def test_a_member_that_cannot_be_opened_is_listed_with_the_cause(field, value, cause):
    data = with_field(make_zip({"a.txt": "some text"}), field, value)
    assert cause in listed(data)["a.txt"].problem
    with pytest.raises(Unreadable, match=cause):
        content(data, "a.txt")


def test_nesting_ends_at_four_containers():
    data = make_zip({"end.txt": "end"})
    for _ in range(4):
        data = make_zip({"a.zip": data})
    last = listing(data).details[-1]
    assert last.path == "a.zip/a.zip/a.zip/a.zip" and "nested in more than 3" in last.problem
    with pytest.raises(Unreadable, match="nested"):
        content(data, f"{last.path}/end.txt")


def test_the_count_and_the_unpacked_size_are_bounded_over_all_levels():
    half = make_zip({str(number): "" for number in range(MAX_MEMBERS // 2 + 1)})
    with pytest.raises(Unreadable, match="more than 10,000 files"):
        listing(make_zip({"a.zip": half, "b.zip": half}))
    large = with_field(make_zip({"a": "a"}), SIZE, 600 * 2**20)
    with pytest.raises(Unreadable, match="more than 1 GiB"):
        listing(make_zip({"a.zip": large, "b.zip": large}))


def test_a_damaged_container_does_not_hide_the_files_beside_it():
    found = listed(
        make_zip({"a.msg": bytes.fromhex("d0cf11e0a1b11ae1") + bytes(2000), "b.zip": "PK\3\4", "c.txt": "c"})
    )
    assert {path: "damaged" in each.problem for path, each in found.items()} == {
        "a.msg": True,
        "b.zip": True,
        "c.txt": False,
    }


def test_half_an_archive_is_refused():
    with pytest.raises(Unreadable, match="cut short"):
        listing(make_zip({"a.txt": "a" * 99})[:60])
