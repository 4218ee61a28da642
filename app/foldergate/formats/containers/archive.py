"""ZIP archives."""

import io
import zipfile
from datetime import datetime
from functools import partial
from typing import IO

from foldergate.formats.containers.members import MAX_MEMBERS, TOO_MANY, Member
from foldergate.formats.encodings import detect
from foldergate.processes.protocol import ENCRYPTED, Unreadable

_IS_ENCRYPTED, _NAME_IS_UTF8 = 0x1, 0x800
# Windows stores names in the code page of its language. Latin names are too short to tell theirs from.
_OTHER_SCRIPTS = ("utf-8", "cp866", "cp932", "shift_jis_2004", "gb18030", "big5hkscs", "cp949")


def members(data: bytes) -> list[Member]:
    # Before zipfile makes an object of each entry. Documents that are stored uncompressed add their own entries.
    if data.count(b"PK\x01\x02") > 20 * MAX_MEMBERS:
        raise Unreadable(TOO_MANY)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except zipfile.BadZipFile:
        raise Unreadable("it is damaged, cut short, or one part of a split archive") from None
    entries = [entry for entry in archive.infolist() if not _is_folder_or_attributes(entry.orig_filename)]
    raw_names = {entry: entry.orig_filename.encode("cp437") for entry in entries if not entry.flag_bits & _NAME_IS_UTF8}
    guess = detect(b"\n".join(name for name in raw_names.values() if not name.isascii())).codec
    codec = guess if guess in _OTHER_SCRIPTS else "cp850"
    return [
        Member(
            raw_names[entry].decode(codec, "replace") if entry in raw_names else entry.orig_filename,
            entry.file_size,
            partial(_open, archive, entry),
            _modified(entry),
        )
        for entry in entries
    ]


def _is_folder_or_attributes(name: str) -> bool:
    return name.endswith(("/", "\\")) or name.startswith("__MACOSX/")


def _open(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> IO[bytes]:
    if entry.flag_bits & _IS_ENCRYPTED:
        raise Unreadable(ENCRYPTED)
    try:
        return archive.open(entry)
    except NotImplementedError:
        raise Unreadable("it is packed by a method that is not supported, such as Deflate64") from None


def _modified(entry: zipfile.ZipInfo) -> datetime | None:
    try:
        return datetime(*entry.date_time)
    except ValueError:
        return None
