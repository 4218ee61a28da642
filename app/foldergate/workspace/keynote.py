"""Tells a Keynote deck from a private key. Both are named `.key`."""

import os
from contextlib import suppress

from foldergate.access.patterns import folded
from foldergate.disk.files import open_regular
from foldergate.disk.tree import FOLDER_FLAGS, Tree
from foldergate.errors import Refusal

_PACKAGE_PARTS = {"Index.zip", "Index", "index.apxl", "index.apxl.gz"}


def holds_no_key(tree: Tree, path: str, *, if_missing: bool) -> bool:
    """Whether each `.key` name in `path` is a deck, which is a zip file or a folder with Keynote's parts."""
    names = path.split("/")
    keys = [depth for depth, name in enumerate(names) if folded(name).endswith(".key")]
    return all(_is_deck(tree, "/".join(names[:depth]), names[depth], if_missing) for depth in keys)


def _is_deck(tree: Tree, folder: str, name: str, if_missing: bool) -> bool:
    with suppress(OSError, Refusal):
        try:
            with tree.folder(folder) as handle:
                return _is_deck_at(handle, name)
        except FileNotFoundError:
            return if_missing
    return False


def _is_deck_at(folder: int, name: str) -> bool:
    if file := open_regular(folder, name, name):
        with file:
            return file.read(0, 4) == b"PK\x03\x04"
    package = os.open(name, FOLDER_FLAGS, dir_fd=folder)
    try:
        return not _PACKAGE_PARTS.isdisjoint(os.listdir(package))
    finally:
        os.close(package)
