"""Paths as callers write and read them."""

import os
import re

from foldergate.access.record import printable
from foldergate.errors import Denied, Refusal

_LONGEST = 4096
# Only what `show` can produce, so that "bin\x64" is left to mean the folder x64.
_ESCAPE = re.compile(rb"\\x([01][0-9a-f]|5c|7f|[89a-f][0-9a-f])")
_LOOKS_ESCAPED = re.compile(r"\\(?=x[0-9a-f]{2})")
_DRIVE = re.compile(r"[A-Za-z]:[\\/]")


def show(path: str) -> str:
    """`path` on one line, in a form that leads back to it."""
    if "\\" in path:
        would_be_refused = ".." in path or _DRIVE.match(path)
        path = path.replace("\\", r"\x5c") if would_be_refused else _LOOKS_ESCAPED.sub(r"\\x5c", path)
    return printable(path) or "."


def readings(text: str) -> list[str]:
    """The paths that `text` may mean. A backslash may start an escape, be part of a name, or separate names."""
    if len(text) > _LONGEST:
        raise Refusal(f"The path is longer than {_LONGEST} characters.", "path too long")
    if "\\" not in text:
        return [_normal(text)]
    unescaped = os.fsdecode(_ESCAPE.sub(lambda match: bytes.fromhex(match[1].decode()), _encoded(text)))
    if r"\x5c" in text:  # as `show` writes a backslash that separates nothing
        return list(dict.fromkeys(map(_normal, (unescaped, text))))
    if _DRIVE.match(text):
        raise Refusal("Paths start at the top of the served tree, not at a drive. Call list_directory.", "host path")
    return list(dict.fromkeys(map(_normal, (unescaped, text, text.replace("\\", "/")))))


def _encoded(text: str) -> bytes:
    try:
        return os.fsencode(text)
    except UnicodeEncodeError:
        raise Refusal("The path is not valid Unicode.", "invalid path") from None


def _normal(text: str) -> str:
    if b"\0" in _encoded(text):
        raise Refusal("A path cannot hold a NUL character.", "invalid path")
    names: list[str] = []
    for name in text.split("/"):
        if name == "..":
            if not names:
                raise Denied("The path leads above the top of the served tree.", "path leaves the tree")
            names.pop()
        elif name and name != ".":
            names.append(name)
    return "/".join(names)
