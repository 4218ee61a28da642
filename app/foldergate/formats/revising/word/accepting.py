"""Accepts the marks of an edit. An untracked edit is a tracked one that is accepted at once."""

from foldergate.formats.package import Element, local_name
from foldergate.formats.revising.editor import ancestor, parent, remove
from foldergate.formats.revising.splicing import Draft
from foldergate.formats.revising.word.paragraphs import accept_paragraph_end
from foldergate.formats.word.runs import CHANGES
from foldergate.processes.protocol import Unreadable


def accept(draft: Draft, marks: list[Element]) -> None:
    ended = set()
    for mark in marks:
        holder = mark.getparent()
        if holder is None:
            continue
        if local_name(mark) == "del" and local_name(holder) == "trPr":
            _remove_row(draft, parent(holder))
        elif local_name(mark) == "del" and local_name(holder) == "rPr":
            ended.add(parent(parent(holder)))
        elif local_name(mark) == "ins":
            for run in list(mark):
                mark.addprevious(run)
        remove(mark)
        while len(holder) == 0 and local_name(holder) in (*CHANGES, "hyperlink", "rPr", "pPr", "trPr"):
            emptied, holder = holder, parent(holder)
            remove(emptied)
    for paragraph in [each for each in draft.part.root.iter("{*}p") if each in ended]:
        accept_paragraph_end(draft, paragraph)


def _remove_row(draft: Draft, row: Element) -> None:
    starts, ends = (len(row.findall(f".//{{*}}bookmark{edge}")) for edge in ("Start", "End"))
    if starts != ends:
        raise Unreadable("a bookmark starts or ends in the row, so it can be removed only as a tracked change")
    table = ancestor(row, "tbl")
    remove(row)
    if table is not None and table.find(".//{*}tr") is None:
        draft.change(table)
        remove(table)
