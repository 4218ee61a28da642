"""Picks the results of a search from the passages' scores."""

from typing import NamedTuple

import numpy as np

from foldergate.index.ranked.collection import Collection
from foldergate.index.ranked.excerpts import Hits
from foldergate.index.ranked.passages import Passage
from foldergate.index.ranked.scoring import Feature, Scores
from foldergate.index.ranked.segments import BODY, WORD_BITS, File

MOST_RESULTS = 10
_CANDIDATES = 100
_HEADING_SHARE = 0.1  # a word in a heading or the file's name holds for all lines, so it hardly tells the best
_MOST_FROM_A_FILE = 8  # unless no other file is among the candidates


class Ranked(NamedTuple):
    file: File
    passage: Passage
    hits: list[Hits]


def best(collection: Collection, scores: Scores, features: list[Feature]) -> list[Ranked]:
    """At most one passage of each page. Of those with equal scores, the first by path and line wins."""
    chosen: list[tuple[int, File, Passage]] = []
    surplus: list[tuple[int, File, Passage]] = []
    pages = set()
    for number in _in_order(collection, scores):
        file, passage = collection.files[collection.file_of[number]], collection.passage(number)
        page = file.path, passage.page or -passage.first
        if page not in pages:
            pages.add(page)
            has_room = sum(other is file for _, other, _ in chosen) < _MOST_FROM_A_FILE
            (chosen if has_room else surplus).append((number, file, passage))
            if len(chosen) == MOST_RESULTS:
                break
    return [
        Ranked(file, passage, [_hits(collection, feature, number) for feature in features])
        for number, file, passage in (chosen + surplus)[:MOST_RESULTS]
    ]


def _in_order(collection: Collection, scores: Scores) -> list[int]:
    numbers = np.flatnonzero(scores)
    if len(numbers) > _CANDIDATES:
        found = scores[numbers]
        numbers = numbers[found >= np.partition(found, -_CANDIDATES)[-_CANDIDATES]]
    paths = [collection.files[file].path for file in collection.file_of[numbers].tolist()]
    ordered = sorted(zip((-scores[numbers]).tolist(), paths, numbers.tolist(), strict=True))
    return [number for _, _, number in ordered]


def _hits(collection: Collection, feature: Feature, passage: int) -> Hits:
    first = (passage << WORD_BITS) + BODY
    headings, start, end = feature.places.text.searchsorted([first - BODY, first, (passage + 1) << WORD_BITS])
    name = int(collection.first_passages[collection.file_of[passage]]) << WORD_BITS
    name_start, name_end = feature.places.name.searchsorted([name, name + BODY])
    weight = feature.weight * _HEADING_SHARE if headings < start or name_start < name_end else feature.weight
    return weight, (feature.places.text[start:end] - first).tolist()
