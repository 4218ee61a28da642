"""What a helper process and its owner agree on.

A request is a pickled call, and may carry open files. A reply is a JSON head and a body of bytes. A reply is never
unpickled, so a helper that its input has taken over can send nothing but wrong data.
"""

import pkgutil
import struct
from typing import Any, NamedTuple

from foldergate.errors import Refusal

REQUEST_SIZE = struct.Struct("=Q")
REPLY_SIZES = struct.Struct("=QQ")  # of the head and of the body
MOST_HANDLES = 240  # Linux passes at most 253 in one message
ENCRYPTED = "it is encrypted. Save a copy without a password"


class Reply(NamedTuple):
    details: Any  # anything that JSON can hold
    body: bytes = b""


class Unreadable(Refusal):
    """The content itself is the obstacle, so trying again is no use. The message completes "cannot be read: "."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "unreadable content")


def with_content(handle: int, size: int, function: str, *arguments: str) -> Reply:
    """The job for a parser, which is given the file's bytes rather than its handle."""
    with open(handle, "rb", closefd=False) as file:
        file.seek(0)
        content = file.read(size)
    reply: Reply = pkgutil.resolve_name(function)(content, *arguments)
    return reply


def with_bytes(_handle: None, content: bytes, function: str, *arguments: str) -> Reply:
    """The same for bytes that the owner holds."""
    reply: Reply = pkgutil.resolve_name(function)(content, *arguments)
    return reply
