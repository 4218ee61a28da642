"""What the index knows of one file, in forms that helper processes can use without loading the rest."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from foldergate.formats.encodings import Encoding

NO_STAMP = 0

# A path, and if known the number of the file's stamp and its encoding then. Finding one costs 30 times a search.
Task = tuple[str, int, Encoding | None]


class Signed(NamedTuple):
    stamp: int
    encoding: Encoding | None  # a document has none
    signature: bytes  # empty for a binary file


# Given files and whether their signatures may be roomy, it gives one result for each: None if it cannot be read.
Signer = Callable[[list[Task], bool], Iterator[Signed | None]]


def encoding_as_json(encoding: Encoding | None) -> Any:
    return encoding and (encoding.codec, encoding.mark.hex(), *encoding[2:])


def encoding_from_json(fields: Any) -> Encoding | None:
    return Encoding(fields[0], bytes.fromhex(fields[1]), *fields[2:]) if fields else None
