"""OpenDocument text (ODT) and presentations (ODP)."""

from foldergate.formats.opendocument.body import Reader
from foldergate.formats.package import Element, Package, Part, attribute, child
from foldergate.formats.prose.lines import write, write_appendices
from foldergate.formats.transcript import Transcript
from foldergate.formats.word import CHANGES_ACCEPTED, CHANGES_SHOWN
from foldergate.processes.protocol import Unreadable


def read(package: Package, transcript: Transcript, tracked_changes: bool = False) -> None:
    content = Part(package, "content.xml").root
    common = Part(package, "styles.xml").root if "styles.xml" in package else content
    reader = Reader(package, common, content, tracked_changes)
    if (text := child(content, "body", "text")) is not None:
        if reader.changes:
            transcript.add(CHANGES_SHOWN if tracked_changes else CHANGES_ACCEPTED)
        write(reader.lines(text), transcript)
        margins = Reader(package, common, common, tracked_changes)
        for name in ("header", "footer"):
            areas = common.iterfind("{*}master-styles/{*}master-page/*")
            shown = (each for each in areas if f"}}{name}" in str(each.tag) and attribute(each, "display") != "false")
            reader.appendices[f"{name}s"] = list(dict.fromkeys(line for each in shown for line in margins.lines(each)))
        write_appendices(reader.appendices, transcript)
    elif (presentation := child(content, "body", "presentation")) is not None:
        for number, slide in enumerate(presentation.iterchildren("{*}page"), 1):
            _slide(reader, number, slide, transcript)
    else:
        raise Unreadable("it is an OpenDocument file, but not a text, a spreadsheet or a presentation")


def _slide(reader: Reader, number: int, slide: Element, transcript: Transcript) -> None:
    titles = [shape for shape in slide if attribute(shape, "class") == "title"]
    title = [line.text for shape in titles for line in reader.lines([shape])]
    others = [line.text for line in reader.lines(shape for shape in slide if shape not in titles)]
    is_hidden = reader.styles.of("drawing-page", attribute(slide, "style-name")).get("visibility") == "hidden"
    transcript.mark(f"slide {number}", "hidden" if is_hidden else "", " ".join(title))
    transcript.extend([*title, *others] or ["[no text on this slide]"])
    if notes := [line.text for each in slide.iterchildren("{*}notes") for line in reader.lines(each)]:
        transcript.extend(["[notes]", *notes])
