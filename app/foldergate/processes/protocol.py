"""What a helper process and its owner agree on.

A request is a JSON message `[job, arguments]`, the input in pieces, and an empty message.
A reply is a JSON message and then the body. Nothing is pickled: a helper's reply is only ever data.
"""

from typing import Any, NamedTuple

from foldergate.errors import Refusal

CPU_SECONDS = 60
MEMORY_BYTES = 1536 * 2**20
ENCRYPTED = "it is encrypted. Save a copy without a password"
TOO_MUCH_MEMORY = f"it needs more than {MEMORY_BYTES // 2**20} MiB of memory to open"


class Reply(NamedTuple):
    details: Any  # anything that JSON can hold
    body: bytes = b""


class Unreadable(Refusal):
    """The content itself is the obstacle, so trying again is no use. The message completes "cannot be read: "."""

    def __init__(self, cause: str) -> None:
        super().__init__(cause, "unreadable content")
