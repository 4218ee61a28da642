"""What kind of file this is, by its name and its first bytes. Importing this loads no parser."""

import re
from enum import StrEnum

HEAD_BYTES = 512  # how much of a file `kind_of` needs
COMPOUND_FILE = bytes.fromhex("d0cf11e0a1b11ae1")  # Office 97 files, Outlook's messages, and encrypted newer files
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
PDF = b"%PDF-"
TIFF = (b"II*\0", b"II+\0", b"MM\0*", b"MM\0+")
RTF = b"{\\rtf"
MARKUP = re.compile(rb"(\xef\xbb\xbf)?\s*<(!doctype|!--|\?xml|html|head|meta|style|body|table|div|h1|p)", re.IGNORECASE)
MAIL_HEADERS = re.compile(rb"(\xef\xbb\xbf)?(From .*\n)?([\w-]+:.*\n([ \t].*\n)*)+")

# These are text too, so that they can be written as they are, but they are read as documents.
SAVED_AS_TEXT = (".eml", ".rtf")
_MAIL = (".eml", ".msg")
_DOCUMENTS = frozenset(
    {
        *SAVED_AS_TEXT,
        *(".pdf", ".ipynb", ".epub"),
        *(".docx", ".docm", ".dotx", ".dotm", ".doc", ".odt", ".ott"),
        *(".pptx", ".pptm", ".ppsx", ".ppsm", ".potx", ".potm", ".ppt", ".odp", ".otp"),
        *(".xlsx", ".xlsm", ".xltx", ".xltm", ".xlsb", ".xls", ".ods", ".ots"),
    }
)
# Zip archives and compound files that belong to a program, and hold nothing that a person would read.
_PROGRAMS_FILES = frozenset(
    {
        *(".jar", ".war", ".ear", ".aar", ".apk", ".ipa", ".whl", ".egg", ".nupkg", ".vsix", ".xpi", ".npz", ".pt"),
        *(".pth", ".pages", ".numbers", ".key", ".sketch", ".vsdx", ".xps", ".odg", ".3mf"),
        *(".db", ".msi", ".msp", ".suo", ".vsd", ".pub", ".mpp"),
    }
)
_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II[*+]\0|MM\0[*+]", re.DOTALL)
# The name of a zip archive's first member starts at byte 30.
_PACKAGE = re.compile(
    rb"PK.{28}(\[Content_Types]\.xml|_rels/|docProps/|mimetype"
    rb"|(word|xl|ppt|customXml)/[\w/.]+\.(xml|rels|bin))",
    re.DOTALL,
)
_MAC_ATTRIBUTES = b"\0\x05\x16\x07"  # macOS keeps those of a.docx in ._a.docx on other systems' disks


class Kind(StrEnum):
    DOCUMENT = "document"
    CONTAINER = "container"  # it has members, and a text of its own like a document
    PICTURE = "picture"
    LOCK_FILE = "lock file"
    PLAIN = "plain"  # text or binary, as its encoding tells


def kind_of(name: str, head: bytes) -> Kind:
    """`name` may be a path, and `head` is the first HEAD_BYTES of the file. The content decides where it can."""
    name = name.rpartition("/")[2]
    suffix = suffix_of(name)
    if _PICTURE.match(head):
        return Kind.PICTURE
    if head.startswith((PDF, RTF)):
        return Kind.DOCUMENT
    if head.startswith((*ZIP, COMPOUND_FILE)):
        return _kind_of_bundle(suffix, head)
    if is_lock_file(name) and (suffix in _DOCUMENTS or b"\0" in head or name.endswith("#")):
        return Kind.LOCK_FILE
    if head.startswith(_MAC_ATTRIBUTES):
        return Kind.PLAIN
    if suffix == ".eml":
        return Kind.CONTAINER
    if suffix == ".doc" and b"\0" not in head and not MARKUP.match(head) and not is_web_archive(head):
        return Kind.PLAIN  # README.DOC is older than Word
    return Kind.DOCUMENT if suffix in _DOCUMENTS else Kind.PLAIN


def is_document(name: str) -> bool:
    """By the name alone, for a file that is not open or not there yet."""
    return suffix_of(name) in _DOCUMENTS


def is_named_as_container(name: str) -> bool:
    return suffix_of(name) in (".zip", *_MAIL)


def is_archive(name: str, kind: Kind) -> bool:
    """A container that, unlike a mail, has no text of its own."""
    return kind is Kind.CONTAINER and suffix_of(name) not in _MAIL


def is_web_archive(head: bytes) -> bool:
    """A page in the form of a mail, as wikis export for Word. A report, too, may start with "From: 1 January"."""
    headers = MAIL_HEADERS.match(head)
    return headers is not None and b"mime-version:" in headers[0].lower()


def is_lock_file(name: str) -> bool:
    """Whether the name is one that Office or LibreOffice gives to the file that says who has a document open."""
    return name.rpartition("/")[2].startswith(("~$", ".~lock."))


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _kind_of_bundle(suffix: str, head: bytes) -> Kind:
    if suffix in _PROGRAMS_FILES:
        return Kind.PLAIN
    if head.startswith(COMPOUND_FILE):
        return Kind.CONTAINER if suffix in _MAIL else Kind.DOCUMENT
    return Kind.DOCUMENT if suffix in _DOCUMENTS or _PACKAGE.match(head) else Kind.CONTAINER
