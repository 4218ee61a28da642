"""What each kind of helper process may read."""

import os

from foldergate.config.settings import Settings
from foldergate.disk.tree import Tree
from foldergate.processes.sandbox import Sandbox
from foldergate.workspace.documents.cache import Cache


class Sandboxes:
    """Ask for each job, since a root may by then be another folder."""

    def __init__(self, settings: Settings, tree: Tree, cache: Cache) -> None:
        self._tree = tree
        self._own = [os.path.realpath(path) for path in settings.own_paths]
        self._cache = os.path.realpath(cache.folder)

    def for_parsing(self) -> Sandbox:
        """Such a helper is handed its input, and can open no served file and no state."""
        return Sandbox.of(hidden=[*self._own, *self._roots()])

    def for_matching(self) -> Sandbox:
        return Sandbox.of(hidden=self._own, readable=[*self._roots(), self._cache])

    def _roots(self) -> list[str]:
        return [os.fspath(root.path) for root in self._tree.roots.values()]
