"""The one walker. It goes by handle and follows no link. Whoever uses it applies the policy."""

import errno
import math
import os
import stat
from collections import deque
from collections.abc import Callable, Iterator
from enum import IntEnum

from foldergate.disk.handles import FolderHandles
from foldergate.disk.ignore import IgnoreRules
from foldergate.disk.paths import is_within, join, order


class Category(IntEnum):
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


class Walker:
    def __init__(
        self, handles: FolderHandles, may_enter: Callable[[str], bool], *, include_ignored: bool = False
    ) -> None:
        """`may_enter` is asked just before each folder is listed."""
        self._handles = handles
        self._may_enter = may_enter
        self._include_ignored = include_ignored
        self._rules: dict[str, IgnoreRules] = {}

    def walk(
        self, top: str, *, even_if_ignored: bool = True, after: str | None = None
    ) -> Iterator[tuple[str, Category]]:
        """In path order, all at or under `top` but the folders themselves.

        A folder that is ignored or cannot be listed is one entry. What comes before `after` is passed over.
        """
        try:
            kind = _kind(self._handles.status(top).st_mode) if self._handles.tree.split(top)[1] else Category.FOLDER
            rules = self._rules_above(top)
        except OSError as error:
            if not is_gone(error):
                yield top, Category.UNREADABLE
            return
        if not even_if_ignored and rules.ignores(top, kind is Category.FOLDER):
            kind = Category.IGNORED
        levels = [(iter([(top, kind)]), rules)]
        while levels:
            entries, rules = levels[-1]
            for entry in entries:
                if after and order(entry[0]) < order(after) and not is_within(after, entry[0]):
                    continue
                if entry[1] is not Category.FOLDER:
                    yield entry
                    continue
                try:
                    if self._may_enter(entry[0]):
                        levels.append(self._list(entry[0], rules))
                        break
                except OSError as error:
                    yield entry[0], Category.GONE if is_gone(error) else Category.UNREADABLE
            else:
                levels.pop()

    def by_level(self, top: str, depth: float = math.inf) -> Iterator[tuple[str, Category]]:
        """All under the folder `top`, the shallowest first, and in each folder the folders first.

        A folder that cannot be listed comes a second time, as UNREADABLE or GONE. For `top` that raises OSError.
        """
        waiting = deque([(top, 1, self._rules_above(top))])
        while waiting:
            folder, level, rules = waiting.popleft()
            try:
                if not self._may_enter(folder):
                    continue
                entries, rules = self._list(folder, rules)
            except OSError as error:
                if folder == top:
                    raise
                yield folder, Category.GONE if is_gone(error) else Category.UNREADABLE
                continue
            for path, kind in sorted(entries, key=lambda entry: entry[1] is not Category.FOLDER):
                if kind is Category.FOLDER and level < depth:
                    waiting.append((path, level + 1, rules))
                yield path, kind

    def _list(self, folder: str, rules: IgnoreRules) -> tuple[Iterator[tuple[str, Category]], IgnoreRules]:
        entries = sorted(scan(self._handles, folder))
        if not self._include_ignored and self._handles.tree.split(folder)[0]:
            rules = rules.entering(folder, self._handles.open(folder))
        return ((p, Category.IGNORED if rules.ignores(p, k is Category.FOLDER) else k) for p, k in entries), rules

    def _rules_above(self, path: str) -> IgnoreRules:
        rules = IgnoreRules()
        names = path.split("/") if path and not self._include_ignored else []
        for count in range(self._handles.tree.has_named_roots, len(names)):
            folder = "/".join(names[:count])
            if folder not in self._rules:
                self._rules[folder] = rules.entering(folder, self._handles.open(folder))
            rules = self._rules[folder]
        return rules


def scan(handles: FolderHandles, folder: str) -> Iterator[tuple[str, Category]]:
    """What one folder holds, in the disk's order."""
    if not folder and handles.tree.has_named_roots:
        yield from ((name, Category.FOLDER) for name in handles.tree.roots)
        return
    prefix = join(folder, "")
    with os.scandir(handles.open(folder)) as found:
        for entry in found:
            yield prefix + entry.name, _kind_of(entry)


def is_gone(error: OSError) -> bool:
    """Whether the entry was removed or replaced since it was listed."""
    return error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)


def _kind_of(entry: os.DirEntry[str]) -> Category:
    if entry.is_file(follow_symlinks=False):
        return Category.FILE
    if entry.is_dir(follow_symlinks=False):
        return Category.FOLDER
    return Category.LINK if entry.is_symlink() else Category.SPECIAL


def _kind(mode: int) -> Category:
    kinds = {stat.S_IFREG: Category.FILE, stat.S_IFDIR: Category.FOLDER, stat.S_IFLNK: Category.LINK}
    return kinds.get(stat.S_IFMT(mode), Category.SPECIAL)
