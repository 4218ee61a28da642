"""Tells a Keynote deck from a private key. Both are named `.key`."""

import os

from foldergate.access.patterns import folded
from foldergate.disk.files import open_regular
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import FOLDER_FLAGS, Tree

_PACKAGE_PARTS = {"Index.zip", "Index", "index.apxl", "index.apxl.gz"}


def holds_no_key(tree: Tree, path: str, *, if_missing: bool) -> bool:
    """Whether each `.key` name in `path` is a deck, which is a zip file or a folder with Keynote's parts."""
    names = path.split("/")
    keys = [depth for depth, name in enumerate(names) if folded(name).endswith(".key")]
    try:
        with FolderHandles(tree) as handles:
            return all(_is_deck(handles.open("/".join(names[:depth])), names[depth]) for depth in keys)
    except OSError as error:
        return if_missing and isinstance(error, FileNotFoundError)


def _is_deck(folder: int, name: str) -> bool:
    if file := open_regular(folder, name, name):
        with file:
            return file.read(0, 4) == b"PK\x03\x04"
    package = os.open(name, FOLDER_FLAGS, dir_fd=folder)
    try:
        return not _PACKAGE_PARTS.isdisjoint(os.listdir(package))
    finally:
        os.close(package)
