"""PDFium's C interface, where pypdfium2 has no helper for it."""

import ctypes
from collections.abc import Callable
from typing import Any

import pypdfium2 as pdfium

from foldergate.formats.layout.model import Box


def string(getter: Callable[..., int], *arguments: object) -> str:
    """The result of a function that writes UTF-16 into a buffer."""
    size = getter(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    getter(*arguments, buffer, size)
    return bytes(buffer)[:-2].decode("utf-16-le", "replace").strip()


def data(getter: Callable[..., int], *arguments: object) -> bytes:
    """The result of a function that writes bytes and a final NUL into a buffer."""
    buffer = ctypes.create_string_buffer(getter(*arguments, None, 0))
    getter(*arguments, buffer, len(buffer))
    return buffer.value


def unchecked(function: Any) -> Callable[..., Any]:
    """The function without ctypes' conversion of arguments, which takes most of the time of a call for each character.

    A Python integer is passed as a C int. Anything else must be a ctypes object of the right type, or `argument()`.
    """
    result = ctypes.cast(function, ctypes.PYFUNCTYPE(function.restype))
    result.argtypes = None  # type: ignore[assignment]
    return result


def argument(handle: Any) -> object:
    """One of PDFium's handles, converted once for many calls of `unchecked` functions."""
    return ctypes.c_void_p.from_param(address(handle))


def address(handle: Any) -> int | None:
    return ctypes.cast(handle, ctypes.c_void_p).value


def box(left: float, bottom: float, right: float, top: float) -> Box:
    """In PDF, y grows up the page. In the layout it grows down."""
    return Box(min(left, right), -max(top, bottom), max(left, right), -min(top, bottom))


def page_box(page: pdfium.PdfPage) -> Box:
    return box(*page.get_bbox())
