"""Replaces some parts of an Office file. The others are copied as they are, without being unpacked.

zipfile cannot copy a member that way: it would compress every picture again, and unpack what nobody has checked.
"""

import io
import struct
import zipfile
import zlib
from typing import NamedTuple

from foldergate.formats.package import Package, Part, member_key
from foldergate.processes.protocol import Unreadable

SIGNED = "it is digitally signed, and any change would break the signature"
COMPRESSION = 3  # twice as fast as zlib's default on XML, for a file that is a little larger
# Past these a zip needs its 64-bit form, which is not written here.
MAX_MEMBERS, MAX_BYTES = 2**16 - 2, 2**32 - 2
# The records of the zip format. A member's description is in its own header, and again in the directory at the end.
_DESCRIPTION = struct.Struct("<5H3L2H")
_DIRECTORY_ONLY = struct.Struct("<3H2L")
_END = struct.Struct("<4s4H2LH")
_VERSION, _UTF_8_NAME, _ENCRYPTED = 20, 0x800, 0x1
_TIME, _DATE = 0, 0x21  # the start of 1980, which Office gives to every part


class _Member(NamedTuple):
    name: str
    method: int
    checksum: int
    size: int
    packed: bytes | memoryview


def repack(data: bytes, changed: dict[str, bytes | None]) -> bytes:
    """`changed` holds the new content of parts by name, or None to remove one. New parts go at the end."""
    if any(link.kind == "origin" for link in Part(Package(data), "").links.values()):
        raise Unreadable(SIGNED)
    contents = {member_key(name): content for name, content in changed.items()}
    members, seen = [], set()
    for entry in zipfile.ZipFile(io.BytesIO(data)).infolist():
        key = member_key(entry.filename)
        if key in seen:
            raise Unreadable("it is damaged: two of its parts have one name")
        seen.add(key)
        if key not in contents:
            members.append(_copied(data, entry))
        elif (content := contents[key]) is not None:
            members.append(_compressed(entry.filename, content))
    for name, content in changed.items():
        if member_key(name) not in seen and content is not None:
            members.append(_compressed(name, content))
    return _archive(members)


def pack(parts: dict[str, bytes]) -> bytes:
    """A new file of these parts."""
    return _archive([_compressed(name, content) for name, content in parts.items()])


def _copied(data: bytes, entry: zipfile.ZipInfo) -> _Member:
    at = entry.header_offset
    if data[at : at + 4] != b"PK\3\4" or entry.flag_bits & _ENCRYPTED:
        raise Unreadable("one of its parts is damaged or encrypted")
    *_, name_length, extra_length = _DESCRIPTION.unpack_from(data, at + 4)
    start = at + 4 + _DESCRIPTION.size + name_length + extra_length
    packed = memoryview(data)[start : start + entry.compress_size]
    return _Member(entry.filename, entry.compress_type, entry.CRC, entry.file_size, packed)


def _compressed(name: str, content: bytes) -> _Member:
    packed = zlib.compress(content, COMPRESSION, wbits=-zlib.MAX_WBITS)
    return _Member(name, zipfile.ZIP_DEFLATED, zlib.crc32(content), len(content), packed)


def _archive(members: list[_Member]) -> bytes:
    # Members of a crafted file can overlap, and would each be copied in full.
    total = sum(len(member.packed) + 2**10 for member in members)
    if len(members) > MAX_MEMBERS or max(total, *(member.size for member in members)) > MAX_BYTES:
        raise Unreadable("it has too many parts, or too large ones")
    body, directory = io.BytesIO(), io.BytesIO()
    for member in members:
        name = member.name.encode()
        flags = 0 if name.isascii() else _UTF_8_NAME
        sizes = len(member.packed), member.size, len(name), 0
        description = _DESCRIPTION.pack(_VERSION, flags, member.method, _TIME, _DATE, member.checksum, *sizes)
        place = _DIRECTORY_ONLY.pack(0, 0, 0, 0, body.tell())
        directory.writelines([b"PK\1\2", _VERSION.to_bytes(2, "little"), description, place, name])
        body.writelines([b"PK\3\4", description, name, member.packed])
    end = _END.pack(b"PK\5\6", 0, 0, len(members), len(members), directory.tell(), body.tell(), 0)
    body.writelines([directory.getvalue(), end])
    return body.getvalue()
