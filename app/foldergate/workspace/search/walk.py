"""Walks the tree in path order, by handle and without following links. Whoever uses it applies the policy."""

import errno
import os
import stat
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from enum import IntEnum
from typing import Self

from foldergate.errors import Refusal
from foldergate.workspace.ignore import IgnoreRules
from foldergate.workspace.paths import join
from foldergate.workspace.tree import FOLDER_FLAGS, Tree

_MOST_HANDLES = 16


class Kind(IntEnum):
    FILE = 0  # not yet known to be text or binary
    TEXT = 1
    BINARY = 2
    LINK = 3
    SPECIAL = 4
    # The rest may be folders, so no glob can tell whether they matter.
    IGNORED = 5
    UNREADABLE = 6
    GONE = 7  # moved or deleted between being listed and being opened
    FOLDER = 8


def order(path: str) -> str:
    """Sorts paths a name at a time, so that all that lies under a folder follows it directly."""
    return path.replace("/", "\0")


def span(paths: Sequence[str], top: str) -> slice:
    """Of paths in that order, those at or under `top`."""
    if not top:
        return slice(0, len(paths))
    first = bisect_left(paths, order(top), key=order)
    return slice(first, bisect_left(paths, order(top) + "\1", first, key=order))


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


class Trail:
    """Handles on the folders last visited, so that neighbours do not each start from the root."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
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

    def _keep(self, folder: str, handle: int) -> int:
        if len(self._handles) >= _MOST_HANDLES:
            os.close(self._handles.pop(next(iter(self._handles))))
        self._handles[folder] = handle
        return handle

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        while self._handles:
            os.close(self._handles.popitem()[1])


class Walker:
    def __init__(self, trail: Trail, may_enter: Callable[[str], bool], *, include_ignored: bool = False) -> None:
        """`may_enter` is asked just before each folder is listed."""
        self._trail = trail
        self._may_enter = may_enter
        self._include_ignored = include_ignored
        self._rules: dict[str, IgnoreRules] = {}

    def walk(self, top: str, *, even_if_ignored: bool = True) -> Iterator[tuple[str, Kind]]:
        """All at or under `top` but the folders themselves. An ignored or unreadable folder is one entry."""
        try:
            kind = _kind(self._trail.status(top).st_mode) if self._trail.tree.split(top)[1] else Kind.FOLDER
            rules = self._rules_above(top)
        except OSError as error:
            if not is_gone(error):
                yield top, Kind.UNREADABLE
            return
        if not even_if_ignored and rules.ignores(top, kind is Kind.FOLDER):
            kind = Kind.IGNORED
        levels = [(iter([(top, kind)]), rules)]
        while levels:
            entries, rules = levels[-1]
            for entry in entries:
                if entry[1] is not Kind.FOLDER:
                    yield entry
                    continue
                try:
                    if self._may_enter(entry[0]):
                        levels.append(self._list(entry[0], rules))
                        break
                except OSError as error:
                    yield entry[0], Kind.GONE if is_gone(error) else Kind.UNREADABLE
            else:
                levels.pop()

    def _list(self, folder: str, rules: IgnoreRules) -> tuple[Iterator[tuple[str, Kind]], IgnoreRules]:
        if not folder and self._trail.tree.has_named_roots:
            return ((name, Kind.FOLDER) for name in self._trail.tree.roots), rules
        handle, prefix = self._trail.open(folder), join(folder, "")
        with os.scandir(handle) as found:
            entries = sorted([(prefix + entry.name, _kind_of(entry)) for entry in found])
        if not self._include_ignored:
            rules = rules.entering(folder, handle)
        return ((p, Kind.IGNORED if rules.ignores(p, k is Kind.FOLDER) else k) for p, k in entries), rules

    def _rules_above(self, path: str) -> IgnoreRules:
        rules = IgnoreRules()
        names = path.split("/") if path and not self._include_ignored else []
        for count in range(self._trail.tree.has_named_roots, len(names)):
            folder = "/".join(names[:count])
            if folder not in self._rules:
                self._rules[folder] = rules.entering(folder, self._trail.open(folder))
            rules = self._rules[folder]
        return rules


def is_gone(error: OSError) -> bool:
    """Whether the entry was removed or replaced since it was listed."""
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def _kind_of(entry: os.DirEntry[str]) -> Kind:
    if entry.is_file(follow_symlinks=False):
        return Kind.FILE
    return Kind.FOLDER if entry.is_dir(follow_symlinks=False) else Kind.LINK if entry.is_symlink() else Kind.SPECIAL


def _kind(mode: int) -> Kind:
    kinds = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}
    return kinds.get(stat.S_IFMT(mode), Kind.SPECIAL)
