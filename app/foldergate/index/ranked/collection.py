"""Several segments as one: their files and passages are numbered straight through."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldergate.index.ranked.passages import Passage
from foldergate.index.ranked.query import Query
from foldergate.index.ranked.segments import WORD_BITS, File, Segment

Mask = NDArray[np.bool_]
Numbers = NDArray[np.int64]


class Collection:
    def __init__(self, segments: Sequence[Segment], base: "Collection | None" = None) -> None:
        """With a `base`, its segments come first, and what was worked out for them is not worked out again."""
        files = [file for segment in segments for file in segment.files]
        self._base = base
        self.segments: list[Segment] = [*base.segments, *segments] if base else list(segments)
        self.files: list[File] = base.files + files if base else files
        self.languages: set[str] = set(" ".join({file.languages for file in files}).split())
        self.languages |= base.languages if base else set()
        self._firsts = [0, *accumulate(len(segment.arrays.lengths) for segment in self.segments)]
        rows = [(file.passages, file.length, file.name_length, file.modified, file.coverage) for file in files]
        columns = np.array(rows, np.int64).reshape(-1, 5).T
        self.columns: Numbers = np.hstack([base.columns, columns]) if base else columns.copy()
        # For each file:
        self.passage_counts, self.file_lengths, self.name_lengths, self.modified, self.coverages = self.columns
        self.first_passages: Numbers = self.passage_counts.cumsum() - self.passage_counts
        # For each passage:
        self.lengths = _joined((segment.arrays.lengths for segment in self.segments), np.uint32)
        self.file_of = np.repeat(np.arange(len(self.files), dtype=np.int32), self.passage_counts)

    def passage(self, number: int) -> Passage:
        at = bisect_right(self._firsts, number) - 1
        return self.segments[at].passage(number - self._firsts[at])

    def digests(self) -> NDArray[np.uint64]:
        return _joined((segment.arrays.digests for segment in self.segments), np.uint64)

    def places(self, terms: Iterable[int]) -> dict[int, Numbers]:
        """The sorted places of those terms that have any."""
        wanted = sorted(set(terms))
        array = np.array(wanted, np.uint64)
        pieces: dict[int, list[tuple[NDArray[np.uint32], int]]] = {}
        for segment, first in zip(self.segments, self._firsts, strict=False):
            for index, start, end in segment.spans(array):
                pieces.setdefault(wanted[index], []).append((segment.arrays.places[start:end], first << WORD_BITS))
        return {
            term: np.concatenate([np.add(places, offset, dtype=np.int64) for places, offset in parts])
            for term, parts in pieces.items()
        }

    def filtered(self, files: Mask, query: Query) -> Mask:
        """Those of the marked files that the query's filters leave."""
        kept = files.copy()
        if query.folders:
            kept &= np.any([self._in_folder(folder, files) for folder in query.folders], axis=0)
        for folder in query.excluded_folders:
            kept &= ~self._in_folder(folder, files)
        if query.suffixes:
            kept &= self._ending_in(query.suffixes)
        if query.excluded_suffixes:
            kept &= ~self._ending_in(query.excluded_suffixes)
        if query.after is not None:
            kept &= self.modified >= query.after
        if query.before is not None:
            kept &= self.modified < query.before
        return kept

    def _in_folder(self, folder: str, files: Mask) -> Mask:
        """The folder's path starts at the top. If the caller can see no such folder there, it may start anywhere."""
        wanted = _comparable(folder) if folder else "/"
        from_top = files & np.array([path.startswith(wanted) for path in self.comparable_paths], np.bool_)
        return from_top if from_top.any() else np.array([wanted in path for path in self.comparable_paths], np.bool_)

    def _ending_in(self, suffixes: list[str]) -> Mask:
        endings = tuple(f"{suffix}/" for suffix in suffixes)
        return np.array([path.endswith(endings) for path in self.comparable_paths], np.bool_)

    @cached_property
    def comparable_paths(self) -> list[str]:
        known: list[str] = self._base.comparable_paths if self._base else []
        return known + [_comparable(file.path) for file in self.files[len(known) :]]


def _comparable(path: str) -> str:
    return unicodedata.normalize("NFC", f"/{path}/").casefold()


def _joined(arrays: Iterable[NDArray[Any]], kind: type) -> NDArray[Any]:
    return np.concatenate([np.empty(0, kind), *arrays])
