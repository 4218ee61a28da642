"""The served folders. Nothing here knows of callers or the policy; `View` adds both."""

import errno
import os
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

from foldergate.errors import Refusal

if TYPE_CHECKING:  # helper processes start much sooner without it
    from foldergate.config.settings import RootSettings

FOLDER_FLAGS = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW

# File systems that answer from this machine, and on which every change passes through this kernel.
_LOCAL = {"apfs", "bcachefs", "btrfs", "ext2", "ext3", "ext4", "f2fs", "hfs", "overlay", "tmpfs", "xfs", "zfs"}


class Root:
    def __init__(self, name: str, settings: "RootSettings") -> None:
        self.name = name  # "" where this folder is itself the top of the tree
        self._folder = settings.folder
        self.is_local = _is_local(self.path)
        self._identity: tuple[int, int] | None = None

    @property
    def path(self) -> Path:
        return self._folder.path

    def open(self) -> int:
        """A new handle on the folder. Opening it for each call lets a root that was replaced come back by itself."""
        try:
            handle = os.open(self._folder.address, FOLDER_FLAGS)
            if _identity(handle) == self._identity:
                return handle
            os.close(handle)
            path = self.path
            if path != self._folder.first_path and not self._folder.is_safe_at(path):
                raise OSError(errno.EPERM, "its link now leads to another root or to Foldergate's own files")
            handle = _open_without_links(path)
        except OSError as error:
            message = "The served folder is unavailable just now. Try again later, or tell the server's operator."
            raise Refusal(message, f"root unavailable: {error.strerror}") from None
        if self._identity is not None:
            self.is_local = _is_local(path)
        self._identity = _identity(handle)
        return handle


class Tree:
    def __init__(self, roots: Mapping[str, "RootSettings"]) -> None:
        self.roots = {name: Root(name, settings) for name, settings in sorted(roots.items())}
        self.has_named_roots = "" not in self.roots

    def split(self, path: str) -> tuple[Root | None, str]:
        """The root that holds `path`, and the path inside it."""
        if not self.has_named_roots:
            return self.roots[""], path
        name, _, inside = path.partition("/")
        return self.roots.get(name), inside

    def from_host_path(self, text: str) -> str | None:
        """The tree's path for a host path that lies inside a root."""
        path = Path(text).expanduser() if text.startswith("~/") else Path(text)
        if path.is_absolute():
            # Only links on the way to a root are resolved here; those inside it are the view's business.
            for above in (*reversed(path.parents), path):
                if not os.path.isdir(above):
                    break
                real = os.path.realpath(above)
                for root in self.roots.values():
                    if real == os.fspath(root.path):
                        return f"{root.name}/{path.relative_to(above)}"
        return None


def _open_without_links(path: Path) -> int:
    passing = getattr(os, "O_PATH", 0) | FOLDER_FLAGS
    handle = os.open("/", passing)
    try:
        for name in path.parts[1:]:
            above, handle = handle, os.open(name, passing, dir_fd=handle)
            os.close(above)
        return os.open(".", FOLDER_FLAGS, dir_fd=handle)
    finally:
        os.close(handle)


def _identity(handle: int) -> tuple[int, int]:
    status = os.fstat(handle)
    return status.st_dev, status.st_ino


def _is_local(path: Path) -> bool:
    mounts = {Path(mount.mountpoint): mount.fstype for mount in psutil.disk_partitions(all=True)}
    holding = next((mounts[folder] for folder in (path, *path.parents) if folder in mounts), None)
    return holding in _LOCAL and all(kind in _LOCAL for point, kind in mounts.items() if point.is_relative_to(path))
