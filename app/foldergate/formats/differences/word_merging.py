"""Takes one change back out of a Word file that has been changed again since, paragraph by paragraph."""

import io
import re
import zipfile

from lxml import etree

from foldergate.formats.differences.merging import merged
from foldergate.formats.repacking import repack
from foldergate.processes.protocol import Reply, Unreadable

_TEXT_PART = re.compile(r"word/(document|header|footer|footnotes|endnotes)\d*\.xml")
_AROUND_PARAGRAPHS = re.compile(rb"(?<=</w:p>)|(?=<w:p[ >])")
_TOUCHING = "a later change touches the same paragraphs"


def revert_word(_handle: None, before: bytes, after: bytes, present: bytes) -> Reply:
    """The body is `present` without the change that made `after` of `before`.

    That change must have been to text alone. Later work may rely on a style, a list or a comment that it added.
    """
    old, base, now = (zipfile.ZipFile(io.BytesIO(content)) for content in (before, after, present))
    changed = {name for name, _ in _checksums(old) ^ _checksums(base)}
    in_all = set(old.namelist()) & set(base.namelist()) & set(now.namelist())
    if not changed <= in_all or not all(map(_TEXT_PART.fullmatch, changed)):
        raise Unreadable("it was changed again since, and the change to undo was to more than its text")
    parts: dict[str, bytes | None] = {}
    for name in changed:
        try:
            parts[name] = part = b"".join(merged(*(_paragraphs(package.read(name)) for package in (base, old, now))))
            root = etree.fromstring(part, etree.XMLParser(resolve_entities=False, huge_tree=True))
        except (Unreadable, etree.XMLSyntaxError):
            break
        if any(cell.find(".//{*}p") is None for cell in root.iter("{*}tc")):  # Word would not open that
            break
    else:
        return Reply(None, repack(present, parts))
    raise Unreadable(_TOUCHING)


def _checksums(package: zipfile.ZipFile) -> set[tuple[str, int]]:
    return {(member.filename, member.CRC) for member in package.infolist()}


def _paragraphs(part: bytes) -> list[bytes]:
    return [piece for piece in _AROUND_PARAGRAPHS.split(part) if piece]
