"""Text files as programs save them: old code pages, mixed encodings and NULs, through reads and searches."""

import codecs

import pytest

from foldergate.workspace.amounts import EDITABLE_BYTES

ROWS = [f"{number};Müller;Köln;Größe geändert" for number in range(40)]
TABLE = "\r\n".join(ROWS) + "\r\n"
RUSSIAN = "Договор вступает в силу с момента подписания обеими сторонами.\n"
JAPANESE = "この契約は、双方が署名した日から効力を生じるものとします。\n"


@pytest.fixture
def header(shared_site, client):
    return lambda name: client.ok("read_file", file_path=name).partition("\n")[0]


@pytest.fixture
def hits(client):
    return lambda pattern, name: client.ok("search_files", pattern=pattern, directory=name)


@pytest.mark.parametrize(("codec", "line_end"), [("cp850", "\r\n"), ("mac-roman", "\r"), ("cp1252", "\r\n")])
def test_excels_kinds_of_csv_read_and_search_alike(read, hits, codec, line_end):
    assert read(f"{codec}/a.csv", line_end.join(ROWS).encode(codec)) == ROWS
    assert "39;Müller;Köln" in hits("39;Müller", codec)


@pytest.mark.parametrize("line", ["tea,£5", "Price: 5 €", "It’s fine", "20 °C", "© 2026 Acme", "10 µm", "“Yes” – no"])
def test_a_windows_file_with_signs_and_no_accents_keeps_its_signs(read, line):
    assert read("signs.csv", f"{line}\n".encode("cp1252") * 3) == [line] * 3


@pytest.mark.parametrize(
    ("text", "codec"),
    [
        (RUSSIAN * 9, "cp1251"),
        (RUSSIAN * 9, "cp866"),
        (JAPANESE * 9, "euc-jp"),
        ("姓名,性别,城市\n王小明,男,北京\n李丽,女,上海\n张楼,女,广州\n" * 9, "gbk"),
        ("Příliš žluťoučký kůň úpěl ďábelské ódy.\nzvlášť\n" * 9, "cp1250"),
    ],
)
def test_an_old_encoding_that_spells_utf8_by_chance_is_not_taken_for_mixed(read, text, codec):
    assert read("old.txt", text.encode(codec)) == text.splitlines()


def test_ascii_that_looks_like_an_escape_encoding_stays_as_it_is(read):
    assert read("keys.txt", "a +AGEAYgBj- b\n") == ["a +AGEAYgBj- b"]


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_utf8_with_a_stray_byte_is_read_and_searched_as_utf8(read, header, hits, mark):
    name, content = f"stray{len(mark)}/a.csv", mark + TABLE.encode() + b"caf\xe9;end\r\n"
    assert read(name, content) == [*ROWS, "café;end"]
    assert "mixed" in header(name) and "pass encoding" in header(name)
    assert "7;Müller" in hits("^7;Müller", name)


@pytest.mark.parametrize(
    ("old", "line"),
    [
        (TABLE.encode("cp1252"), "Jürgen"),
        (TABLE.encode("cp1252"), "東京"),
        (RUSSIAN.encode("cp1251") * 20, "Новая строка"),
        (RUSSIAN.encode("cp1251") * 20, "Jürgen"),
        (JAPANESE.encode("cp932") * 20, "新しい行"),
    ],
)
def test_one_utf8_line_in_an_older_file_is_found(shared_site, header, hits, old, line):
    shared_site.write({"appended/a.log": old + f"{line}\n".encode()})
    assert hits(line, "appended").startswith("1 match")
    assert "pass encoding" in header("appended/a.log")


@pytest.mark.parametrize("before", ["", "started\n"])
def test_a_log_with_a_run_of_nuls_is_read_and_searched(read, hits, before):
    lines = read("crash/app.log", before.encode() + bytes(3000) + b"\nrestarted after a crash\n")
    assert lines[-1] == "restarted after a crash"
    assert "restarted after a crash" in hits("restarted", "crash")


def test_a_file_of_nuls_with_some_words_in_it_stays_binary(shared_site, client):
    shared_site.write({"zeros.bin": bytes(3000), "table.bin": (b"name\0\1" + bytes(100)) * 30})
    assert "binary file" in client.ok("read_file", file_path="zeros.bin")
    assert "binary file" in client.ok("read_file", file_path="table.bin")


def test_a_huge_log_may_start_with_nuls_and_change_its_encoding(shared_site, client, hits):
    filler = b"." * 1023 + b"\n"
    old = TABLE.encode("cp1252") + filler * (EDITABLE_BYTES // len(filler))
    shared_site.write({"huge/app.log": bytes(2**21) + b"\n" + old + "Jürgen\n".encode()})
    assert client.ok("read_file", file_path="huge/app.log", start_line=-1).endswith("\tJürgen")
    assert "39;Müller" in hits("39;Müller", "huge") and "Jürgen" in hits("J.rgen", "huge")
    (shared_site.root / "huge/app.log").unlink()


def test_a_caller_can_name_the_encoding_to_read_with(read, client):
    lines = read("named.txt", RUSSIAN.encode("cp1251") + "Новая строка\n".encode(), encoding="Windows-1251")
    assert lines[0] == RUSSIAN.strip()
    assert "encoding=windows-1251\n" in client.ok("read_file", file_path="named.txt", encoding="cp1251")
    assert read("little.txt", "東京".encode("utf-16-le"), encoding="utf-16") == ["東京"]
    assert read("big.txt", codecs.BOM_UTF16_BE + "é".encode("utf-16-be"), encoding="utf-16") == ["é"]


@pytest.mark.parametrize("name", ["klingon", "base64", "unicode_escape", "a\0b"])
def test_an_unknown_encoding_is_refused_with_examples(shared_site, client, name):
    shared_site.write({"plain.txt": "a"})
    refusal = client.error("read_file", file_path="plain.txt", encoding=name)
    assert "not known" in refusal and "windows-1252" in refusal


def test_a_byte_order_mark_outranks_the_caller(shared_site, client):
    shared_site.write({"marked.txt": "é".encode("utf-8-sig")})
    assert "byte order mark says that it is utf-8" in client.error(
        "read_file", file_path="marked.txt", encoding="cp1252"
    )
