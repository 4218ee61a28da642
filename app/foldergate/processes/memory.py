"""Keeps glibc from holding on to the memory that large arrays have freed. Other C libraries need no telling."""

import ctypes

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _ARENA_MAX = -1, -3, -8
_MOST_KEPT = 4 * 2**20

_libc = ctypes.CDLL(None)


def limit_kept_memory() -> None:
    """By itself, it raises what it keeps for each thread to twice the largest array that it has seen."""
    if hasattr(_libc, "malloc_trim"):
        _libc.mallopt(_TRIM_THRESHOLD, _MOST_KEPT)
        _libc.mallopt(_MMAP_THRESHOLD, _MOST_KEPT)
        _libc.mallopt(_ARENA_MAX, 2)  # Python's threads take turns, so they need no heap each


def return_free_memory() -> None:
    if hasattr(_libc, "malloc_trim"):
        _libc.malloc_trim(0)
