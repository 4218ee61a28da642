import json
import os
import stat
import unicodedata

import pytest

from foldergate.workspace.amounts import EDITABLE_BYTES
from tests.changes.sandbox import everything_in, version_in


def test_a_new_file_is_written_as_typed_with_its_folders(sandbox):
    reply = sandbox.ok("write_file", file_path="a/b/c.txt", content="é\r\nx")
    assert everything_in(sandbox.folder) == {"a": None, "a/b": None, "a/b/c.txt": "é\r\nx".encode()}
    assert version_in(reply) == sandbox.version("a/b/c.txt")
    assert (sandbox / "a/b/c.txt").stat().st_mode == sandbox.put("usual", "").stat().st_mode


def test_overwriting_needs_the_version_that_was_read(sandbox):
    file = sandbox.put("a", "one\n")
    version = sandbox.version("a")
    assert "expected_version" in sandbox.refused("write_file", file_path="a", content="x")
    sandbox.put("a", "two\n")
    message = sandbox.refused("write_file", file_path="a", content="x", expected_version=version)
    assert "has changed" in message
    assert sandbox.version("a") not in message
    sandbox.overwrite("a", "three\n")
    assert file.read_text() == "three\n"


def test_a_file_deleted_since_it_was_read_is_not_made_again(sandbox):
    assert "was deleted or moved" in sandbox.refused(
        "write_file", file_path="a", content="x", expected_version="0" * 12
    )


def test_a_write_can_be_sent_again(sandbox):
    first = sandbox.ok("write_file", file_path="a", content="one\n")
    assert version_in(sandbox.ok("write_file", file_path="a", content="one\n")) == version_in(first)


def test_a_file_can_be_emptied_and_filled(sandbox):
    file = sandbox.put("a", "one\n")
    sandbox.overwrite("a", "")
    assert file.read_bytes() == b""
    sandbox.overwrite("a", "é\r\n")
    assert file.read_bytes() == "é\r\n".encode()


def test_overwriting_keeps_the_end_of_each_line_that_stays(sandbox):
    file = sandbox.put("a", "a\r\nb\nc\r\nd\ne\r\n")
    sandbox.overwrite("a", "new\na\nb\nc\nd\nE\n")
    assert file.read_bytes() == b"new\r\na\r\nb\nc\r\nd\nE\r\n"


@pytest.mark.parametrize("name", ["a.xlsb", "a.PDF", "a.png", "a.log.gz", "x.odt", "x.zip", "x.PPT", "x.mp4"])
def test_documents_and_images_are_neither_made_nor_changed(sandbox, name):
    assert "Only plain text" in sandbox.refused("write_file", file_path=name, content="text")
    sandbox.put(name, "text")
    assert "Only plain text" in sandbox.refused("write_file", file_path=name, content="x", expected_version="0" * 12)
    assert "Only plain text" in sandbox.refused("edit_file", file_path=name, old_text="text", new_text="x")


def test_a_notebook_can_be_made_from_its_json(sandbox):
    cell = {"cell_type": "markdown", "metadata": {}, "source": ["Hello"]}
    notebook = {"nbformat": 4, "nbformat_minor": 4, "metadata": {}, "cells": [cell]}
    sandbox.ok("write_file", file_path="a.ipynb", content=json.dumps(notebook))
    assert "Hello" in sandbox.ok("read_file", file_path="a.ipynb")


def test_a_binary_file_is_refused_whatever_its_name(sandbox):
    sandbox.put("a.txt", b"\x7fELF\x02\x01\x01" + bytes(200) + b"text")
    assert "binary" in sandbox.refused("edit_file", file_path="a.txt", old_text="text", new_text="x")


def test_a_name_stored_decomposed_gets_no_twin(sandbox):
    stored = unicodedata.normalize("NFD", "été/café.md")
    sandbox.put(stored, "one\n")
    sandbox.put("other", "x")
    assert "exists" in sandbox.refused("write_file", file_path="été/café.md", content="two\n")
    assert "exists" in sandbox.refused("move_file", source_path="other", destination_path="été/café.md")
    sandbox.overwrite("été/café.md", "two\n")
    sandbox.ok("move_file", source_path="other", destination_path="été/other")
    folder = stored.partition("/")[0]
    assert everything_in(sandbox.folder) == {folder: None, stored: b"two\n", f"{folder}/other": b"x"}


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("folder", "is a folder"),
        ("new/", "names a folder"),
        ("file/under", "is a file, not a folder"),
        ("pipe", "pipe"),
        ("new/" + "x" * 300, "too long"),
    ],
)
def test_a_path_that_cannot_be_a_file_is_refused_and_leaves_no_folder(sandbox, path, cause):
    sandbox.put("folder/a", "")
    sandbox.put("file", "")
    os.mkfifo(sandbox / "pipe")
    assert cause in sandbox.refused("write_file", file_path=path, content="x")


def test_the_longest_name_can_be_written(sandbox):
    sandbox.ok("write_file", file_path="x" * 255, content="one")
    sandbox.edit("x" * 255, "one", "two")
    assert everything_in(sandbox.folder) == {"x" * 255: b"two"}


def test_a_file_too_large_for_the_history_can_only_be_moved(sandbox):
    with sandbox.put("big.log", "start\n").open("r+b") as file:
        file.truncate(EDITABLE_BYTES + 1)
    assert "cannot be kept" in sandbox.refused("delete_file", file_path="big.log")
    assert "cannot be kept" in sandbox.refused("write_file", file_path="big.log", content="", expected_version="x")
    assert "cannot be kept" in sandbox.refused("edit_file", file_path="big.log", old_text="start", new_text="x")
    sandbox.ok("move_file", source_path="big.log", destination_path="old.log")
    assert stat.S_ISREG((sandbox / "old.log").stat().st_mode)


def test_the_served_folder_itself_cannot_be_changed(sandbox):
    assert "served folder itself" in sandbox.client.error("delete_file", file_path="/")
    assert "served folder itself" in sandbox.client.error("move_file", source_path=".", destination_path="x")


@pytest.mark.parametrize(("content", "cause"), [('{"cells": [', "line 1 column 12"), ("{}", 'no "cells"')])
def test_a_new_notebook_that_could_not_be_read_is_refused_with_the_cause(sandbox, content, cause):
    assert cause in sandbox.refused("write_file", file_path="a.ipynb", content=content)


def test_a_notebook_that_exists_is_not_overwritten(sandbox):
    sandbox.put("a.ipynb", '{"cells": []}')
    content, version = '{"cells": [], "nbformat": 4}', sandbox.version("a.ipynb")
    assert "a document" in sandbox.refused("write_file", file_path="a.ipynb", content=content, expected_version=version)


def test_a_made_up_version_is_not_reported_as_a_change_to_the_file(sandbox):
    sandbox.put("a", "one\n")
    assert "not a version" in sandbox.refused("write_file", file_path="a", content="two\n", expected_version="latest")


def test_an_attempt_to_convert_line_ends_is_told_how(sandbox):
    file = sandbox.put("run.sh", "a\r\nb\r\n")
    assert "delete it and write it anew" in sandbox.overwrite("run.sh", "a\nb\n")
    assert "anew" in sandbox.refused("edit_file", file_path="run.sh", old_text="\r\n", new_text="\n", replace_all=True)
    assert "anew" not in sandbox.overwrite("run.sh", "a\r\nb\r\n")
    assert file.read_bytes() == b"a\r\nb\r\n"
