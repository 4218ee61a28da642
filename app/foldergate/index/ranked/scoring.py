"""Scores passages by their words: BM25 over words and over pairs that stand together, in the passage and in its file.

Every count and average comes from the files that are given, and from no other. Totals are integers and each score is
summed in the query's order, so it is the same to the last bit whatever else the segments hold.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from foldergate.index.ranked.collection import Collection, Mask, Numbers
from foldergate.index.ranked.matching import NOWHERE, Matcher, Places, Word, distances, starts_of_runs
from foldergate.index.ranked.query import Query
from foldergate.index.ranked.segments import BODY, WORD_BITS

Scores = NDArray[np.float32]

_SATURATION = 1.2  # BM25's k1
_LENGTH_EFFECT = 0.8  # BM25's b
_ADJACENT_WEIGHT = 0.2  # of two words that stand as in the query, next to that of one word
_NEAR_WEIGHT = 0.1
_NEAR_WORDS = 6
_PART_WEIGHT = 0.3  # of a part of an identifier, or a Chinese character; there it is the pair that counts as a word
_HEADING_WEIGHT = 0.4
_FILE_WEIGHT = 0.75
_NAME_WEIGHT = 0.5
_NAME_BOOST = 2
_SHORT_NAME = 5  # words; a longer one is a title, which the text repeats
_FOLDER_SHARE = 0.5  # of the name's weight
_NAMED_SHARE = 0.25  # in a file that is named after a word, that word says little about which passage is meant


class Feature(NamedTuple):
    """A word or a pair of words from the query."""

    weight: float
    places: Places
    names: Numbers  # the places in names of either word


class Scored(NamedTuple):
    scores: Scores  # for each passage; 0 if it has none of the words
    is_allowed: Mask  # the passages that the filters, phrases and exclusions leave
    features: list[Feature]  # weighted by their rarity


def score(collection: Collection, files: Mask, query: Query) -> Scored:
    """`files` marks those that count."""
    passages = np.repeat(files, collection.passage_counts)
    matcher = Matcher(collection, passages)
    tally = _Tally(collection, files)
    features = [tally.add(feature) for feature in _features(matcher.words(query.words), query.parts)]
    is_allowed = passages.copy()
    for phrase in query.phrases:
        text, name = matcher.phrase(phrase)
        holds_it = np.repeat(_files_at(collection, name), collection.passage_counts)
        holds_it[text >> WORD_BITS] = True
        is_allowed &= holds_it
    for phrase in query.excluded:
        is_allowed &= np.repeat(
            ~_files_at(collection, np.concatenate(matcher.phrase(phrase))), collection.passage_counts
        )
    scores = _by_age(collection) if query.only_filters else tally.scores()
    return Scored(scores * is_allowed, is_allowed, features)


def _by_age(collection: Collection) -> Scores:
    """The start of each file, the newest highest."""
    scores = np.zeros(len(collection.lengths), np.float32)
    has_passages = collection.passage_counts > 0
    scores[collection.first_passages[has_passages]] = collection.modified[has_passages].clip(min=1)
    return scores


def _features(words: list[Word], parts: set[int]) -> Iterator[Feature]:
    for word in {word.text: word for word in words}.values():
        yield Feature(_PART_WEIGHT if word.number in parts else 1, word.places, word.places.name)
    for first, second in {(a.text, b.text): (a, b) for a, b in pairwise(words) if a.text != b.text}.values():
        text, text_gaps = _gaps(first.places.text, second.places.text, second.number - first.number)
        name, name_gaps = _gaps(first.places.name, second.places.name, second.number - first.number)
        names = np.concatenate([first.places.name, second.places.name])
        weight = 1 if {first.number, second.number} <= parts else _ADJACENT_WEIGHT
        yield Feature(weight, Places(text[text_gaps == 0], name[name_gaps == 0]), names)
        yield Feature(_NEAR_WEIGHT, Places(text[text_gaps <= _NEAR_WORDS], name[name_gaps <= _NEAR_WORDS]), names)


def _gaps(first: Numbers, second: Numbers, distance: int) -> tuple[Numbers, Numbers]:
    """The places of the rarer word, and how far the other is from where the query has it."""
    if len(first) <= len(second):
        return first, distances(first + distance, second)
    return second, distances(second - distance, first)


def _files_at(collection: Collection, places: Numbers) -> Mask:
    files = np.zeros(len(collection.files), np.bool_)
    files[collection.file_of[places >> WORD_BITS]] = True
    return files


class _Tally:
    def __init__(self, collection: Collection, files: Mask) -> None:
        self._collection = collection
        self._passage_count = int(collection.passage_counts[files].sum())
        self._file_count = int(np.count_nonzero(collection.passage_counts[files]))
        self._word_count = max(1, int(collection.file_lengths[files].sum()))
        self._of_passages = np.zeros(len(collection.lengths), np.float32)
        self._of_files = np.zeros(len(collection.files), np.float32)
        self._of_names = np.zeros(len(collection.files), np.float32)
        self._name_places = [NOWHERE]

    def add(self, feature: Feature) -> Feature:
        collection, (text, name) = self._collection, feature.places
        passages, counts = _runs(text >> WORD_BITS)
        file_of = collection.file_of[passages]
        starts = np.flatnonzero(starts_of_runs(file_of))
        files, file_counts = file_of[starts], np.add.reduceat(counts, starts)

        weight = feature.weight * _rarity(len(passages), self._passage_count)
        gains = weight * self._saturated(counts, collection.lengths[passages], self._passage_count)
        file_weight = _FILE_WEIGHT * feature.weight * _rarity(len(files), self._file_count)
        self._of_files[files] += file_weight * self._saturated(
            file_counts, collection.file_lengths[files], self._file_count
        )
        if len(name):
            self._name_places.append(name)
            name = name.compress(starts_of_runs(name >> WORD_BITS))  # the file's own name comes before its folders
            named = collection.file_of[name >> WORD_BITS]
            shares = np.where(_word_numbers(name) < BODY, 1, _FOLDER_SHARE)
            self._of_names[named] += feature.weight * _rarity(len(named), self._file_count) * shares
        if len(feature.names):
            gains[_files_at(collection, feature.names)[file_of]] *= _NAMED_SHARE
        self._of_passages[passages] += gains
        # An index that is repeated adds only once.
        self._of_passages[text.compress(_word_numbers(text) < BODY) >> WORD_BITS] += _HEADING_WEIGHT * weight
        return feature._replace(weight=weight)

    def scores(self) -> Scores:
        is_found = self._of_passages > 0
        is_found[self._collection.first_passages[self._of_names > 0]] = True
        counts = self._collection.passage_counts
        sums = self._of_passages + np.repeat(self._of_files + _NAME_WEIGHT * self._of_names, counts)
        scores: Scores = sums * np.repeat(self._name_factors(), counts) * is_found
        return scores

    def _name_factors(self) -> Scores:
        """A question that spells out much of a short and rare name is about that file.

        This multiplies, so that a fitting name does little for a text that does not fit.
        """
        collection, places = self._collection, np.unique(np.concatenate(self._name_places))
        files = collection.file_of[places[_word_numbers(places) < BODY] >> WORD_BITS]
        lengths = collection.name_lengths + 1  # so that a name of one word is not spelt out by any mention of it
        shares = (np.bincount(files, minlength=len(lengths)) / lengths).clip(max=1)
        rarities = (self._of_names / _rarity(1, max(1, self._file_count))).clip(max=2)
        factors = 1 + _NAME_BOOST * shares * rarities * (_SHORT_NAME / lengths).clip(max=1)
        return np.asarray(factors, np.float32)

    def _saturated(self, counts: NDArray[Any], lengths: NDArray[Any], total: int) -> Scores:
        """`total` is the number of passages, or of files, among which the words are spread."""
        per_word = _SATURATION * _LENGTH_EFFECT * total / self._word_count
        times = counts.astype(np.float32)
        damping = lengths.astype(np.float32) * per_word + _SATURATION * (1 - _LENGTH_EFFECT)
        return times * (_SATURATION + 1) / (times + damping)


def _word_numbers(places: Numbers) -> Numbers:
    numbers: Numbers = places & (2**WORD_BITS - 1)
    return numbers


def _runs(values: Numbers) -> tuple[Numbers, Numbers]:
    """The distinct ones of sorted values, and how often each occurs."""
    starts = np.flatnonzero(starts_of_runs(values))
    return values[starts], np.diff(starts, append=len(values))


def _rarity(count: int, total: int) -> float:
    return math.log(1 + (total - count + 0.5) / (count + 0.5))
