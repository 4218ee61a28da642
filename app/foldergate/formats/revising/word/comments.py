"""Adds a comment to a document's part for comments, which is made if there is none."""

import posixpath
from itertools import count

from lxml import etree

from foldergate.formats.package import Element, Part
from foldergate.formats.revising.editor import made
from foldergate.formats.revising.splicing import appended, whole
from foldergate.formats.revising.word.tracking import Tracker, new_run, valued

CONTENT_TYPES = "[Content_Types].xml"
MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.comments+xml"
LINKS = "http://schemas.openxmlformats.org/package/2006/relationships"


def anchor(tracker: Tracker, number: str, first: Element, last: Element) -> None:
    """Puts the comment on the text from one element to another."""
    start, end = (valued(first, f"commentRange{edge}", id=number) for edge in ("Start", "End"))
    first.addprevious(start)
    last.addnext(end)
    tracker.lift(start)
    tracker.lift(end)
    reference = made(first, "r")
    reference.append(valued(first, "commentReference", id=number))
    end.addnext(reference)


def parts_with(main: Part, tracker: Tracker, number: str, text: str) -> dict[str, bytes | None]:
    like = main.root
    initials = "".join(name[0] for name in tracker.author.split()[:3]).upper()
    comment = valued(like, "comment", id=number, author=tracker.author, date=tracker.date, initials=initials)
    for line in text.splitlines():
        comment.append(made(like, "p"))
        comment[-1].append(new_run(like, None, line))
    for part in main.related("comments"):
        return {part.name: appended(part, comment)}
    root = etree.Element(made(like, "comments").tag, nsmap={"w": etree.QName(like).namespace or ""})
    root.append(comment)
    folder = posixpath.dirname(main.name)
    names = (posixpath.join(folder, f"comments{suffix or ''}.xml") for suffix in count())
    name = next(name for name in names if name not in main.package)
    return {name: whole(root), **_declared(main, name), **_linked(main, name)}


def _declared(main: Part, name: str) -> dict[str, bytes]:
    types = Part(main.package, CONTENT_TYPES)
    if any(each.get("PartName") == f"/{name}" for each in types.root):
        return {}
    entry = made(types.root, "Override")
    entry.attrib.update({"PartName": f"/{name}", "ContentType": MEDIA_TYPE})
    return {CONTENT_TYPES: appended(types, entry)}


def _linked(main: Part, name: str) -> dict[str, bytes]:
    # Strict and transitional files name the kinds of link differently.
    kinds = (each.get("Type", "") for each in Part(main.package, "_rels/.rels").root)
    kind = next(kind for kind in kinds if kind.endswith("/officeDocument")).removesuffix("officeDocument") + "comments"
    link_id = next(f"rId{number}" for number in count(1) if f"rId{number}" not in main.links)
    link = etree.Element(f"{{{LINKS}}}Relationship", Id=link_id, Type=kind, Target=posixpath.basename(name))
    folder, base = posixpath.split(main.name)
    listing = posixpath.join(folder, "_rels", f"{base}.rels")
    if listing in main.package:
        return {listing: appended(Part(main.package, listing), link)}
    root = etree.Element(f"{{{LINKS}}}Relationships", nsmap={None: LINKS})
    root.append(link)
    return {listing: whole(root)}
