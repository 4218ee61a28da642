"""A segment holds some files' passages, and for each term the places at which it stands. It never changes.

A place is a passage's number and a word's number in it, in one integer. So one sorted list for each term tells which
passages hold it, how often, and next to what.
"""

import hashlib
import json
import zlib
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache
from posixpath import splitext
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from foldergate.index.ranked.languages import languages_of_text
from foldergate.index.ranked.passages import Passage
from foldergate.index.ranked.words import IN_NAME, Analyzer, compounds

WORD_BITS = 12  # which leaves 20 for the passage
MOST_PASSAGES = 2 ** (32 - WORD_BITS)
# Word numbers before this are for a passage's headings, or a file's own name. Its text, or the folders, follow.
BODY = 256
_GAP = 16  # keeps the last words of one part from counting as near the first of the next
_SAMPLE_CHARACTERS = 1500


class Coverage(IntEnum):
    """How much of a file is in the index."""

    WHOLE = 0
    START = 1  # it is a huge log or table
    NO_SCANS = 2  # some of its pages are pictures, and OCR is off
    UNREADABLE = 3
    NO_TEXT = 4
    AWAITS_OCR = 5


class File(NamedTuple):
    path: str
    holder: str  # the file on disk: the same path, unless this one lies inside an archive or a mail
    stamp: int  # the holder's
    modified: int  # seconds since the epoch
    coverage: Coverage
    languages: str = ""  # separated by spaces
    passages: int = 0
    length: int = 0  # in words
    name_length: int = 0


class Arrays(NamedTuple):
    terms: NDArray[np.uint64]  # sorted
    starts: NDArray[np.int64]  # where each term's places start, and then where the last one's end
    digests: NDArray[np.uint64]  # of each passage's headings and text
    text_starts: NDArray[np.int64]
    places: NDArray[np.uint32]
    lengths: NDArray[np.uint32]  # of each passage, in words
    texts: NDArray[np.uint8]  # each passage as compressed JSON


_TYPES = (np.uint64, np.int64, np.uint64, np.int64, np.uint32, np.uint32, np.uint8)


class Segment:
    def __init__(self, files: Sequence[Sequence[Any]], arrays: Sequence[NDArray[Any]]) -> None:
        """Passages are numbered in the order of their files."""
        self.files = [File(*fields) for fields in files]
        self.arrays = Arrays(*arrays)
        self.size = sum(array.nbytes for array in arrays)

    @classmethod
    def from_bytes(cls, details: Any, body: bytes) -> Self:
        files, counts = details
        arrays: list[NDArray[Any]] = []
        for kind, count in zip(_TYPES, counts, strict=True):
            arrays.append(np.frombuffer(body, kind, count, sum(array.nbytes for array in arrays)))
        return cls(files, arrays)

    def to_bytes(self) -> tuple[Any, bytes]:
        return (self.files, [np.size(array) for array in self.arrays]), b"".join(array.data for array in self.arrays)

    def passage(self, number: int) -> Passage:
        start, end = self.arrays.text_starts[number : number + 2]
        return Passage(*json.loads(zlib.decompress(self.arrays.texts[start:end].data)))

    def spans(self, terms: NDArray[np.uint64]) -> list[tuple[int, int, int]]:
        """For each of the terms that occurs here: its index among them, and where its places start and end."""
        own, starts = self.arrays.terms, self.arrays.starts
        if not len(own):
            return []
        at = own.searchsorted(terms).clip(max=len(own) - 1)
        found = np.flatnonzero(own[at] == terms)
        return list(zip(found.tolist(), starts[at[found]].tolist(), starts[at[found] + 1].tolist(), strict=True))


class SegmentBuilder:
    def __init__(self) -> None:
        self._files: list[File] = []
        self._terms = [np.empty(0, np.uint64)]
        self._places = [np.empty(0, np.uint32)]
        self._lengths: list[int] = []
        self._digests: list[int] = []
        self._texts: list[bytes] = []

    def add(self, file: File, passages: Sequence[Passage]) -> None:
        """A file with no passage is only recorded. To be found by its name, it needs at least an empty one."""
        sample = " ".join(passage.text[: _SAMPLE_CHARACTERS // 3] for passage in passages[:: len(passages) // 3 + 1])
        languages = " ".join(languages_of_text([parts[0] for parts in compounds(sample) if len(parts) == 1]))
        analyzer, name_length = _analyzer(languages), 0
        if passages:
            folders, _, name = file.path.rpartition("/")
            name_length = self._add_words(analyzer, splitext(name)[0], 0, BODY, IN_NAME)
            self._add_words(analyzer, folders, BODY, 2**WORD_BITS, IN_NAME)
        first = len(self._lengths)
        for passage in passages:
            self._add_words(analyzer, passage.headings, 0, BODY)
            self._lengths.append(self._add_words(analyzer, passage.text, BODY, 2**WORD_BITS))
            content = passage.with_headings.encode(errors="replace")
            self._digests.append(int.from_bytes(hashlib.blake2b(content, digest_size=8).digest()))
            self._texts.append(zlib.compress(json.dumps(passage).encode(), 1))
        length = sum(self._lengths[first:])
        self._files.append(File(*file[:5], languages, len(passages), length, name_length))

    def segment(self) -> Segment:
        terms = np.concatenate(self._terms)
        order = terms.argsort(kind="stable")
        distinct, counts = np.unique(terms, return_counts=True)
        arrays = Arrays(
            terms=distinct,
            starts=_starts(counts),
            digests=np.array(self._digests, np.uint64),
            text_starts=_starts(list(map(len, self._texts))),
            places=np.concatenate(self._places)[order],
            lengths=np.array(self._lengths, np.uint32),
            texts=np.frombuffer(b"".join(self._texts), np.uint8),
        )
        return Segment(self._files, arrays)

    def _add_words(self, analyzer: Analyzer, text: str, first: int, end: int, mark: int = 0) -> int:
        """Give the words the numbers from `first`, in the passage that is added next. Returns how many there are."""
        terms, numbers = analyzer.terms(text)
        count = numbers.searchsorted(end - _GAP - first)
        self._terms.append(terms[:count] | np.uint64(mark))
        self._places.append((numbers[:count] + (len(self._lengths) << WORD_BITS) + first).astype(np.uint32))
        return int(numbers[count - 1]) + 1 if count else 0


def merged(parts: Sequence[tuple[Segment, Sequence[bool]]]) -> Segment:
    """One segment of the files that are marked in each part."""
    files: list[File] = []
    kept: list[Arrays] = []
    for segment, is_wanted in parts:
        first_passage = sum(len(arrays.lengths) for arrays in kept)
        files += [file for file, wanted in zip(segment.files, is_wanted, strict=True) if wanted]
        passages = np.repeat(np.array(is_wanted, np.bool_), [file.passages for file in segment.files])
        kept.append(_only(segment.arrays, passages, first_passage))
    terms = np.unique(np.concatenate([arrays.terms for arrays in kept]))
    ranks = [terms.searchsorted(arrays.terms) for arrays in kept]
    counts = np.zeros(len(terms), np.int64)
    for arrays, rank in zip(kept, ranks, strict=True):
        counts[rank] += np.diff(arrays.starts)
    starts = _starts(counts)
    places, free = np.empty(starts[-1], np.uint32), starts[:-1].copy()
    for arrays, rank in zip(kept, ranks, strict=True):  # each part's places go after those of the parts before it
        sizes = np.diff(arrays.starts)
        places[np.repeat(free[rank] - arrays.starts[:-1], sizes) + np.arange(len(arrays.places))] = arrays.places
        free[rank] += sizes
    whole = Arrays(
        terms=terms,
        starts=starts,
        digests=np.concatenate([arrays.digests for arrays in kept]),
        text_starts=_starts(np.concatenate([np.diff(arrays.text_starts) for arrays in kept])),
        places=places,
        lengths=np.concatenate([arrays.lengths for arrays in kept]),
        texts=np.concatenate([arrays.texts for arrays in kept]),
    )
    return Segment(files, whole)


def _only(arrays: Arrays, passages: NDArray[np.bool_], first_passage: int) -> Arrays:
    """The marked passages, numbered from `first_passage`."""
    numbers = (passages.cumsum() - 1 + first_passage).astype(np.uint32)
    is_kept = passages[arrays.places >> WORD_BITS]
    places = arrays.places[is_kept]
    counts = np.add.reduceat(is_kept, arrays.starts[:-1], dtype=np.int32)
    text_sizes = np.diff(arrays.text_starts)
    return Arrays(
        terms=arrays.terms[counts > 0],
        starts=_starts(counts[counts > 0]),
        digests=arrays.digests[passages],
        text_starts=_starts(text_sizes[passages]),
        places=(numbers[places >> WORD_BITS] << WORD_BITS) | (places & (2**WORD_BITS - 1)),
        lengths=arrays.lengths[passages],
        texts=arrays.texts[np.repeat(passages, text_sizes)],
    )


def _starts(sizes: Any) -> NDArray[np.int64]:
    return np.concatenate([np.zeros(1, np.int64), np.cumsum(sizes, dtype=np.int64)])


_analyzer = lru_cache(maxsize=3)(Analyzer)
