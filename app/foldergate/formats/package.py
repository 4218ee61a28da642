"""The zip of XML parts that Office and OpenDocument files are made of.

Elements and attributes are matched by local name, because strict and transitional files use different namespaces.
"""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator
from functools import cached_property
from typing import IO, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from foldergate.processes.protocol import Unreadable

Element: TypeAlias = etree._Element

MANIFEST = "META-INF/manifest.xml"
MAX_UNPACKED_BYTES = 2**30
MAX_RATIO = 250  # ordinary XML packs about 20 to 1, and the most repetitive sheets about 100 to 1
SMALL_PART_BYTES = 16 * 2**20
NOT_IN_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Package:
    def __init__(self, data: bytes, outer: "Package | None" = None) -> None:
        """What is unpacked from an embedded file counts against the limit of the `outer` one."""
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        self._members = {member_key(member.filename): member for member in self._archive.infolist()}
        self._outer = outer
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._members

    def is_encrypted(self) -> bool:
        """As OpenDocument does it. An encrypted file of Microsoft Office is no zip archive."""
        manifest = Part(self, MANIFEST).root if MANIFEST in self else None
        return "encrypted-package" in self or (
            manifest is not None and manifest.find(".//{*}encryption-data") is not None
        )

    def open(self, name: str, again: bool = False) -> IO[bytes]:
        """With `again`, this is the second pass of a reader that needs two, and is not counted twice."""
        member = self._members[name.lower()]
        # zipfile never yields more than the size that is declared
        unpacked = self._count(0 if again else member.file_size)
        explosive = member.file_size > max(SMALL_PART_BYTES, MAX_RATIO * member.compress_size)
        if explosive or unpacked > MAX_UNPACKED_BYTES:
            raise Unreadable(f"it is explosively compressed and would unpack to {unpacked // 2**20:,} MiB or more")
        return self._archive.open(member)

    def _count(self, size: int) -> int:
        self._unpacked += size
        return self._outer._count(size) if self._outer else self._unpacked


class Link(NamedTuple):
    kind: str
    target: str
    external: bool


class Part:
    def __init__(self, package: Package, name: str) -> None:
        self.package = package
        self.name = name

    @cached_property
    def root(self) -> Element:
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
        with self.package.open(self.name) as stream:
            return etree.parse(stream, parser).getroot()

    def read(self) -> bytes:
        with self.package.open(self.name) as stream:
            return stream.read()

    def stream(self, *names: str, again: bool = False) -> Iterator[Element]:
        """The elements of these names, each dropped after use so that a large part needs little memory."""
        with self.package.open(self.name, again) as stream:
            tags = [f"{{*}}{name}" for name in names]
            for _, element in etree.iterparse(stream, tag=tags, resolve_entities=False, remove_comments=True):
                yield element
                element.clear()
                if (previous := element.getprevious()) is not None and previous.tag == element.tag:
                    next(element.iterancestors()).remove(previous)

    @cached_property
    def links(self) -> dict[str, Link]:
        folder, base = posixpath.split(self.name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        links = {}
        for link in Part(self.package, listing).root if listing in self.package else ():
            target, external = link.get("Target", ""), link.get("TargetMode") == "External"
            if not external:
                target = posixpath.normpath(posixpath.join("/", folder, target.replace("\\", "/"))).lstrip("/")
                target = target if target in self.package else unquote(target)
            links[link.get("Id", "")] = Link(link.get("Type", "").rpartition("/")[2], target, external)
        return links

    def follow(self, link_id: str) -> "Part":
        return Part(self.package, self.links[link_id].target)

    def linked(self, link_id: str) -> "Part | None":
        """The part that this link leads to, unless it is missing or in another file."""
        link = self.links.get(link_id)
        return self.follow(link_id) if link and not link.external and link.target in self.package else None

    def related(self, kind: str) -> list["Part"]:
        targets = (link.target for link in self.links.values() if link.kind == kind and not link.external)
        return [Part(self.package, target) for target in targets if target in self.package]


def check_is_storable(text: str) -> None:
    if found := NOT_IN_XML.search(text):
        raise Unreadable(f"the new text has the control character U+{ord(found[0]):04X}, which a document cannot hold")


def member_key(name: str) -> str:
    """Names of parts ignore case, and some programs write them with backslashes."""
    return name.replace("\\", "/").lower()


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element | None, name: str) -> str:
    """The value of a prefixed attribute, such as w:val or r:id; empty if it or the element is missing."""
    suffix = "}" + name
    return next((value for key, value in element.items() if key.endswith(suffix)), "") if element is not None else ""


def child(element: Element | None, *path: str) -> Element | None:
    for name in path:
        if element is not None:
            element = next(element.iterchildren(f"{{*}}{name}"), None)
    return element


def setting(element: Element | None, *path: str) -> str:
    """The value of a Word property, which is the w:val of the element at this path."""
    return attribute(child(element, *path), "val")


def is_set(element: Element | None, name: str) -> bool:
    """Whether an attribute with no prefix, such as hidden="1", is there and true."""
    return element is not None and element.get(name) in ("1", "true")


def is_on(switch: Element | None) -> bool:
    """Whether a property such as <strike/> is there, and not turned off by its value."""
    return switch is not None and (attribute(switch, "val") or switch.get("val")) not in ("0", "false", "off")
