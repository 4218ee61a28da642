"""The settings of the helper processes, and of the cache that keeps what they extract."""

from typing import NamedTuple

from pydantic import ByteSize, Field

from foldergate.config.values import MIB, Section, Size

_SMALL_MEMORY = 112 * MIB
_LARGE_MEMORY = 528 * MIB  # by default


class Budget(NamedTuple):
    helpers_per_worker: int
    small_memory: int
    large_memory: int  # for one of all the server's helpers at a time


class HelperSettings(Section):
    # Both are for the whole server.
    processes: int = Field(default=4, ge=2)
    memory: Size | None = None
    cache_bytes: Size = ByteSize(1024 * MIB)
    ocr: bool = True  # where Tesseract is installed

    def budget(self, workers: int) -> Budget:
        """Raises ValueError. A worker has at least two helpers, so that one user can never have them all."""
        per_worker = max(2, self.processes // workers)
        for_the_small = (per_worker * workers - 1) * _SMALL_MEMORY
        large = self.memory - for_the_small if self.memory else _LARGE_MEMORY
        if large <= _SMALL_MEMORY:
            least = (for_the_small + _SMALL_MEMORY) // MIB
            raise ValueError(f"helpers.memory: {per_worker * workers} helper processes need more than {least}MiB")
        return Budget(per_worker, _SMALL_MEMORY, large)
