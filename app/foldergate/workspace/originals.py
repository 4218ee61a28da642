"""A file's own bytes, a block at a time, for a download."""

import errno
import hashlib
from collections.abc import Iterable, Iterator

from foldergate.workspace.amounts import EDITABLE_BYTES
from foldergate.workspace.content import Content
from foldergate.workspace.results import Original

_BLOCK_BYTES = 256 * 1024


def original_of(file: Content) -> Original:
    file.check_all_is_readable()
    if file.size > EDITABLE_BYTES:  # it has no version that an upload could name
        return Original("", _blocks(file))
    version = block_version(_blocks(file))
    return Original(version, _unchanged(file, version))


def block_version(blocks: Iterable[bytes]) -> str:
    """As `content_version`, without holding all of the content."""
    digest = hashlib.sha256()
    for block in blocks:
        digest.update(block)
    return digest.hexdigest()[:12]


def _blocks(file: Content) -> Iterator[bytes]:
    for offset in range(0, file.size, _BLOCK_BYTES):
        block = file.original(offset, _BLOCK_BYTES)
        if len(block) < min(_BLOCK_BYTES, file.size - offset):
            raise OSError(errno.ESTALE, "it was cut short while it was being read")
        yield block


def _unchanged(file: Content, version: str) -> Iterator[bytes]:
    """If the file was written in place meanwhile, the last block is withheld. The rest mixes two versions."""
    digest, left = hashlib.sha256(), file.size
    for block in _blocks(file):
        digest.update(block)
        left -= len(block)
        if not left and not digest.hexdigest().startswith(version):
            raise OSError(errno.ESTALE, "it changed while it was being read")
        yield block
