"""Files of arrays that are written once, checked when opened, and shared between processes by mapping."""

import errno
import json
import mmap
import os
import shutil
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldergate.disk.files import Stamp


class Damaged(Exception):
    """A file of the index is missing, or is not what was written."""


def write(path: Path, details: Any, arrays: Sequence[NDArray[Any]]) -> None:
    head = json.dumps([details, [(array.dtype.str, array.shape) for array in arrays]]).encode()
    head += b" " * (-(len(head) + 1) % 8) + b"\n"  # numpy copies an array that is not aligned before it searches it
    if shutil.disk_usage(path.parent).free < 2 * sum(array.nbytes for array in arrays):
        raise OSError(errno.ENOSPC, "the state's disk is nearly full")  # the database needs the room more
    draft = path.with_suffix(".draft")
    checksum = 0
    with open(draft, "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        for piece in (memoryview(head), *(array.reshape(-1).data for array in arrays)):
            checksum = zlib.crc32(piece, checksum)
            file.write(piece)
        file.write(checksum.to_bytes(4))
    os.replace(draft, path)


class ArrayFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            with open(path, "rb") as file:
                self._stamp = Stamp.of(os.fstat(file.fileno()))
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                # Read rather than touched through the map, so that only what queries use counts as our memory.
                checksum, length = 0, len(data) - 4
                for start in range(0, length, 2**20):
                    checksum = zlib.crc32(file.read(min(2**20, length - start)), checksum)
                if length <= 0 or checksum.to_bytes(4) != file.read():
                    raise Damaged(f"{path.name} fails its checksum")
        except (OSError, ValueError) as error:
            raise Damaged(f"{path.name} cannot be read") from error
        self.size = len(data)
        self.details, shapes = json.loads(data.readline())
        self.arrays: list[NDArray[Any]] = []
        position = data.tell()
        for dtype, shape in shapes:
            self.arrays.append(np.ndarray(shape, dtype, data, position))
            position += self.arrays[-1].nbytes

    def intact(self) -> bool:
        """Whether the file is still the one that was checked. Ask before each use of the arrays."""
        try:
            return Stamp.of(os.stat(self.path)) == self._stamp
        except OSError:
            return False
