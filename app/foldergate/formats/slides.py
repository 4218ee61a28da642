"""PPTX: slides in the order shown, with their groups, tables, charts, notes and comments."""

from collections.abc import Iterator

from foldergate.formats import drawings
from foldergate.formats.package import Element, Part, attribute, child, local_name
from foldergate.formats.transcript import Transcript

TITLES = ("title", "ctrTitle")
FURNITURE = ("sldNum", "sldImg")


def read(presentation: Part, transcript: Transcript) -> None:
    for number, entry in enumerate(presentation.root.iterfind("{*}sldIdLst/{*}sldId"), 1):
        slide = presentation.follow(attribute(entry, "id"))
        titles = (shape for shape in slide.root.iter("{*}sp") if _placeholder(shape) in TITLES)
        topic = " ".join(line for shape in titles for line in drawings.paragraphs(shape))
        transcript.mark(f"slide {number}", "hidden" if slide.root.get("show") in ("0", "false") else "", topic)
        transcript.extend(list(_shapes(slide.root, slide)) or ["[no text on this slide]"])
        for notes in slide.related("notesSlide"):
            if lines := list(_shapes(notes.root, notes)):
                transcript.extend(["[notes]", *lines])
        for comments in slide.related("comments"):
            older = (text.text for text in comments.root.iterfind("{*}cm/{*}text"))
            transcript.extend(f"[comment: {text}]" for text in (*older, *drawings.paragraphs(comments.root)))


def _shapes(parent: Element, part: Part) -> Iterator[str]:
    for element in sorted(parent, key=lambda shape: _placeholder(shape) not in TITLES):
        match local_name(element):
            case "sp":
                if _placeholder(element) not in FURNITURE:
                    yield from drawings.paragraphs(element)
            case "pic":
                yield drawings.picture(child(element, "nvPicPr", "cNvPr"))
            case "tr":
                yield drawings.table_row(map(drawings.paragraphs, element.iterchildren("{*}tc")))
            case "graphicData":
                yield from drawings.graphic(element, part)
                yield from _shapes(element, part)
            case "Fallback":  # a second copy, for older programs
                pass
            case _:
                yield from _shapes(element, part)


def _placeholder(shape: Element) -> str | None:
    placeholder = child(shape, "nvSpPr", "nvPr", "ph")
    return None if placeholder is None else placeholder.get("type")
