"""Saved mail (EML), and what any message holds."""

import base64
import codecs
import email
import email.parser
import email.policy
import io
import re
from dataclasses import dataclass, field
from email.headerregistry import HeaderRegistry
from email.message import EmailMessage, Message, MIMEPart
from functools import partial
from typing import Literal, NamedTuple

from foldergate.formats.containers.members import MAX_MEMBERS, TOO_MANY, Member
from foldergate.formats.encodings import decoded
from foldergate.processes.protocol import Unreadable

HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
SEALED = "[this message is encrypted or sealed with a signature, so its text cannot be read]"
_SEALED_TYPES = ("multipart/encrypted", "application/pkcs7-mime", "application/x-pkcs7-mime")
_SUFFIXES = {"plain": "txt", "calendar": "ics", "jpeg": "jpg", "rfc822": "eml", "octet-stream": "bin"}
# Addresses and dates are shown as they were written, since the parsers for them drop what they find invalid.
_AS_TEXT = HeaderRegistry(use_default_map=False)
_POLICY = email.policy.default.clone(refold_source="none")


class Body(NamedTuple):
    form: Literal["plain", "html", "rtf"]
    text: str


@dataclass
class Mail:
    headers: dict[str, str]
    bodies: list[Body] = field(default_factory=list)  # to be read one after the other
    attachments: list[tuple[str, bytes]] = field(default_factory=list)

    def members(self) -> list[Member]:
        return [
            Member(re.split(r"[/\\]", name)[-1], len(data), partial(io.BytesIO, data))
            for name, data in self.attachments
        ]

    def as_eml(self) -> bytes:
        message = EmailMessage()
        for name, value in self.headers.items():
            message[name] = _AS_TEXT(name, " ".join(value.split()))
        message["MIME-Version"] = "1.0"
        message.make_mixed(boundary="=_part")  # a random one would give other bytes each time
        for form, text in self.bodies:
            message.add_attachment(text, subtype=form, cte="base64", disposition="inline")
        for name, data in self.attachments:
            message.add_attachment(data, "application", "octet-stream", filename=" ".join(name.split()))
        return message.as_bytes()


def parse(data: bytes) -> Mail:
    if len(re.findall(rb"\n(?i:content-type):", data)) > 2 * MAX_MEMBERS:  # before the parser makes objects of them
        raise Unreadable(TOO_MANY)
    message = email.message_from_bytes(data.removeprefix(codecs.BOM_UTF8), policy=_POLICY)
    mail = Mail(_headers(message))
    _add_part(mail, message, is_shown=True)
    return mail


def file_name(subject: str) -> str:
    """For a message that is attached to another without a name."""
    return re.sub(r"[/\\]", "-", subject.strip() or "message") + ".eml"


def _headers(message: Message) -> dict[str, str]:
    found: dict[str, list[str]] = {name: [] for name in HEADERS}
    for name, raw in message.raw_items():
        if name.title() in found:
            unfolded = " ".join(decoded(raw.encode("ascii", "surrogateescape"), "utf-8").split())
            found[name.title()].append(str(_AS_TEXT(name, unfolded)))
    return {name: ", ".join(values) for name, values in found.items() if any(values)}


def _add_part(mail: Mail, part: MIMEPart, is_shown: bool) -> None:
    """Each part is a body or an attachment, never both. Only the other forms of the same text are left out."""
    kind = part.get_content_type()
    if kind in _SEALED_TYPES:
        mail.bodies.append(Body("plain", SEALED))
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        parts = list(part.iter_parts())
        best = part.get_body(("html", "plain")) if kind == "multipart/alternative" else None
        for inner in parts:
            _add_part(mail, inner, is_shown and (best is None or any(best is each for each in inner.walk())))
    elif _is_body(part):
        if is_shown:
            mail.bodies.append(_body(part))
    else:
        mail.attachments.append(_attachment(part))


def _is_body(part: MIMEPart) -> bool:
    is_text = part.get_content_type() in ("text/plain", "text/html", "text/rtf", "message/delivery-status")
    is_broken = part.get_content_maintype() == "multipart"  # its boundary is missing, so it has no parts
    return (is_text or is_broken) and not part.is_attachment() and not part.get_filename()


def _body(part: MIMEPart) -> Body:
    if part.get_content_maintype() == "multipart":
        return Body("plain", "[this part of the message is damaged, and cannot be read]")
    text = decoded(_payload(part), part.get_content_charset() or "")
    if part.get_content_subtype() == "html":
        return Body("html", text)
    if part.get_content_subtype() == "rtf":
        return Body("rtf", text)
    if str(part.get_param("format")).lower() == "flowed":  # a line that ends in a space goes on in the next
        space = "" if str(part.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?m)^ ", "", text)
        text = re.sub(r"(?<!\n--) \r?\n(?:>+ ?)?(?=[^\r\n])", space, text)
    return Body("plain", text)


def _attachment(part: MIMEPart) -> tuple[str, bytes]:
    name, data, subtype = part.get_filename(), _payload(part), part.get_content_subtype()
    if subtype == "rfc822" and not (name or "").lower().endswith(".eml"):
        name = file_name(name or _headers(email.parser.BytesHeaderParser().parsebytes(data)).get("Subject", ""))
    return name or f"attachment.{_SUFFIXES.get(subtype, subtype if subtype.isalnum() else 'bin')}", data


def _payload(part: MIMEPart) -> bytes:
    if not part.is_multipart():
        data = part.get_payload(decode=True)
        return data if isinstance(data, bytes) else b""
    data = b"".join(inner.as_bytes() for inner in part.get_payload() if isinstance(inner, Message))
    if str(part.get("Content-Transfer-Encoding")).lower() == "base64":  # forbidden for a message, yet done
        return base64.b64decode(data + b"==")
    return data
