"""Handles on folders, reached from their root through no link."""

import errno
import os
from collections.abc import Callable
from typing import Self

from foldergate.disk.identity import Identity, identity_of
from foldergate.disk.paths import join
from foldergate.disk.tree import FOLDER_FLAGS, Tree
from foldergate.errors import Refusal

_MOST_HANDLES = 16


class FolderHandles:
    """Handles on the folders last visited, so that neighbours do not each start from the root."""

    def __init__(self, tree: Tree, on_open: Callable[[str, int], object] = lambda path, handle: None) -> None:
        """`on_open` is given the path and the handle of each folder that is opened, also of those on the way."""
        self.tree = tree
        self._on_open = on_open
        self._handles: dict[str, int] = {}

    def open(self, folder: str) -> int:
        """A handle that is good until the next call."""
        names = []
        while folder not in self._handles:
            root, inside = self.tree.split(folder)
            if root is None:
                raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))
            if inside:
                folder, _, name = folder.rpartition("/")
                names.append(name)
                continue
            try:
                self._keep(folder, root.open())
            except Refusal as refusal:
                raise OSError(errno.EIO, refusal.reason) from None
        handle = self._handles[folder] = self._handles.pop(folder)
        for name in reversed(names):
            folder = join(folder, name)
            handle = self._keep(folder, os.open(name, FOLDER_FLAGS, dir_fd=handle))
        return handle

    def status(self, path: str) -> os.stat_result:
        folder, _, name = path.rpartition("/")
        return os.stat(name, dir_fd=self.open(folder), follow_symlinks=False)

    def identity(self, path: str) -> Identity:
        folder, _, name = path.rpartition("/")
        return identity_of(self.open(folder), name)

    def _keep(self, folder: str, handle: int) -> int:
        if len(self._handles) >= _MOST_HANDLES:
            os.close(self._handles.pop(next(iter(self._handles))))
        self._handles[folder] = handle
        self._on_open(folder, handle)
        return handle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._handles:
            os.close(self._handles.popitem()[1])
