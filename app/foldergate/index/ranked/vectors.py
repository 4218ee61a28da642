"""Passages' vectors on disk. They go by the digest of a passage, so they outlast merges, renames and edits nearby."""

import secrets
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from foldergate.index import array_files
from foldergate.index.array_files import ArrayFile, Damaged

Digests = NDArray[np.uint64]
Matrix = NDArray[np.int8]

_ROWS_AT_ONCE = 1024
_MOST_ROWS = 32_768  # in a file


class Vectors:
    """The files of one model, as they were at one moment. Rows are numbered straight through."""

    def __init__(self, files: Sequence[ArrayFile] = ()) -> None:
        self.files = list(files)
        digests = np.concatenate([np.empty(0, np.uint64), *(file.arrays[0] for file in files)])
        self._order = digests.argsort()
        self._sorted = digests[self._order]

    def latest(self, folder: Path) -> "Vectors":
        """Itself, if the folder holds the same files as before."""
        known = {file.path: file for file in self.files}
        files = []
        for path in sorted(folder.glob("*.vectors")):
            with suppress(Damaged):
                files.append(known[path] if path in known and known[path].intact() else ArrayFile(path))
        return self if files == self.files else Vectors(files)

    def rows(self, digests: Digests) -> NDArray[np.int64]:
        """-1 for a passage that has no vector yet."""
        if not len(self._sorted):
            return np.full(len(digests), -1)
        at = self._sorted.searchsorted(digests).clip(max=len(self._sorted) - 1)
        return np.where(self._sorted[at] == digests, self._order[at], -1)

    def similarities(self, vector: Matrix) -> NDArray[np.float32]:
        """For each row, the cosine of its angle to the vector."""
        wanted = vector.astype(np.float32)
        parts = []
        for _, norms, matrix in (file.arrays for file in self.files):
            for start in range(0, len(matrix), _ROWS_AT_ONCE):
                rows = slice(start, start + _ROWS_AT_ONCE)
                parts.append(matrix[rows].astype(np.float32) @ wanted / norms[rows])
        cosines: NDArray[np.float32] = np.concatenate(parts) / np.linalg.norm(wanted)
        return cosines

    def add(self, folder: Path, digests: Digests, matrix: Matrix, in_use: Digests) -> None:
        """Write a new file. It takes in the small and the wasteful ones, less the rows that are no longer in use."""
        kept = set()
        for file in sorted(self.files, key=lambda file: file.size):
            own, _, rows = file.arrays
            is_used = in_use.take(in_use.searchsorted(own), mode="clip") == own
            used = np.count_nonzero(is_used)
            if len(digests) + used <= _MOST_ROWS and (used <= 2 * len(digests) or used < len(own) / 2):
                digests, matrix = np.concatenate([digests, own[is_used]]), np.concatenate([matrix, rows[is_used]])
            else:
                kept.add(file.path)
        norms = np.sqrt(np.einsum("ij,ij->i", matrix, matrix, dtype=np.float32))
        path = folder / f"{secrets.token_hex(8)}.vectors"
        array_files.write(path, None, [digests, norms, matrix])
        for other in set(folder.iterdir()) - kept - {path}:
            other.unlink(missing_ok=True)
