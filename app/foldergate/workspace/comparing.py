"""Compares the texts of two files or versions, in a helper process."""

from contextlib import suppress

from foldergate.errors import Refusal, TimedOut
from foldergate.formats.sections import Section
from foldergate.processes.helper import Job
from foldergate.processes.protocol import Unreadable
from foldergate.workspace.amounts import EDITABLE_BYTES, show_size
from foldergate.workspace.call import FileCall
from foldergate.workspace.content import Content
from foldergate.workspace.paths import show
from foldergate.workspace.results import Comparison, Difference
from foldergate.workspace.text import DocumentText

_TOO_UNLIKE = "The texts are too long and too unlike each other to compare within the limits of a call."


def compare(call: FileCall, old: Content, new: Content, offset: int, limit: int) -> Comparison:
    call.expect_slow_work()
    texts = [_whole_text(old), _whole_text(new)]
    is_document = isinstance(old.text(), DocumentText) or isinstance(new.text(), DocumentText)
    arguments = texts, [_sections(old), _sections(new)], is_document, offset, limit
    job = Job("foldergate.formats.differences.words:compare", arguments, call.workspace.sandboxes.for_parsing())
    try:
        total, found = call.workspace.pool.run(job, *call.job).details
    except TimedOut:
        raise TimedOut(_TOO_UNLIKE) from None
    except Unreadable:  # the job has met its limit of memory or of processor time
        raise Unreadable(_TOO_UNLIKE) from None
    differences = [
        Difference(place, old_line, new_line, [tuple(piece) for piece in pieces])
        for place, old_line, new_line, pieces in found
    ]
    return Comparison(old.text().version, new.text().version, differences, total)


def _whole_text(file: Content) -> str:
    text = file.text()
    if text.size > EDITABLE_BYTES:
        message = f"{show(file.path)} has more than {show_size(EDITABLE_BYTES)} of text, which is too much to compare."
        raise Refusal(message, "too large")
    return "".join(block for _, block in text.blocks())


def _sections(file: Content) -> list[Section]:
    with suppress(Refusal):  # without an outline, a difference is placed by its line alone
        return file.outline().sections
    return []
