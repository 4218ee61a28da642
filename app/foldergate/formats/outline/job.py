"""Outlines a whole file. This runs only in helper processes, where a parser may be slow or crash."""

from foldergate.formats.outline import outline
from foldergate.processes.protocol import Reply


def outline_bytes(data: bytes, suffix: str, codec: str) -> Reply:
    text = data.decode(codec, "replace").removeprefix("\ufeff")
    if "\n" not in text:  # as read_file counts lines
        text = text.replace("\r", "\n")
    return Reply(outline(suffix, text.encode()))
