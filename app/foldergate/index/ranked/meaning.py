"""Ranks by meaning as well as by words: embeds passages in the background, and fuses the two kinds of score."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import structlog
from numpy.typing import NDArray

from foldergate.index.ranked.collection import Collection
from foldergate.index.ranked.model import Model
from foldergate.index.ranked.scoring import Scored, Scores
from foldergate.index.ranked.snapshot import Snapshot
from foldergate.index.ranked.vectors import Vectors

log = structlog.get_logger()

_MEANING_WEIGHT = 0.5  # the rest goes to the words
_LEAST_SIMILAR = 0.2  # a passage that has none of the words must be at least this close to the question
_SAVE_SECONDS = 10
_RETRY_SECONDS = 300


class Fused(NamedTuple):
    scores: Scores
    waiting: int  # passages that were ranked by their words alone


class Meaning:
    def __init__(self, name: str, index_folder: Path, download_folder: Path) -> None:
        self._name, self._folder, self._download_folder = name, index_folder / "vectors", download_folder
        self._model: Model | None = None
        self._load_at = 0.0
        self._vectors = Vectors()
        self._known_rows: tuple[Collection | None, Vectors | None, NDArray[np.int64]] = (
            None,
            None,
            np.empty(0, np.int64),
        )

    def start_loading(self) -> None:
        """Call it now and then. A download can take long, and searches go by words meanwhile."""
        if self._model is None and time.monotonic() > self._load_at:
            self._load_at = float("inf")
            threading.Thread(target=self._load, name="model", daemon=True).start()

    def start_embedding(self, snapshot: Callable[[], Snapshot], stopped: threading.Event) -> threading.Thread:
        """Only the worker that keeps the index does this."""
        thread = threading.Thread(target=self._embed_until, args=[snapshot, stopped], name="embedding", daemon=True)
        thread.start()
        return thread

    def fuse(self, collection: Collection, scored: Scored, question: str) -> Fused:
        """Each kind of score is scaled by the best among the allowed passages, and so by nothing that is denied."""
        allowed = np.flatnonzero(scored.is_allowed & (collection.lengths > 0))
        if self._model is None:
            return Fused(scored.scores, len(allowed))
        vectors = self._latest_vectors(self._model)
        rows = self._rows(collection, vectors)[allowed]
        embedded = allowed[rows >= 0]
        if not len(embedded):
            return Fused(scored.scores, len(allowed))
        cosines = vectors.similarities(self._model.embed(question))[rows[rows >= 0]]
        scores = scored.scores / (scored.scores.max() or 1)
        by_words = scores[embedded]
        by_meaning = cosines.clip(min=0) / max(cosines.max(), _LEAST_SIMILAR)
        is_found = (by_words > 0) | (cosines >= _LEAST_SIMILAR)
        scores[embedded] = ((1 - _MEANING_WEIGHT) * by_words + _MEANING_WEIGHT * by_meaning) * is_found
        return Fused(scores, len(allowed) - len(embedded))

    def _load(self) -> None:
        try:
            self._model = Model(self._name, self._download_folder)
        except Exception as error:
            log.warning("the embedding model cannot be loaded; search goes by words alone", reason=str(error))
            self._load_at = time.monotonic() + _RETRY_SECONDS

    def _latest_vectors(self, model: Model) -> Vectors:
        vectors = self._vectors = self._vectors.latest(self._folder / model.digest)
        return vectors

    def _rows(self, collection: Collection, vectors: Vectors) -> NDArray[np.int64]:
        known_collection, known_vectors, rows = self._known_rows
        if known_collection is not collection or known_vectors is not vectors:
            rows = vectors.rows(collection.digests())
            self._known_rows = collection, vectors, rows
        return rows

    def _embed_until(self, snapshot: Callable[[], Snapshot], stopped: threading.Event) -> None:
        if sys.platform == "linux":  # where each thread has its own priority
            os.nice(10)
        finished: tuple[Snapshot, Vectors] | None = None
        while not stopped.wait(1 if finished or not self._model else 0):
            if self._model is None or (state := (snapshot(), self._latest_vectors(self._model))) == finished:
                continue
            try:
                finished = None if self._embed_some(self._model, *state, stopped) else state
            except Exception as error:
                log.warning("embedding stopped; it is tried again shortly", reason=str(error))
                stopped.wait(_RETRY_SECONDS)

    def _embed_some(self, model: Model, snapshot: Snapshot, vectors: Vectors, stopped: threading.Event) -> bool:
        """False if there was nothing to do."""
        collection = snapshot.collection
        is_wanted = np.repeat(snapshot.live, collection.passage_counts) & (collection.lengths > 0)
        numbers = np.flatnonzero(is_wanted)
        in_use, firsts = np.unique(collection.digests()[numbers], return_index=True)
        missing = np.flatnonzero(vectors.rows(in_use) < 0)
        made, save_at = [], time.monotonic() + _SAVE_SECONDS
        for number in numbers[firsts[missing]].tolist():
            made.append(model.embed(collection.passage(number).with_headings))
            if time.monotonic() > save_at or stopped.is_set():
                break
        if made:
            folder = self._folder / model.digest
            folder.mkdir(parents=True, exist_ok=True)
            for other in set(self._folder.iterdir()) - {folder}:  # of a model that was set before
                shutil.rmtree(other)
            vectors.add(folder, in_use[missing[: len(made)]], np.array(made), in_use)
            log.info("embedding progress", done=len(in_use) - len(missing) + len(made), passages=len(in_use))
        return bool(made)
