"""Outlook's saved messages (MSG): a compound file with a stream for each property, as [MS-OXMSG] describes."""

import io
import struct
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import compressed_rtf
import olefile

from foldergate.formats.containers.mail import SEALED, Body, Mail, file_name
from foldergate.formats.containers.mail import parse as parse_eml
from foldergate.formats.encodings import decoded
from foldergate.formats.prose.rtf_tokens import text_of
from foldergate.processes.protocol import Unreadable

PROPERTIES = "__properties_version1.0"
_MAX_DEPTH = 16
_CLASS, _SUBJECT, _SENT, _DELIVERED, _START, _END = 0x001A, 0x0037, 0x0039, 0x0E06, 0x0060, 0x0061
_SENDER_NAME, _SENDER_ADDRESS, _SENDER_SMTP = 0x0C1A, 0x0C1F, 0x5D01
_RECIPIENT_TYPE, _NAME, _ADDRESS, _SMTP = 0x0C15, 0x3001, 0x3003, 0x39FE
_PLAIN, _RTF, _HTML = 0x1000, 0x1009, 0x1013
_DATA, _SHORT_NAME, _LONG_NAME = 0x3701, 0x3704, 0x3707
_HTML_CODE_PAGE, _CODE_PAGE = 0x3FDE, 0x3FFD
_RECIPIENTS = {"To": (1, 0x0E04), "Cc": (2, 0x0E03), "Bcc": (3, 0x0E02)}  # their type, and the list of their names
_CODECS = {28591: "latin-1", 28592: "iso8859-2", 20866: "koi8-r", 50220: "iso2022_jp", 51932: "euc_jp"}


class _Storage:
    """A message, a recipient or an attachment."""

    def __init__(
        self, file: olefile.OleFileIO, entry: "olefile.olefile.OleDirectoryEntry", path: list[str], header: int
    ) -> None:
        self._file, self._path = file, path
        self._entries = {kid.name.upper(): kid for kid in entry.kids}
        table = self._stream(PROPERTIES)[header:]
        rows = struct.iter_unpack("<2xH4xQ", table[: len(table) // 16 * 16])
        self._numbers: dict[int, int] = dict(rows)

    def number(self, key: int) -> int:
        return self._numbers.get(key, 0) & 0xFFFFFFFF

    def time(self, key: int) -> str:
        ticks = self._numbers.get(key, 0)
        return format_datetime(datetime(1601, 1, 1, tzinfo=UTC) + timedelta(seconds=ticks // 10**7)) if ticks else ""

    def binary(self, key: int) -> bytes:
        return self._stream(f"__substg1.0_{key:04X}0102")

    def text(self, key: int, codec: str) -> str:
        if wide := self._stream(f"__substg1.0_{key:04X}001F"):
            return wide.decode("utf-16-le", "replace").rstrip("\0")
        return decoded(self._stream(f"__substg1.0_{key:04X}001E").rstrip(b"\0"), codec)

    def codec(self, key: int) -> str:
        return _CODECS.get(self.number(key), f"cp{self.number(key)}")

    def storages(self, prefix: str, header: int = 8) -> list["_Storage"]:
        entries = (entry for name, entry in sorted(self._entries.items()) if name.startswith(prefix.upper()))
        return [_Storage(self._file, entry, [*self._path, entry.name], header) for entry in entries]

    def _stream(self, name: str) -> bytes:
        return bytes(self._file.openstream([*self._path, name]).read()) if name.upper() in self._entries else b""


def parse(data: bytes) -> Mail:
    try:
        with olefile.OleFileIO(io.BytesIO(data)) as file:
            return _message(_Storage(file, file.root, [], header=32), 1)
    except OSError:
        raise Unreadable("it is damaged or cut short") from None


def _message(message: _Storage, depth: int) -> Mail:
    if depth > _MAX_DEPTH:
        raise Unreadable(f"it holds messages within each other more than {_MAX_DEPTH} deep")
    codec = message.codec(_CODE_PAGE if message.number(_CODE_PAGE) else _HTML_CODE_PAGE)
    headers = {"From": _person(message, codec, _SENDER_NAME, _SENDER_SMTP, _SENDER_ADDRESS)}
    recipients = message.storages("__recip_version1.0_")
    for header, (role, names) in _RECIPIENTS.items():
        in_role = (each for each in recipients if each.number(_RECIPIENT_TYPE) & 3 == role)
        people = ", ".join(_person(each, codec, _NAME, _SMTP, _ADDRESS) for each in in_role)
        headers[header] = people or message.text(names, codec)
    headers |= {"Date": message.time(_SENT) or message.time(_DELIVERED), "Subject": message.text(_SUBJECT, codec)}
    mail = Mail({name: value for name, value in headers.items() if value}, _bodies(message, codec))

    for attachment in message.storages("__attach_version1.0_"):
        name = (
            attachment.text(_LONG_NAME, codec) or attachment.text(_SHORT_NAME, codec) or attachment.text(_NAME, codec)
        )
        embedded = attachment.storages(f"__substg1.0_{_DATA:04X}000D", header=24)
        if embedded and embedded[0].text(_CLASS, codec):  # such a message has no bytes of its own
            inner = _message(embedded[0], depth + 1)
            mail.attachments.append((file_name(inner.headers.get("Subject", "")), inner.as_eml()))
        else:
            mail.attachments.append((name or "attachment.bin", attachment.binary(_DATA)))

    kind = message.text(_CLASS, codec).lower()
    if kind.endswith(".multipartsigned") and mail.attachments:  # the whole message is in its one attachment
        signed = parse_eml(mail.attachments[0][1])
        return Mail(mail.headers, signed.bodies, signed.attachments)
    if kind.endswith(".smime"):
        mail.bodies.append(Body("plain", SEALED))
    if kind.startswith(("ipm.appointment", "ipm.schedule")) and message.time(_START):
        mail.bodies.insert(0, Body("plain", f"[meeting from {message.time(_START)} to {message.time(_END)}]"))
    elif kind.startswith(("ipm.appointment", "ipm.schedule", "ipm.contact", "ipm.task")):
        mail.bodies.insert(
            0, Body("plain", "[this is not a mail: its dates, addresses and other fields are not shown]")
        )
    return mail


def _person(storage: _Storage, codec: str, name_key: int, *address_keys: int) -> str:
    name = storage.text(name_key, codec)
    addresses = (storage.text(key, codec) for key in address_keys)
    address = next((each for each in addresses if "@" in each), "")  # Exchange's own addresses tell a reader nothing
    return f"{name} <{address}>" if name and address and name != address else name or address


def _bodies(message: _Storage, codec: str) -> list[Body]:
    """The richest form, since the plain one has lost its tables and struck text."""
    if html := decoded(message.binary(_HTML), message.codec(_HTML_CODE_PAGE)) or message.text(_HTML, codec):
        return [Body("html", html)]
    plain = message.text(_PLAIN, codec)
    if packed := message.binary(_RTF):
        source = decoded(compressed_rtf.decompress(packed).rstrip(b"\0"), "latin-1")
        if "\\fromhtml1" in source[:200]:
            return [Body("html", text_of(source.encode("cp1252", "replace")))]
        if not plain or "\\fromtext" not in source[:200]:
            return [Body("rtf", source)]
    return [Body("plain", plain)]
