"""The identities of the folders on the way to a path, and the search for those that have been moved."""

import os
import stat
from contextlib import ExitStack, suppress
from itertools import islice
from typing import Any, NamedTuple

import psutil

from foldergate.access.policy import UNFINISHED_PREFIX
from foldergate.access.record import printable
from foldergate.disk.handles import FolderHandles
from foldergate.disk.identity import identity_of
from foldergate.disk.tree import FOLDER_FLAGS, Root, Tree
from foldergate.disk.walk import Walker
from foldergate.errors import Refusal
from foldergate.workspace.changes.attributes import Attributes

# In place of an identity: nothing is there, or something is whose identity cannot be trusted.
MISSING, UNKNOWN = "", "?"
# These file systems may number their files anew each time that they are mounted.
_RENUMBERING = ("fuse", "macfuse", "cifs", "smb", "9p", "webdav")


class Step(NamedTuple):
    identity: str = MISSING
    attributes: dict[str, Any] | None = None  # a folder's, so that it can be made again


def steps_to(tree: Tree, path: str) -> list[Step]:
    """A step for the root of `path`, and one for each name in it."""
    root, inside = tree.split(path)
    assert root is not None
    names = inside.split("/") if inside else []
    with ExitStack() as handles:
        folder = root.open()
        handles.callback(os.close, folder)
        steps = [Step(_root_identity(root, folder))]
        with suppress(OSError):
            for name in names:
                identity = identity_of(folder, name)
                steps.append(Step(str(identity) if root.is_local and identity.born_ns else UNKNOWN))
                if not stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
                    break
                folder = os.open(name, FOLDER_FLAGS, dir_fd=folder)
                handles.callback(os.close, folder)
                steps[-1] = Step(steps[-1].identity, Attributes.of(folder)._asdict())
    return steps + [Step()] * (len(names) + 1 - len(steps))


def served(tree: Tree) -> dict[str, str]:
    """The name of each root that is available, by its identity."""
    names = {}
    for name in tree.roots:
        with suppress(Refusal):
            names[steps_to(tree, name)[0].identity] = name
    return names


def search(tree: Tree, identities: set[str], most_entries: int | None) -> dict[str, str]:
    """The paths that have these identities now, of those that are found among so many entries."""
    inodes = {identity.partition(":")[0] for identity in identities}
    found: dict[str, str] = {}
    if identities:
        with suppress(OSError), FolderHandles(tree) as handles:
            walker = Walker(handles, lambda folder: _is_local(tree, folder), include_ignored=True)
            for path, _ in islice(walker.by_level(""), most_entries):
                if UNFINISHED_PREFIX in path:  # a crash can leave a replaced file under that name
                    continue
                with suppress(OSError):
                    if str(handles.status(path).st_ino) in inodes and str(handles.identity(path)) in identities:
                        found[str(handles.identity(path))] = path
                if len(found) == len(identities):
                    break
    return found


def _is_local(tree: Tree, folder: str) -> bool:
    root, _ = tree.split(folder)
    return root is None or root.is_local


def _root_identity(root: Root, handle: int) -> str:
    """Where the folder's own identity does not tell it from others, its place is added."""
    identity, source = identity_of(handle), ""
    if not root.is_local:
        mounts = [mount for mount in psutil.disk_partitions(all=True) if root.path.is_relative_to(mount.mountpoint)]
        for mount in sorted(mounts, key=lambda mount: len(mount.mountpoint))[-1:]:
            if mount.fstype.startswith(_RENUMBERING):
                return printable(f"{mount.device} {root.path}")
            if mount.fstype.startswith("nfs"):
                source = mount.device
    # The top folders of disks that were formatted in the same second have one inode and one time of birth.
    return str(identity) if identity.born_ns % 10**9 else printable(f"{source} {identity} {root.path}")
