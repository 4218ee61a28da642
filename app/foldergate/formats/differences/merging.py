"""Takes one change back out of a file that has been changed again since: a three-way merge."""

from collections.abc import Sequence
from itertools import pairwise

from foldergate.formats.differences.alignment import hunks
from foldergate.formats.encodings import detect
from foldergate.processes.protocol import Reply, Unreadable

TOUCHING = "a later change touches the same lines"
NOT_MERGEABLE = "it was changed again since, and such a file cannot be merged"


def merged(base: Sequence[bytes], first: Sequence[bytes], second: Sequence[bytes]) -> list[bytes]:
    """`base` with the changes of both of its descendants. Raises Unreadable if they touch."""
    edits = sorted(
        {
            (hunk.old_start, hunk.old_end, tuple(side[hunk.new_start : hunk.new_end]))
            for side in (first, second)
            for hunk in hunks(base, side)
        }
    )
    for (start, end, _), (next_start, next_end, _) in pairwise(edits):
        if next_start < end or (start, end) == (next_start, next_end):
            raise Unreadable(TOUCHING)
    result: list[bytes] = []
    position = 0
    for start, end, pieces in edits:
        result += [*base[position:start], *pieces]
        position = end
    return [*result, *base[position:]]


def revert_text(_handle: None, before: bytes, after: bytes, present: bytes) -> Reply:
    """The body is `present` without the change that made `after` of `before`. Other lines keep their bytes."""
    contents = after, before, present
    encodings = [detect(content) for content in contents]
    if any(encoding.codec is None or encoding.is_wide for encoding in encodings):
        raise Unreadable(NOT_MERGEABLE)
    if (
        len({one.codec == "utf-8" for one, content in zip(encodings, contents, strict=True) if not content.isascii()})
        > 1
    ):
        raise Unreadable("its encoding has changed since")
    lines = merged(*(content.splitlines(keepends=True) for content in contents))
    if not all(line.endswith((b"\n", b"\r")) for line in lines[:-1]):  # two lines would run together
        raise Unreadable(TOUCHING)
    return Reply(None, b"".join(lines))
