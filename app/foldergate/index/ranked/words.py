"""Cuts text into words, and gives each word form the 64-bit number (its term) that stands for it in the index."""

import hashlib
import re
import unicodedata
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from foldergate.index.ranked.languages import stems

# Thai, Japanese, Chinese and Korean. Each character counts as a word, and those that stand together are found as pairs.
_UNSPACED = "\u0e00-\u0e7f\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003134f"
_LETTERS = rf"(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0980-\u0dff])+"
_COMPOUND = re.compile(rf"[{_UNSPACED}]|{_LETTERS}(?:(?:-|(?<=\d),(?=\d)){_LETTERS})*")
_JOINTS = re.compile(r"[-_,]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=\d)(?=\D)|(?<=\D)(?=\d)")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_LONGEST_COMPOUND = 100  # longer ones are encoded data
_MOST_REMEMBERED = 50_000

# The two lowest bits of a term are free for marks.
_NEXT_WORD = 1  # while a text is being read: this term is the first of a word
IN_NAME = 2  # the word stands in the file's path


def compounds(text: str) -> list[list[str]]:
    """The words in lower case. Those of one identifier, as in getUserName, FY2026 or e-mail, are in one list."""
    found = []
    for compound in _COMPOUND.findall(unicodedata.normalize("NFKC", text)):
        if compound.isalpha() and compound[1:].islower() and compound[0].isupper():
            parts = [compound]  # a capital at the start is no joint, and most words end here
        else:
            parts = _JOINTS.split(compound)
        if len(compound) <= _LONGEST_COMPOUND and any(parts):
            found.append([part.lower() for part in parts if part])
    return found


def count_words(text: str) -> int:
    return sum(map(_count_words, text.split()))


@lru_cache(maxsize=2**14)
def _count_words(chunk: str) -> int:
    return sum(map(len, compounds(chunk)))


def is_unspaced(word: str) -> bool:
    return _IS_UNSPACED.match(word) is not None


def terms_of(word: str, language: str) -> list[int]:
    """Each language has its own terms, since the same stem can stand for different words in two of them."""
    digests = (hashlib.blake2b(f"{language} {stem}".encode(), digest_size=8) for stem in stems(word, language))
    return [int.from_bytes(digest.digest()) & ~(_NEXT_WORD | IN_NAME) for digest in digests]


class Analyzer(dict[str, bytes]):
    """Reads texts in the same languages. It remembers the terms of whatever it has met between two spaces."""

    def __init__(self, languages: str) -> None:
        self._languages = languages.split()

    def terms(self, text: str) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """The text's terms, and for each the number of its word, from 0. A word can have several terms."""
        marked = np.frombuffer(b"".join(map(self.__getitem__, text.split())), np.uint64)
        starts_word = marked & np.uint64(_NEXT_WORD)
        return marked ^ starts_word, starts_word.cumsum(dtype=np.int64) - 1

    def __missing__(self, chunk: str) -> bytes:
        terms: list[int] = []
        for parts in compounds(chunk):
            for number, part in enumerate(parts):
                first, *others = self._terms_of(part)
                terms += first | _NEXT_WORD, *others
                if number == 0 and len(parts) > 1:  # so that "github" finds GitHub, and "email" finds e-mail
                    terms += self._terms_of("".join(parts))
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        packed = np.array(terms, np.uint64).tobytes()
        if len(chunk) <= _LONGEST_COMPOUND:
            self[chunk] = packed
        return packed

    def _terms_of(self, word: str) -> list[int]:
        return [term for language in self._languages for term in terms_of(word, language)]
