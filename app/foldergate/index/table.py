"""The index as it lies on disk: a table of the tree's entries, and segments that hold their signatures.

No file is ever changed. A refresh writes a new table, which names the old segments that are still of use and new ones.
"""

import os
import secrets
import sys
import unicodedata
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from importlib.metadata import version
from itertools import accumulate, groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldergate.disk.paths import order, span
from foldergate.disk.walk import Category
from foldergate.formats.encodings import Encoding
from foldergate.formats.revision import REVISION
from foldergate.index import array_files, signatures
from foldergate.index.array_files import ArrayFile, Damaged
from foldergate.index.entries import NO_STAMP, Task, encoding_as_json, encoding_from_json
from foldergate.index.requirements import Requirement
from foldergate.index.visibility import Visibility

Mask = NDArray[np.bool_]
Numbers = NDArray[np.intp]

# All that decides a file's text and its signature. Raise the first number when this package changes either.
_FORMAT = f"9 {REVISION} {version('foldergate')} {version('chardet')} {sys.version_info[:2]}"


class Row(NamedTuple):
    path: str
    kind: int
    stamp: int = NO_STAMP
    encoding: Encoding | None = None
    segment: str = ""  # only TEXT has a signature
    slot: int = 0


class Survey(NamedTuple):
    """What else the walk behind a table found."""

    began_at: int  # nanoseconds since the epoch
    private_digest: str  # no TEXT or BINARY entry is private by these settings
    unwatched: list[str]  # paths of which the table knows nothing
    inodes: dict[str, int]  # of the folders
    unsigned: dict[str, int]  # the stamps of files that every search has to read, such as mails with attachments


def write_segment(folder: Path, signed: Mapping[int, memoryview]) -> tuple[str, dict[int, int]]:
    """The new segment's name, and the slot in it for each key of `signed`."""
    slots: dict[int, int] = {}
    matrices, first = [], 0
    for _, same_width in groupby(sorted(signed, key=lambda key: len(signed[key])), lambda key: len(signed[key])):
        keys = list(same_width)
        matrices.append(signatures.turned([signed[key] for key in keys]))
        slots |= {key: slot for slot, key in enumerate(keys, first)}
        first += 8 * matrices[-1].shape[1]
    name = f"segment-{secrets.token_hex(8)}"
    array_files.write(folder / name, 8 * sum(map(len, signed.values())), matrices)
    return name, slots


def write_table(folder: Path, rows: Sequence[Row], segments: list[str], survey: Survey) -> str:
    encodings = {encoding: number for number, encoding in enumerate({row.encoding for row in rows})}
    segment_numbers = {segment: number for number, segment in enumerate(segments)}
    details = {
        "format": _FORMAT,
        "segments": segments,
        "survey": survey,
        "encodings": list(map(encoding_as_json, encodings)),
    }
    columns: list[NDArray[Any]] = [
        np.frombuffer(os.fsencode("".join(f"{row.path}\0" for row in rows)), np.uint8),
        np.array([row.kind for row in rows], np.uint8),
        np.array([row.stamp for row in rows], np.int64),
        np.array([encodings[row.encoding] for row in rows], np.uint16),
        np.array([segment_numbers.get(row.segment, -1) for row in rows], np.int16),
        np.array([row.slot for row in rows], np.int32),
    ]
    name = f"table-{secrets.token_hex(8)}"
    array_files.write(folder / name, details, columns)
    return name


class Table:
    """Entries are numbered in path order. Raises Damaged."""

    def __init__(self, path: Path, previous: "Table | None" = None) -> None:
        self.name = path.name
        self._file = ArrayFile(path)
        details = self._file.details
        if details["format"] != _FORMAT:
            raise Damaged("it was written by another version")
        checked = previous.segments if previous else {}
        self.segments: dict[str, ArrayFile] = {
            name: checked[name] if name in checked and checked[name].intact() else ArrayFile(path.with_name(name))
            for name in details["segments"]
        }
        self.survey = Survey(*details["survey"])
        self._encodings = list(map(encoding_from_json, details["encodings"]))
        names, self.kinds, self._stamps, self._encoding_of, self._segment_of, self._slots = map(
            np.array, self._file.arrays
        )
        self.paths = os.fsdecode(names.tobytes()).split("\0")[:-1]
        self.file_count = int(np.count_nonzero(self.kinds <= Category.BINARY))
        self.size = sum(file.size for file in (self._file, *self.segments.values()))
        self._matrices = [matrix for segment in self.segments.values() for matrix in segment.arrays]
        sizes = [8 * sum(matrix.shape[1] for matrix in segment.arrays) for segment in self.segments.values()]
        self.visibility = Visibility(self.paths, self.kinds, self.survey.private_digest)
        if previous:
            self.visibility.inherit(previous.visibility)
        self._signed = np.flatnonzero(self.kinds == Category.TEXT)
        self._bit_of = (np.array([0, *accumulate(sizes)])[self._segment_of] + self._slots)[self._signed]

    def intact(self) -> bool:
        return self._file.intact() and all(segment.intact() for segment in self.segments.values())

    def rows(self) -> Iterator[Row]:
        segments = [*self.segments, ""]
        columns = self.kinds, self._stamps, self._encoding_of, self._segment_of, self._slots
        for path, kind, stamp, encoding, segment, slot in zip(self.paths, *(c.tolist() for c in columns), strict=True):
            yield Row(path, kind, stamp, self._encodings[encoding], segments[segment], slot)

    @cached_property
    def folders_by_inode(self) -> dict[int, list[str]]:
        folders: dict[int, list[str]] = {}
        for path, inode in self.survey.inodes.items():
            folders.setdefault(inode, []).append(path)
        return folders

    def watched_stamps(self) -> dict[str, int]:
        """For each file. NO_STAMP for one that could change without the watcher seeing it."""
        files = self.tasks(np.flatnonzero(self.kinds <= Category.BINARY))
        return {path: stamp for path, stamp, _ in files} | self.survey.unsigned

    def span(self, path: str) -> slice:
        return span(self.paths, path)

    def ignored(self, entries: slice) -> list[str]:
        return [
            self.paths[n] for n in (entries.start + np.flatnonzero(self.kinds[entries] == Category.IGNORED)).tolist()
        ]

    def tasks(self, numbers: Numbers) -> list[Task]:
        columns = numbers.tolist(), self._stamps[numbers].tolist(), self._encoding_of[numbers].tolist()
        return [(self.paths[n], stamp, self._encodings[e]) for n, stamp, e in zip(*columns, strict=True)]

    def finder(self) -> Callable[[str], Task | None]:
        """For walks, which save much by knowing encodings. It is fastest when asked in path order."""
        paths, stamps, encoding_of, at = self.paths, self._stamps.data, self._encoding_of.data, -1

        def find(path: str) -> Task | None:
            nonlocal at
            at += 1
            if at >= len(paths) or paths[at] != path:
                at = bisect_left(paths, order(path), key=order)
            if at < len(paths) and paths[at] == path and stamps[at] != NO_STAMP:
                return path, stamps[at], self._encodings[encoding_of[at]]
            return None

        return find

    def share_in_use(self, segment: str, slots: list[int]) -> float:
        """How much of the segment's signatures, by size, those slots hold."""
        matrices = self.segments[segment].arrays
        bits = np.repeat([len(matrix) for matrix in matrices], [8 * matrix.shape[1] for matrix in matrices])
        return int(bits[slots].sum()) / int(self.segments[segment].details)

    def may_hold(self, requirement: Requirement) -> Mask:
        """The files that have to be searched."""
        mask: Mask = self.kinds == Category.FILE
        packed = signatures.may_hold(self._matrices, requirement)
        mask[self._signed] = True if packed is None else np.unpackbits(packed).view(np.bool_)[self._bit_of]
        return mask

    def holding(self, text: str, *, at_end: bool = False) -> Mask:
        """The entries whose path, in composed form, holds `text`."""
        letters, ends, frequencies = self._letters
        wanted = np.frombuffer(os.fsencode(text), np.uint8)
        places = np.argsort(frequencies[wanted])  # the rarest letter first
        starts = ends - len(wanted) if at_end else np.flatnonzero(letters == wanted[places[0]]) - places[0]
        for place in places:
            starts = starts[letters.take(starts + place, mode="wrap") == wanted[place]]
        mask = np.zeros(len(self.paths) + 1, np.bool_)
        mask[np.searchsorted(ends, starts)] = True
        return mask[:-1]

    @cached_property
    def _letters(self) -> tuple[NDArray[np.uint8], Numbers, Numbers]:
        letters = np.frombuffer(os.fsencode(unicodedata.normalize("NFC", "\0".join(self.paths) + "\0")), np.uint8)
        return letters, np.flatnonzero(letters == 0), np.bincount(letters[::16], minlength=256)
