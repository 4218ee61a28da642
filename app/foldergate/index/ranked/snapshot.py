"""The ranked index as it lies on disk: a manifest, which lists the tree's files and names the segments that hold them.

Only the manifest is ever replaced. A segment's copy of a file counts while the manifest lists the file with its stamp.
"""

import secrets
import sys
import unicodedata
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import numpy as np

from foldergate.disk.paths import order, span
from foldergate.disk.walk import Category
from foldergate.formats.revision import REVISION
from foldergate.index import array_files
from foldergate.index.array_files import ArrayFile, Damaged
from foldergate.index.entries import NO_STAMP
from foldergate.index.ranked.collection import Collection
from foldergate.index.ranked.segments import Coverage, Segment
from foldergate.index.visibility import Visibility

MANIFEST = "manifest"
# All that decides a file's passages and terms. Raise the first number when this package changes either.
_FORMAT = f"2 {REVISION} {version('foldergate')} {version('tantivy')} {unicodedata.unidata_version} {sys.byteorder}"


class Listing(NamedTuple):
    """What one walk found."""

    stamps: dict[str, int]  # of the files
    inodes: dict[str, int]  # of the folders
    unreachable: list[str]  # folders that could not be listed; what an earlier walk found in them is kept
    private_digest: str  # no file is private by these settings


class SavedSegment(Segment):
    def __init__(self, path: Path) -> None:
        self.file = ArrayFile(path)
        super().__init__(self.file.details, self.file.arrays)
        self.file.details = None  # `files` holds the same

    @classmethod
    def of(cls, segment: Segment, folder: Path) -> "SavedSegment":
        path = folder / f"segment-{secrets.token_hex(8)}"
        array_files.write(path, segment.files, segment.arrays)
        return cls(path)


def write_manifest(folder: Path, segments: Sequence[SavedSegment], listing: Listing) -> None:
    array_files.write(folder / MANIFEST, [_FORMAT, [segment.file.path.name for segment in segments], listing], [])


def live_files(segments: Sequence[Segment], stamps: dict[str, int]) -> list[list[bool]]:
    """For each segment, which of its files count. Of two copies with the same stamp, that in the later segment does."""
    owners = {file.holder: one for one in segments for file in one.files if stamps.get(file.holder) == file.stamp}
    return [[owners.get(file.holder) is one for file in one.files] for one in segments]


class Snapshot:
    """Its entries are the files that count and those that have yet to be read, in path order."""

    def __init__(self, segments: list[SavedSegment], listing: Listing, manifest: ArrayFile | None = None) -> None:
        self.segments, self.listing, self._manifest = segments, listing, manifest
        self.collection = Collection(segments)
        files = self.collection.files
        is_live = [flag for flags in live_files(segments, listing.stamps) for flag in flags]
        self.live = np.array(is_live, np.bool_)  # for each file of the collection
        numbers = {file.path: number for number, file in enumerate(files) if is_live[number]}
        # For each file of the collection, the number of the one on disk that it is or lies in.
        self.holders = np.array([numbers.get(file.holder, 0) for file in files], np.int64)
        self.pending = [path for path in listing.stamps if path not in numbers]
        self._pending = set(self.pending)
        self.paths = sorted([*numbers, *self.pending], key=order)
        # For each entry, its number in the collection; -1 if it is pending.
        self.file_numbers = np.array([numbers.get(path, -1) for path in self.paths], np.int64)
        # Only files on disk are known not to be private. The policy is asked about each one that lies inside another.
        kinds = [Category.TEXT if path in listing.stamps else Category.FILE for path in self.paths]
        self.visibility = Visibility(self.paths, np.array(kinds, np.uint8), listing.private_digest)
        self.folders_by_inode: dict[int, list[str]] = {}
        for path, inode in listing.inodes.items():
            self.folders_by_inode.setdefault(inode, []).append(path)

    @classmethod
    def empty(cls) -> "Snapshot":
        return cls([], Listing({}, {}, [], ""))

    @classmethod
    def load(cls, folder: Path, previous: "Snapshot") -> "Snapshot":
        """Raises Damaged."""
        manifest = ArrayFile(folder / MANIFEST)
        written_as, names, listing = manifest.details
        if written_as != _FORMAT:
            raise Damaged("it was written by another version")
        checked = {segment.file.path.name: segment for segment in previous.segments if segment.file.intact()}
        segments = [checked.get(name) or SavedSegment(folder / name) for name in names]
        snapshot = cls(segments, Listing(*listing), manifest)
        snapshot.visibility.inherit(previous.visibility)
        return snapshot

    @property
    def is_empty(self) -> bool:
        """Whether nothing is known of the tree yet."""
        return self._manifest is None

    def is_latest(self) -> bool:
        return self._manifest is not None and self._manifest.intact()

    def is_intact(self) -> bool:
        return all(segment.file.intact() for segment in self.segments)

    def is_usable(self) -> bool:
        """A segment that was merged away and deleted is still mapped, but one that was altered must not be read."""
        return all(segment.file.intact() or not segment.file.path.exists() for segment in self.segments)

    def span(self, path: str) -> slice:
        return span(self.paths, path)

    def holders_of(self, *coverages: Coverage) -> set[str]:
        numbers = np.flatnonzero(self.live & np.isin(self.collection.coverages, coverages))
        return {self.collection.files[number].holder for number in numbers.tolist()}

    def has_read(self, path: str, stamp: int) -> bool:
        is_listed = stamp != NO_STAMP and self.listing.stamps.get(path) == stamp
        return is_listed and path not in self._pending
