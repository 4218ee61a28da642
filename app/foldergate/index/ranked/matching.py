"""Finds where a query's words stand, among the passages that count for one search."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldergate.index.ranked.collection import Collection, Mask, Numbers
from foldergate.index.ranked.languages import ENGLISH, language_of_question, stop_word_in
from foldergate.index.ranked.segments import WORD_BITS
from foldergate.index.ranked.words import IN_NAME, is_unspaced, terms_of

_MOST_JOINED = 3
NOWHERE: Numbers = np.empty(0, np.int64)


class Places(NamedTuple):
    """Both are sorted. A place in a name belongs to the file's first passage."""

    text: Numbers
    name: Numbers


class Word(NamedTuple):
    text: str
    number: int  # in the query
    places: Places


class Matcher:
    def __init__(self, collection: Collection, passages: Mask) -> None:
        self._collection = collection
        self._passages = None if passages.all() else passages

    def words(self, words: Sequence[str]) -> list[Word]:
        """The words that carry the meaning of a question. In one that has only stop words, those do."""
        own_language = {ENGLISH, language_of_question(words)}
        numbers = [n for n, word in enumerate(words) if own_language.isdisjoint(stop_word_in(word))]
        # A stop word of another language is looked up only in files that are not in that language.
        terms = {words[n]: [(term, 0) for term in self._terms(words[n], stop_word_in(words[n]))] for n in numbers}
        if not numbers:
            numbers = list(range(len(words)))
            terms = {word: [(term, 0) for term in self._terms(word)] for word in words}
        for first, last in _joinable(words, numbers):  # "Best Buy" finds BESTBUY, and "work flow" finds workflow
            for term in self._terms("".join(words[first : last + 1])):
                for number in set(range(first, last + 1)).intersection(numbers):
                    terms[words[number]].append((term, number - first))
        places = self._places(terms)
        return [Word(words[number], number, places[words[number]]) for number in numbers]

    def phrase(self, words: Sequence[str]) -> Places:
        """Where the words follow one another, in any of their forms."""
        places = self._places({word: [(term, 0) for term in self._terms(word)] for word in words})
        text, name = places[words[0]]
        for distance, word in enumerate(words[1:], 1):
            text = text[distances(text + distance, places[word].text) == 0]
            name = name[distances(name + distance, places[word].name) == 0]
        return Places(text, name)

    def _terms(self, word: str, but: Sequence[str] = ()) -> list[int]:
        languages = self._collection.languages.difference(but)
        return [term for language in languages for term in _terms_of(word, language)]

    def _places(self, terms: dict[str, list[tuple[int, int]]]) -> dict[str, Places]:
        """Each word has terms, and for each term how many words after its places the word stands."""
        found = self._collection.places(
            term | mark for own in terms.values() for term, _ in own for mark in (0, IN_NAME)
        )
        if self._passages is not None:
            found = {term: places.compress(self._passages[places >> WORD_BITS]) for term, places in found.items()}

        def union(own: list[tuple[int, int]], mark: int) -> Numbers:
            parts = [found[term | mark] + shift for term, shift in set(own) if term | mark in found]
            if len(parts) <= 1:
                return parts[0] if parts else NOWHERE
            places = np.sort(np.concatenate(parts), kind="stable")  # which only has to merge the sorted parts
            return places.compress(starts_of_runs(places))

        return {word: Places(union(own, 0), union(own, IN_NAME)) for word, own in terms.items()}


def distances(places: Numbers, others: Numbers) -> Numbers:
    """From each of the places to the nearest of the others."""
    if not len(others):
        return np.full(len(places), 2**WORD_BITS)
    after = others.searchsorted(places)
    nearest: Numbers = np.minimum(
        abs(others.take(after, mode="clip") - places), abs(others.take(after - 1, mode="clip") - places)
    )
    return nearest


def starts_of_runs(values: NDArray[Any]) -> Mask:
    """Marks each value that differs from the one before it."""
    starts = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=starts[1:])
    return starts


def _joinable(words: Sequence[str], numbers: list[int]) -> Iterator[tuple[int, int]]:
    for first in numbers:
        for last in range(first + 1, first + _MOST_JOINED):
            if last in numbers and not is_unspaced(words[first]):
                yield first, last


_terms_of = lru_cache(maxsize=2**13)(terms_of)
