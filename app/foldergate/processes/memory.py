"""The server's own memory."""

import ctypes


def return_free_memory() -> None:
    """glibc keeps what large arrays have freed, for later use. After building an index there is none."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
