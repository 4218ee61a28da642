"""Tracked changes of whole paragraphs and rows.

A paragraph's formatting belongs to the mark at its end. When a mark goes, the text before it runs on into the next
paragraph and takes that one's formatting. The last mark of a cell or a document can be neither added nor removed.
"""

from collections import Counter

from lxml import etree

from foldergate.formats.package import Element, attribute, child, local_name, setting
from foldergate.formats.revising.editor import NewParagraph, ancestor, copied, made, paragraph_of, parent, remove
from foldergate.formats.revising.splicing import Draft
from foldergate.formats.revising.word.tracking import REVISIONS, Tracker, new_run, properties_of
from foldergate.processes.protocol import Unreadable

BLOCKS = ("{*}p", "{*}tbl", "{*}sdt", "{*}customXml", "{*}altChunk")
OF_THE_MARK = ("rPr", "sectPr", "pPrChange")
SINGLE_VALUES = ("text", "date", "comboBox", "dropDownList", "checkbox", "dataBinding", "lock", "docPartObj")
UNUSUAL = ("vanish", "strike", "dstrike", "vertAlign")


def neighbour(block: Element, *, after: bool) -> Element | None:
    return next(block.itersiblings(*BLOCKS, preceding=not after), None)


def is_paragraph(block: Element | None) -> bool:
    return block is not None and local_name(block) == "p"


def is_deleted(paragraph: Element) -> bool:
    return any(child(paragraph, "pPr", "rPr", name) is not None for name in ("del", "moveFrom"))


def outside_controls(block: Element, *, after: bool) -> Element:
    """What a new paragraph goes beside. It does not belong in a content control that holds one value."""
    while local_name(parent(block)) == "sdtContent" and neighbour(block, after=after) is None:
        control = parent(parent(block))
        if not any(child(control, "sdtPr", kind) is not None for kind in SINGLE_VALUES):
            break
        block = control
    return block


def usual_look(paragraph: Element) -> Element | None:
    """The formatting that most of the paragraph's plain text has."""
    lengths: Counter[bytes] = Counter()
    looks: dict[bytes, Element | None] = {}
    for text in paragraph.iter(*(str(made(paragraph, name).tag) for name in ("t", "delText"))):
        look = child(parent(text), "rPr")
        is_link = ancestor(text, "hyperlink") is not None or setting(look, "rStyle") == "Hyperlink"
        if paragraph_of(text) is paragraph and not is_link:
            key = b"" if look is None else etree.tostring(look)
            looks[key] = look
            lengths[key] += len(text.text or "")
    usual = looks[lengths.most_common(1)[0][0]] if lengths else child(paragraph, "pPr", "rPr")
    return None if usual is None else copied(usual, *UNUSUAL)


class Paragraphs:
    def __init__(self, tracker: Tracker) -> None:
        self._tracker = tracker

    def new(self, like: Element, model: Element | None, text: str) -> Element:
        """A paragraph with inserted text. Its mark is not yet marked."""
        paragraph = made(like, "p")
        if (properties := child(model, "pPr")) is not None:
            paragraph.append(copied(properties, "sectPr", "framePr", "vanish", *REVISIONS))
        if text:
            paragraph.append(self._tracker.mark(like, "ins"))
            paragraph[-1].append(new_run(like, None if model is None else usual_look(model), text))
        return paragraph

    def add(self, draft: Draft, beside: Element, new: list[Element], *, after: bool) -> None:
        is_at_end = after and is_paragraph(beside) and neighbour(beside, after=True) is None
        for paragraph in reversed(new) if after else new:
            (draft.add_after if after else draft.add_before)(beside, paragraph)
        if is_at_end and child(beside, "pPr", "rPr", "ins") is None and child(beside, "pPr", "sectPr") is None:
            # The last of them takes over the mark that was there.
            draft.change(beside)
            self._track_format(new[-1], was=beside)
            new = [beside, *new[:-1]]
        for paragraph in new:
            self._tracker.mark_paragraph(paragraph, "ins")

    def split(self, draft: Draft, last: Element) -> None:
        """Ends the paragraph after this element of it."""
        head = parent(last)
        if not is_paragraph(head):
            raise Unreadable("a paragraph cannot be split within a link or a content control")
        tail = made(head, "p")
        tail.extend([*head.iterchildren("{*}pPr"), *last.itersiblings()])
        if (properties := child(tail, "pPr")) is not None:
            head.insert(0, copied(properties, "sectPr", *REVISIONS))
        draft.add_after(head, tail)
        self._tracker.mark_paragraph(head, "ins")

    def join(self, draft: Draft, first: Element, last: Element) -> None:
        """With the empty ones between them. The result is formatted like the first."""
        between = [first]
        while (following := neighbour(between[-1], after=True)) is not last:
            if following is None or not is_paragraph(following):
                raise Unreadable("these paragraphs cannot be joined, since they do not follow each other in the file")
            between.append(following)
        if any(child(paragraph, "pPr", "sectPr") is not None for paragraph in between):
            raise Unreadable("these paragraphs cannot be joined, since a section ends between them")
        for paragraph in between:
            draft.change(paragraph)
            self._tracker.mark_paragraph(paragraph, "del")
        if _format(first) != _format(last):
            draft.change(last)
            was = copied(last)
            properties = properties_of(last, "pPr")
            properties[:] = [*_settings(first), *(each for each in properties if local_name(each) in OF_THE_MARK)]
            if child(properties, "pPrChange") is None:
                self._track_format(last, was)

    def remove(self, draft: Draft, paragraph: Element) -> None:
        """Its text is deleted already. Where the document needs its mark, it stays as an empty paragraph."""
        if child(paragraph, "pPr", "sectPr") is not None or _holds_a_figure(paragraph):
            return
        before, following = neighbour(paragraph, after=False), neighbour(paragraph, after=True)
        while before is not None and is_paragraph(before) and is_deleted(before):
            before = neighbour(before, after=False)
        draft.change(paragraph)
        if is_paragraph(following) or (following is not None and (before is None or is_paragraph(before))):
            self._tracker.mark_paragraph(paragraph, "del")
        elif before is not None and is_paragraph(before) and child(before, "pPr", "sectPr") is None:
            self.join(draft, before, paragraph)

    def new_row(self, model: Element, cells: list[list[NewParagraph]]) -> Element:
        row = made(model, "tr")
        row.extend(copied(each, "tblHeader", *REVISIONS) for each in model.iterchildren("{*}tblPrEx", "{*}trPr"))
        properties_of(row, "trPr").append(self._tracker.mark(row, "ins"))
        models = (cell for cell in model.iter("{*}tc") if ancestor(cell, "tr") is model)
        for old, new in zip(models, cells, strict=True):
            cell = made(row, "tc")
            cell.extend(copied(each, "vMerge", *REVISIONS) for each in old.iterchildren("{*}tcPr"))
            for each in new:
                cell.append(self.new(row, each.model.elements[-1] if each.model else old.find(".//{*}p"), each.text))
                self._tracker.mark_paragraph(cell[-1], "ins")
            row.append(cell)
        return row

    def remove_row(self, row: Element) -> None:
        kinds = Counter(attribute(mark, "fldCharType") for mark in row.iter("{*}fldChar"))
        if kinds["begin"] != kinds["end"]:
            raise Unreadable("the row holds a part of a field that goes on outside it")
        if any(each.get(key) == "restart" for each in row.iterfind("{*}tc/{*}tcPr/{*}vMerge") for key in each.attrib):
            raise Unreadable("a cell of the row is merged with the rows below it")
        if row.find(".//{*}commentReference") is not None:
            raise Unreadable("the row has a comment, which would be lost. Remove the text of its cells instead")
        for each in list(row.iter("{*}tr")):
            properties = properties_of(each, "trPr")
            if child(properties, "del") is None:
                properties.insert(
                    len(properties) - len(properties.findall("{*}trPrChange")), self._tracker.mark(row, "del")
                )
        self.delete_all(row)

    def delete_all(self, holder: Element) -> None:
        """The text and the paragraphs of a row or a note."""
        own = [
            each
            for each in holder.iter("{*}p", "{*}r")
            if ancestor(each, "r", "txbxContent") in (None, ancestor(holder, "r", "txbxContent"))
        ]
        self._tracker.delete([each for each in own if not is_paragraph(each)])
        for paragraph in filter(is_paragraph, own):
            self._tracker.mark_paragraph(paragraph, "del")

    def _track_format(self, paragraph: Element, was: Element) -> None:
        if _format(paragraph) != _format(was):
            change = self._tracker.mark(paragraph, "pPrChange")
            change.append(made(paragraph, "pPr"))
            change[0].extend(_settings(was))
            properties_of(paragraph, "pPr").append(change)


def accept_paragraph_end(draft: Draft, paragraph: Element) -> None:
    """Lets a paragraph whose mark is deleted run on into the next."""
    content = [each for each in paragraph if local_name(each) != "pPr"]
    following = neighbour(paragraph, after=True)
    if following is not None and is_paragraph(following):
        if content:
            draft.change(following)
            at = 0 if child(following, "pPr") is None else 1
            following[at:at] = content
        remove(paragraph)
    elif following is not None and not content:
        remove(paragraph)


def _holds_a_figure(paragraph: Element) -> bool:
    figures = paragraph.iter("{*}drawing", "{*}pict", "{*}object")
    return any(ancestor(figure, "del") is None for figure in figures)


def _settings(paragraph: Element) -> list[Element]:
    return [copied(each) for each in paragraph.iterfind("{*}pPr/*") if local_name(each) not in OF_THE_MARK]


def _format(paragraph: Element) -> list[tuple[str, list[tuple[str, str]]]]:
    return [(local_name(each), sorted(each.items())) for setting in _settings(paragraph) for each in setting.iter()]
