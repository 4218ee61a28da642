"""The job that edits a Word or PowerPoint file."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from foldergate.formats import slides, word
from foldergate.formats.names import COMPOUND_FILE, ZIP
from foldergate.formats.package import Package, Part, check_is_storable, local_name
from foldergate.formats.repacking import repack
from foldergate.formats.revising import protection
from foldergate.formats.revising.editor import Editor
from foldergate.formats.revising.lines import Blocks, Character, characters_of
from foldergate.formats.revising.revision import Revision
from foldergate.formats.revising.slides import SlideEditor
from foldergate.formats.revising.word import WordEditor
from foldergate.formats.revising.words import shared_length
from foldergate.formats.sources import Sourced
from foldergate.formats.transcript import cleaned
from foldergate.processes.protocol import Reply, Unreadable

MAX_REPLACEMENTS = 10_000


def edit(data: bytes, old: str, new: str, replace_all: str, author: str, track_changes: str, comment: str) -> Reply:
    """`replace_all` and `track_changes` are on unless they are empty.

    The details have the text before and after, where those differ, and remarks. The body is the new file.
    If `old` is not there, or is there more often than it may be, they have only the text before.
    """
    check_is_storable(new + comment)
    old, new = cleaned(old), cleaned(new)
    main, transcript = _main_part(data), Blocks()
    editor: Editor
    if local_name(main.root) == "document":
        protection.check_document(main, is_tracked=bool(track_changes), changes_text=old != new)
        editor = WordEditor(main, word.read(main, transcript), author, is_tracked=bool(track_changes))
    elif comment:
        raise Unreadable("a comment can be added only to a Word document")
    else:
        protection.check_presentation(main)
        slides.read(main, transcript)
        editor = SlideEditor()
    text = transcript.text()
    places = [each.start() for each in re.finditer(re.escape(old), text)]
    if not places or (not replace_all and text.find(old, places[0] + 1) >= 0):
        return Reply({"before": text})
    if len(places) > MAX_REPLACEMENTS:
        raise Unreadable(f"old_text occurs over {MAX_REPLACEMENTS:,} times")

    _rewrite(editor, transcript, places, old, new, comment)
    if not (parts := editor.finish()):
        raise Unreadable(
            "new_text differs only in what is not typed text, such as empty lines, # or automatic numbers, which "
            "follow from a paragraph's place and style"
        )
    content = repack(data, parts)
    after = _text_of(content)
    details = {
        "before": text,
        "after": after,
        "stretches": list(_changed(text, after)),
        "remarks": list(editor.remarks),
    }
    return Reply(details, content)


def _rewrite(editor: Editor, transcript: Blocks, places: list[int], old: str, new: str, comment: str) -> None:
    text, blocks = transcript.text(), transcript.blocks
    starts = [0, *accumulate(len(block.text) + 1 for block in blocks)]
    revision = Revision(editor, blocks, has_headings=isinstance(editor, WordEditor))
    for indexes, within in reversed(list(_groups(starts, places, len(old)))):
        if comment and isinstance(editor, WordEditor) and within[0] == places[0]:
            shown = [each for at in indexes for each in (*characters_of(blocks[at]), Character("\n"))]
            sources = [source for at in indexes if isinstance(source := blocks[at].source, Sourced)]
            if not sources:
                raise Unreadable("a comment needs typed text to be attached to")
            editor.comment(comment, sources[0].part, shown[places[0] - starts[indexes.start] :][: len(old)])
        edges = [starts[indexes.start], *(edge for at in within for edge in (at, at + len(old))), starts[indexes.stop]]
        rewritten = new.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
        revision.rewrite(indexes, rewritten.removesuffix("\n").split("\n"))


def _main_part(data: bytes) -> Part:
    if data.startswith(COMPOUND_FILE):
        raise Unreadable(
            "it is encrypted, or in the format of Office 2003. Save a copy without a password, as a new file"
        )
    mains = Part(Package(data), "").related("officeDocument") if data.startswith(ZIP) else []
    if not mains or mains[0].name.endswith(".bin") or local_name(mains[0].root) not in ("document", "presentation"):
        raise Unreadable("it is damaged, or not the kind of file that its name says")
    return mains[0]


def _text_of(data: bytes) -> str:
    """Reading the result shows that it can be read, and gives the numbers that its paragraphs now have."""
    main, transcript = _main_part(data), Blocks()
    if local_name(main.root) == "document":
        word.read(main, transcript)
    else:
        slides.read(main, transcript)
    return transcript.text()


def _changed(before: str, after: str) -> Iterator[tuple[int, int]]:
    """Where the new text differs from the old."""
    remark = f"{word.CHANGES_ACCEPTED}\n"
    old, new = (text.removeprefix(remark).split("\n") for text in (before, after))
    starts = list(accumulate((len(line) + 1 for line in new), initial=len(remark) if after.startswith(remark) else 0))
    for kind, a, b, c, d in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "replace" and b - a == d - c:
            for line, at in zip(old[a:b], range(c, d), strict=True):
                yield starts[at] + shared_length(line, new[at]), starts[at + 1]
        elif kind != "equal":
            yield starts[c], starts[d]


def _groups(starts: list[int], places: list[int], length: int) -> Iterator[tuple[range, list[int]]]:
    """The blocks that the places touch, with those places. A line's end counts to the next, which it may join."""
    indexes, within = range(0), list[int]()
    for at in places:
        first = bisect_right(starts, at) - 1
        stop = min(bisect_right(starts, at + length), len(starts) - 1)
        if within and first >= indexes.stop:
            yield indexes, within
            within = []
        indexes = range(indexes.start if within else first, stop)
        within.append(at)
    yield indexes, within
