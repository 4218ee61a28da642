"""Remembers which of a table's entries each caller may read, so that the policy is asked once for a path."""

from collections.abc import Iterator, Sequence
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from foldergate.access.policy import Access
from foldergate.disk.paths import join, span
from foldergate.disk.walk import Category
from foldergate.index.private import private_digest

# _COUNTABLE follows from the rules for a whole folder. Before a path is shown, the policy is still asked by name.
_UNDECIDED, _HIDDEN, _COUNTABLE, _VISIBLE = range(4)
_FOLDER_LEVELS = 3


class Visibility:
    def __init__(self, paths: Sequence[str], kinds: NDArray[np.uint8], digest: str) -> None:
        """No TEXT or BINARY entry may be private under a policy with that `digest`."""
        self._paths, self._kinds, self._digest = paths, kinds, digest
        self._verdicts: WeakKeyDictionary[Access, NDArray[np.uint8]] = WeakKeyDictionary()

    def inherit(self, previous: "Visibility") -> None:
        if known := list(previous._verdicts.items()):
            numbers = {path: number for number, path in enumerate(previous._paths)}
            was = np.array([numbers.get(path, -1) for path in self._paths], np.intp)
            for access, verdicts in known:
                self._verdicts[access] = np.append(verdicts, np.uint8(_UNDECIDED))[was]

    def among(self, numbers: NDArray[np.intp], access: Access, *, by_name: bool) -> NDArray[np.intp]:
        """Those of the entries that the caller may read."""
        verdicts = self._verdicts.get(access)
        if verdicts is None:
            verdicts = self._verdicts[access] = self._by_folder(access)
        known = verdicts[numbers]
        asked = numbers[(known == _UNDECIDED) | ((known == _COUNTABLE) & by_name)]
        verdicts[asked] = [_VISIBLE if access.can_read(self._paths[n]) else _HIDDEN for n in asked.tolist()]
        return np.compress(verdicts[numbers] >= _COUNTABLE, numbers)

    def _by_folder(self, access: Access) -> NDArray[np.uint8]:
        verdicts = np.full(len(self._paths), _UNDECIDED, np.uint8)
        if private_digest(access.policy) == self._digest:
            for entries in self._open_to(access, "", _FOLDER_LEVELS):
                verdicts[entries] = _COUNTABLE
            verdicts[(self._kinds != Category.TEXT) & (self._kinds != Category.BINARY)] = _UNDECIDED
        return verdicts

    def _open_to(self, access: Access, folder: str, levels: int) -> Iterator[slice]:
        entries = span(self._paths, folder)
        if access.reads_all_under(folder):
            yield entries
        elif levels and (not folder or access.can_enter(folder)):
            prefix, at = join(folder, ""), entries.start
            while at < entries.stop:
                name, slash, _ = self._paths[at][len(prefix) :].partition("/")
                if slash:
                    yield from self._open_to(access, prefix + name, levels - 1)
                at = span(self._paths, prefix + name).stop if slash else at + 1
