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


def by_address(function: Any, *argument_types: Any) -> Callable[..., int]:
    """The function, taking plain numbers for its pointers. For a call on each character, that halves the time."""
    return ctypes.cast(function, ctypes.PYFUNCTYPE(ctypes.c_int, *argument_types))


def box(left: float, bottom: float, right: float, top: float) -> Box:
    """In PDF, y grows up the page. In the layout it grows down."""
    return Box(min(left, right), -max(top, bottom), max(left, right), -min(top, bottom))


def page_box(page: pdfium.PdfPage) -> Box:
    return box(*page.get_bbox())
