"""Follows a path from its root's handle, a name at a time, so that nothing can be swapped between check and use."""

import errno
import os
import posixpath
import stat
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from foldergate.disk.paths import join
from foldergate.disk.tree import FOLDER_FLAGS, Root
from foldergate.disk.walk import is_gone
from foldergate.errors import Refusal
from foldergate.workspace.documents.containers import Member
from foldergate.workspace.look_alikes import look_alikes
from foldergate.workspace.paths import show
from foldergate.workspace.rights import Rights

_MOST_LINKS = 40


class Hidden(Exception):
    """The path must answer as a missing one. The message is the true reason, for the audit trail."""

    def __init__(self, reason: str, target: str = "") -> None:
        super().__init__(reason)
        self.target = target  # the denied path that a link led to


@dataclass(slots=True)
class Location:
    """Where a path leads. It owns `folder`, a handle, so use it in a `with`."""

    root: Root
    asked: str  # the path as the caller named it
    path: str  # the path reached, after links, in the disk's spelling
    folder: int  # the deepest folder on the way that exists
    names: list[str]  # the rest of the way: one name if the path exists, and "." for the root itself
    status: os.stat_result | None  # None if nothing is there, as for a path inside a container
    is_under_file: bool = False  # whether the first of the names is a file, with more names after it
    # Set by `FileCall.clear` for a path inside a container: the members at or under it that the caller may read.
    members: Sequence[Member] = ()

    @property
    def is_folder(self) -> bool:
        if self.members:
            return self.members[0].path != self.path
        return self.status is not None and stat.S_ISDIR(self.status.st_mode)

    @property
    def holder(self) -> str:
        """The path of the first of the names, which for a path inside a container is that container."""
        return self.path.rsplit("/", len(self.names) - 1)[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.folder)


def resolve(root: Root, inside: str, rights: Rights, *, follow: bool = True, respell: bool = True) -> Location:
    """Find `inside` under `root`, or raise Hidden. The caller is never led through a name that they cannot see.

    `follow` says whether a link at the end is followed; `respell`, whether a missing name may stand for its one
    look-alike, which takes a listing of the folder.
    """
    asked = join(root.name, inside) if inside else root.name
    ahead = inside.split("/")[::-1] if inside else []
    opened = [(root.open(), root.name)]
    links, name = 0, ""

    def meet(path: str, handle: int, name: str = "") -> None:
        if rights.meet(path, handle, name):
            _check(rights, asked, asked)
            _check(rights, path, asked)

    try:
        rights.enter(root)
        _check(rights, asked, asked)
        while ahead:
            name = ahead.pop()
            handle, folder = opened[-1]
            if name == "..":
                if len(opened) == 1:
                    raise Hidden("a link leads out of its root")
                os.close(opened.pop()[0])
                continue
            if ahead and not links:
                # The usual step. Whatever else the name is, the open fails and the rest of the loop finds out.
                try:
                    opened.append((os.open(name, FOLDER_FLAGS, dir_fd=handle), join(folder, name)))
                except OSError:
                    pass
                else:
                    meet(opened[-1][1], opened[-1][0])
                    continue
            status = _status(handle, name)
            if status is None and respell and (twin := _look_alike(handle, folder, name, rights)):
                name, status = twin, _status(handle, twin)
            path = join(folder, name)
            if links or (not ahead and path != asked):
                _check(rights, path, asked)
            if status is not None and stat.S_ISLNK(status.st_mode) and (ahead or follow):
                links += 1
                if links > _MOST_LINKS:
                    raise Hidden("links form a loop")
                target = os.readlink(name, dir_fd=handle)
                if target.startswith("/"):
                    target = _inside(root, target)
                    while len(opened) > 1:
                        os.close(opened.pop()[0])
                ahead += [part for part in reversed(target.split("/")) if part not in ("", ".")]
            elif status is not None and stat.S_ISDIR(status.st_mode) and ahead:
                meet(path, handle, name)  # first by name, since the server may be unable to open it
                opened.append((os.open(name, FOLDER_FLAGS, dir_fd=handle), path))
                meet(path, opened[-1][0])
            elif ".." in ahead:
                raise Hidden("a link leads through a missing folder")
            else:
                names = [name, *reversed(ahead)]
                is_under_file = bool(ahead) and status is not None and stat.S_ISREG(status.st_mode)
                if ahead:
                    path, status, ahead = join(folder, "/".join(names)), None, []
                    _check(rights, path, asked)
                elif status is not None and stat.S_ISDIR(status.st_mode):
                    meet(path, handle, name)
                return Location(root, asked, path, opened.pop()[0], names, status, is_under_file)
        handle, folder = opened[-1]
        _check(rights, folder, asked)
        return Location(root, asked, folder, handle, ["."], os.fstat(opened.pop()[0]))
    except Hidden as hidden:
        if hidden.target:  # the way was closed at a folder, but it is the file beyond that was wanted
            hidden.target = posixpath.normpath("/".join([hidden.target, *reversed(ahead)]))
        raise
    except OSError as error:
        # An error from the disk shows that something is there, so only a caller who may read the path is told.
        reached = join(opened[-1][1], "/".join([name, *reversed(ahead)])) if name else asked
        denial = rights.denial("read", asked) or rights.denial("read", reached)
        if denial or is_gone(error):
            raise Hidden(denial or f"unreachable: {error.strerror}") from None
        message = f"The server cannot reach {show(asked)}: {error.strerror}. Tell the server's operator."
        raise Refusal(message, f"unreachable: {error.strerror}") from None
    finally:
        for handle, _ in opened:
            os.close(handle)


def _check(rights: Rights, path: str, asked: str) -> None:
    if path and not rights.can_enter(path):
        reason = rights.denial("read", path)
        raise Hidden(str(reason)) if path == asked else Hidden(f"leads to {path}: {reason}", path)


def _status(folder: int, name: str) -> os.stat_result | None:
    try:
        return os.stat(name, dir_fd=folder, follow_symlinks=False)
    except OSError as error:
        if error.errno in (errno.ENOENT, errno.ENAMETOOLONG, errno.EILSEQ):
            return None
        raise


def _look_alike(handle: int, folder: str, name: str, rights: Rights) -> str | None:
    present = (other for other in look_alikes(handle, name) if _status(handle, other))
    twins = [other for other in present if rights.can_enter(join(folder, other))]
    return twins[0] if len(twins) == 1 else None


def _inside(root: Root, target: str) -> str:
    prefix = os.fspath(root.path).rstrip("/") + "/"
    if not (target + "/").startswith(prefix):
        raise Hidden("a link leads out of its root")
    return target[len(prefix) :]
