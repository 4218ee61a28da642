"""DOCX: a line a paragraph or table row, with its tracked changes either accepted or shown."""

from collections.abc import Iterable

from foldergate.formats.package import Part, local_name
from foldergate.formats.sources import Sourced
from foldergate.formats.transcript import Transcript
from foldergate.formats.word.blocks import Reader
from foldergate.formats.word.clauses import Clauses
from foldergate.formats.word.runs import CHANGES, NOTES, Document

CHANGES_ACCEPTED = "[this document has tracked changes, shown here as if accepted: see read_file(tracked_changes=true)]"
CHANGES_SHOWN = "[this document has tracked changes, shown here with their authors]"


def read(document: Part, transcript: Transcript, tracked_changes: bool = False) -> Document:
    """Returns what an edit needs to know besides the lines."""
    shared = Document(document, tracked_changes)
    reader = Reader(document, shared)
    others = {kind: document.related(kind) for kind in (*(f"{note}s" for note in NOTES), "header", "footer")}
    parts = (document, *(part for related in others.values() for part in related))
    if any(map(_has_changes, parts)):
        transcript.add(CHANGES_SHOWN if tracked_changes else CHANGES_ACCEPTED)
    clauses = Clauses(transcript)
    for line in reader.lines(document.root, document):
        clauses.add(line)
    extras = {f"{kind}s": [text for part in others[f"{kind}s"] for text in reader.notes(kind, part)] for kind in NOTES}
    for kind in ("header", "footer"):
        texts = (line.text for part in others[kind] for line in reader.lines(part.root, part))
        extras[f"{kind}s"] = _without_repeats(texts)
    for label, lines in extras.items():
        if lines:
            transcript.mark(label)
            transcript.extend(lines)
    return shared


def _without_repeats(lines: Iterable[str]) -> list[str]:
    """First, odd and even pages mostly repeat each other."""
    repeats: dict[str, list[str]] = {}
    for line in lines:
        repeats.setdefault(line, []).append(line)
    for first, *others in repeats.values():
        if isinstance(first, Sourced):
            first.copies = others
    return list(repeats)


def _has_changes(part: Part) -> bool:
    namespace = str(part.root.tag).removesuffix(local_name(part.root))  # a drawing's outline has a moveTo too
    return any(True for _ in part.root.iter(*(namespace + name for name in CHANGES)))
