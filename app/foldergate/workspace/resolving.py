"""Follows a path from its root's handle, a name at a time, so that nothing can be swapped between check and use."""

import errno
import os
import stat
from dataclasses import dataclass
from typing import Self

from foldergate.access.patterns import plain
from foldergate.access.policy import Access
from foldergate.workspace.paths import join
from foldergate.workspace.tree import FOLDER_FLAGS, Root

_MOST_LINKS = 40


class Hidden(Exception):
    """The path must answer as a missing one. The message is the true reason, for the audit trail."""


@dataclass(slots=True)
class Location:
    """Where a path leads. It owns `folder`, a handle, so use it in a `with`."""

    root: Root
    asked: str  # the path as the caller named it
    path: str  # the path reached, after links, in the disk's spelling
    folder: int  # the deepest folder on the way that exists
    names: list[str]  # the rest of the way: one name if the path exists, and "." for the root itself
    status: os.stat_result | None  # None if nothing is there

    @property
    def is_folder(self) -> bool:
        return self.status is not None and stat.S_ISDIR(self.status.st_mode)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.folder)


def resolve(root: Root, inside: str, access: Access, *, follow: bool = True, respell: bool = True) -> Location:
    """Find `inside` under `root`, or raise Hidden. The caller is never led through a name that they cannot see.

    `follow` says whether a link at the end is followed; `respell`, whether a missing name may stand for its one
    look-alike, which takes a listing of the folder.
    """
    asked = join(root.name, inside) if inside else root.name
    ahead = inside.split("/")[::-1] if inside else []
    trail = [(root.open(), root.name)]
    links = 0
    try:
        _check(access, asked, asked)
        while ahead:
            name = ahead.pop()
            handle, folder = trail[-1]
            if name == "..":
                if len(trail) == 1:
                    raise Hidden("a link leads out of its root")
                os.close(trail.pop()[0])
                continue
            if ahead and not links:
                # The usual step. Whatever else the name is, the open fails and the rest of the loop finds out.
                try:
                    trail.append((os.open(name, FOLDER_FLAGS, dir_fd=handle), join(folder, name)))
                    continue
                except OSError:
                    pass
            status = _status(handle, name)
            if status is None and respell and (twin := _look_alike(handle, folder, name, access)):
                name, status = twin, _status(handle, twin)
            path = join(folder, name)
            if links or (not ahead and path != asked):
                _check(access, path, asked)
            if status is not None and stat.S_ISLNK(status.st_mode) and (ahead or follow):
                links += 1
                if links > _MOST_LINKS:
                    raise Hidden("links form a loop")
                target = os.readlink(name, dir_fd=handle)
                if target.startswith("/"):
                    target = _inside(root, target)
                    while len(trail) > 1:
                        os.close(trail.pop()[0])
                ahead += [part for part in reversed(target.split("/")) if part not in ("", ".")]
            elif status is not None and stat.S_ISDIR(status.st_mode) and ahead:
                trail.append((os.open(name, FOLDER_FLAGS, dir_fd=handle), path))
            elif ".." in ahead:
                raise Hidden("a link leads through a missing folder")
            else:
                names = [name, *reversed(ahead)]
                if ahead:
                    path, status = join(folder, "/".join(names)), None
                    _check(access, path, asked)
                return Location(root, asked, path, trail.pop()[0], names, status)
        handle, folder = trail[-1]
        _check(access, folder, asked)
        return Location(root, asked, folder, handle, ["."], os.fstat(trail.pop()[0]))
    finally:
        for handle, _ in trail:
            os.close(handle)


def _check(access: Access, path: str, asked: str) -> None:
    if path and not access.can_enter(path):
        reason = access.denial("read", path)
        raise Hidden(reason if path == asked else f"leads to {path}: {reason}")


def _status(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENAMETOOLONG, errno.EILSEQ):
            return None
        raise


def _look_alike(handle: int, folder: str, name: str, access: Access) -> str | None:
    if name.isascii() and " " not in name:
        return None
    wanted = plain(name)
    twins = [other for other in os.listdir(handle) if plain(other) == wanted and access.can_enter(join(folder, other))]
    return twins[0] if len(twins) == 1 else None


def _inside(root: Root, target: str) -> str:
    prefix = os.fspath(root.path).rstrip("/") + "/"
    if not (target + "/").startswith(prefix):
        raise Hidden("a link leads out of its root")
    return target[len(prefix) :]
