"""An edit never adds text in an encoding that the rest of the file does not use."""

import codecs

import pytest

TABLE = "".join(f"{number};Müller;Köln;Größe geändert\r\n" for number in range(40))


@pytest.mark.parametrize("mark", [b"", codecs.BOM_UTF8])
def test_utf8_with_a_stray_byte_is_edited_as_utf8(sandbox, mark):
    content = mark + TABLE.encode() + b"caf\xe9;end\r\n"
    file = sandbox.put("a.csv", content)
    sandbox.edit("a.csv", "café;end", "café;Zoë")
    assert file.read_bytes() == content.replace(b"end", "Zoë".encode())


@pytest.mark.parametrize("codec", ["cp850", "mac-roman", "cp1252"])
def test_an_old_code_page_is_kept(sandbox, codec):
    file = sandbox.put("a.csv", f"{TABLE}end".encode(codec))
    sandbox.edit("a.csv", "end", "Jürgen Möß")
    assert file.read_bytes() == f"{TABLE}Jürgen Möß".encode(codec)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE.encode("cp1252") + "Jürgen;end\r\n".encode(), "mixes UTF-8 with another encoding"),
        (codecs.BOM_UTF8 + TABLE.encode("cp1252") + b"end\r\n", "mixes UTF-8 with another encoding"),
        ("Köln;end\r\n".encode("cp850"), "too few accents"),
    ],
    ids=["a line of UTF-8", "a mark", "one accent"],
)
def test_no_accent_is_added_while_the_encoding_is_in_doubt(sandbox, content, cause):
    file = sandbox.put("a.csv", content)
    refusal = sandbox.refused("edit_file", file_path="a.csv", old_text="end", new_text="Müller")
    assert cause in refusal and "encoding to edit_file" in refusal
    sandbox.edit("a.csv", "end", "stop")
    assert file.read_bytes() == content.replace(b"end", b"stop")


def test_an_edit_uses_the_named_encoding_only_if_the_file_does(sandbox):
    both = TABLE.encode("cp1252") + "Jürgen;".encode()
    for name in ("cp1252", "utf-8"):
        file = sandbox.put("a.csv", both + b"end")
        sandbox.edit("a.csv", "end", "ë", encoding=name)
        assert file.read_bytes() == both + "ë".encode(name)
    for stored, name in (("utf-8", "cp1252"), ("cp1252", "utf-8")):
        sandbox.put("a.csv", f"{TABLE}end".encode(stored))
        refusal = sandbox.refused("edit_file", file_path="a.csv", old_text="end", new_text="ë", encoding=name)
        assert "rest of the file is not in" in refusal
