"""A sheet's XML as bytes. A tree of 100,000 rows would take seconds to build, and more memory than a helper has."""

import html
import re
from functools import lru_cache
from typing import NamedTuple

from foldergate.formats.sheets.cells import column_name, column_number

_ATTRIBUTE = re.compile(r"""([\w:.-]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_DECLARATION = re.compile(rb"""<\?xml[^>]*?encoding\s*=\s*["']([\w-]+)["'][^>]*>""")
_ASIDE = re.compile(rb"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)", re.DOTALL)
_TEXT = re.compile(r"<(?:\w+:)?rPh\b.*?rPh>|<(?:\w+:)?t(?:\s[^<>/]*)?>([^<]*)", re.DOTALL)
_ENTITY = re.compile(r"&#x([0-9a-fA-F]+);|&#([0-9]+);|&\w+;")
# XML cannot hold these characters. Excel writes them as _x0001_, so text that looks like that is escaped too.
_UNWRITABLE = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


class Tag(NamedTuple):
    """An element. Its attributes and its content are XML, still escaped."""

    attributes: dict[str, str]
    content: str = ""

    def written(self, name: str) -> str:
        listed = "".join(f' {key}="{value}"' for key, value in self.attributes.items())
        return f"<{name}{listed}>{self.content}</{name}>" if self.content else f"<{name}{listed}/>"


@lru_cache(maxsize=4096)
def attributes(listed: str) -> dict[str, str]:
    """Most cells of a sheet share the result with others, so it must not be changed."""
    return {name: double or single.replace('"', "&quot;") for name, double, single in _ATTRIBUTE.findall(listed)}


def number(value: float) -> str:
    return repr(value).removesuffix(".0")


def escaped(text: str) -> str:
    return html.escape(_UNWRITABLE.sub(lambda found: f"_x{ord(found[0]):04X}_", text), quote=False)


def text_element(text: str, prefix: str = "") -> str:
    return Tag({"xml:space": "preserve"} if text != text.strip() or "\n" in text else {}, escaped(text)).written(
        f"{prefix}t"
    )


def escaped_formula(text: str) -> str:
    """Its text came from a file or has been checked, so it holds nothing that XML cannot."""
    return html.escape(text, quote=False)


def unescaped(xml: str) -> str:
    return _ENTITY.sub(_character, xml) if "&" in xml else xml


def inline_text(xml: str) -> str:
    """The text of a cell that stores it in place, without the phonetic guide that Japanese text may have."""
    return unescaped("".join(_TEXT.findall(xml)))


def _character(entity: re.Match[str]) -> str:
    if entity[1] or entity[2]:
        return chr(int(entity[1], 16) if entity[1] else int(entity[2]))
    return html.unescape(entity[0])


def as_plain_utf8(xml: bytes) -> bytes:
    """Without comments and CDATA, so that every "<" starts a tag."""
    declaration = _DECLARATION.match(xml)
    encoding = "utf-16" if xml[:2] in (b"\xff\xfe", b"\xfe\xff") else declaration and declaration[1].decode().lower()
    if encoding and encoding != "utf-8":
        xml = _DECLARATION.sub(b"", xml.decode(encoding).encode(), count=1)
    if b"<!" in xml:
        xml = _ASIDE.sub(lambda aside: html.escape((aside[1] or b"").decode(), quote=False).encode(), xml)
    return xml


def with_positions_first(rows: bytes, prefix: str) -> bytes:
    """With every row and cell starting as Excel starts them: <row r="1" and <c r="A1". Some programs leave that out."""
    if not re.search(rf'<{prefix}(?:row(?! r="[1-9])|c(?! r="[A-Z]+[1-9]))[\s/>]'.encode(), rows):
        return rows
    row = column = 0

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        name, others = tag[1].decode(), dict(attributes(tag[2].decode()))
        position = others.pop("r", "")
        if name == "row":
            row, column = int(position or row + 1), 0
            position = str(row)
        else:
            column = column_number(position.rstrip("0123456789")) or column + 1
            position = f"{column_name(column)}{row}"
        return Tag({"r": position} | others).written(prefix + name).removesuffix("/>").encode()

    return re.sub(rf"<{prefix}(row|c)(?=[\s/>])([^<>]*?)(?=/?>)".encode(), placed, rows)
