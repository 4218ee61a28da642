"""Changes a Word document, as tracked changes."""

from foldergate.formats.package import Element, Part, attribute, child, local_name, setting
from foldergate.formats.revising import protection
from foldergate.formats.revising.editor import (
    Editor,
    NewParagraph,
    ancestor,
    copied,
    paragraph_of,
    parent,
    remove,
    stretches,
)
from foldergate.formats.revising.lines import Character
from foldergate.formats.revising.splicing import Draft
from foldergate.formats.revising.word import comments
from foldergate.formats.revising.word.accepting import accept
from foldergate.formats.revising.word.fields import Fields, cuts_into
from foldergate.formats.revising.word.paragraphs import Paragraphs, outside_controls
from foldergate.formats.revising.word.text import change_words, check_is_text
from foldergate.formats.revising.word.tracking import Tracker, new_run, properties_of, valued
from foldergate.formats.revising.words import NEW_PARAGRAPH, Change
from foldergate.formats.sources import ParagraphText, RowText
from foldergate.formats.word.runs import Document
from foldergate.processes.protocol import Unreadable

NOTE_MARKS = ("{*}footnoteReference", "{*}endnoteReference")


class WordEditor(Editor):
    def __init__(self, main: Part, document: Document, author: str, *, is_tracked: bool) -> None:
        super().__init__()
        self._main = main
        self._document = document
        self._is_tracked = is_tracked
        self._tracker = Tracker(main, author)
        self._fields = Fields(document.fields_around, self._tracker)
        self._paragraphs = Paragraphs(self._tracker)
        self._emptied: list[ParagraphText] = []
        self._boxes: dict[Element, Draft] = {}  # the figures whose text box was changed
        self._comment: tuple[str, Part, list[Character], int] | None = None

    def replace(self, paragraph: ParagraphText, change: Change) -> None:
        draft = self.draft(paragraph.part)
        for node, _, _ in stretches(change.removed):
            check_is_text(node)
            if local_name(node) == "commentReference":
                self.remarks["a comment on the changed text is kept"] = None
            else:
                self._open(draft, node)
        insertion, look = change_words(self._tracker, self._fields, paragraph.elements[-1], change)
        if insertion is not None:
            self._open(draft, insertion)
            first, *others = change.text.split(NEW_PARAGRAPH)
            for text in reversed(others):
                self._insert(insertion, look, text)
                self._paragraphs.split(draft, insertion)
            if first:
                insertion.append(new_run(insertion, look, first))
            else:
                remove(insertion)

    def add_paragraphs(self, part: Part, beside: Element, new: list[NewParagraph], *, after: bool) -> None:
        draft, beside = self.draft(part), outside_controls(beside, after=after)
        self._check(draft, beside)
        self._check_is_outside_fields(beside, after)
        elements = []
        for text, model, level in new:
            elements.append(self._paragraphs.new(beside, model.elements[-1] if model else None, text))
            if level and not model:
                properties_of(elements[-1], "pPr").append(valued(beside, "pStyle", val=self._heading_style(level)))
        self._paragraphs.add(draft, beside, elements, after=after)

    def remove_paragraph(self, paragraph: ParagraphText) -> None:
        if ancestor(paragraph.elements[-1], "footnote", "endnote") is not None and paragraph.label:
            raise Unreadable("a note is removed by removing its mark from the text")
        self._check(self.draft(paragraph.part), paragraph.elements[-1])
        self._emptied.append(paragraph)

    def join(self, first: ParagraphText, second: ParagraphText) -> None:
        draft = self.draft(first.part)
        self._check(draft, first.elements[-1])
        self._check_is_outside_fields(first.elements[-1], after=True)
        self._paragraphs.join(draft, first.elements[-1], second.elements[-1])

    def add_row(self, beside: RowText, model: RowText, cells: list[list[NewParagraph]], *, after: bool) -> None:
        draft = self.draft(beside.part)
        self._check(draft, beside.element)
        below = next(beside.element.itersiblings("{*}tr"), None) if after else beside.element
        merges = [] if below is None else below.findall("{*}tc/{*}tcPr/{*}vMerge")
        if any(attribute(merge, "val") != "restart" for merge in merges):
            raise Unreadable("a row cannot be added between rows whose cells are merged")
        (draft.add_after if after else draft.add_before)(beside.element, self._paragraphs.new_row(model.element, cells))

    def remove_row(self, row: RowText) -> None:
        draft = self.draft(row.part)
        self._check(draft, row.element)
        for content in row.element.iter("{*}sdtContent"):
            protection.check_controls(content)
        draft.change(row.element)
        for field in row.element.findall(".//{*}fldSimple"):
            self._fields.runs(field)
        self._paragraphs.remove_row(row.element)

    def comment(self, text: str, part: Part, characters: list[Character]) -> None:
        """It goes on the changes that follow this call, or on these characters if there are none."""
        self._comment = text, part, characters, len(self._tracker.marks)

    def finish(self) -> dict[str, bytes | None]:
        for paragraph in reversed(self._emptied):
            self._paragraphs.remove(self.draft(paragraph.part), paragraph.elements[-1])
        added = self._add_comment(*self._comment) if self._comment else {}
        self._remove_notes()
        for draft in self._drafts.values():
            marks = [mark for mark in self._tracker.marks if draft.part.root in mark.iterancestors()]
            accept(draft, [mark for mark in marks if not self._is_tracked or self._takes_back(mark)])
        if self._is_tracked and self._tracker.marks:
            self.remarks[f"tracked as a change by {self._tracker.author}, to be accepted or rejected in Word"] = None
        for figure, draft in self._boxes.items():
            self._update_fallback(draft, figure)
        return super().finish() | added

    def _insert(self, before: Element, look: Element | None, text: str) -> None:
        if text:
            insertion = self._tracker.mark(before, "ins")
            insertion.append(new_run(before, look, text))
            before.addnext(insertion)

    def _open(self, draft: Draft, node: Element) -> None:
        """Before the text at this node is changed."""
        self._check(draft, node)
        draft.change(paragraph_of(node))
        placeholder = child(ancestor(node, "sdt"), "sdtPr", "showingPlcHdr")
        if placeholder is not None:  # otherwise Word would take the new text for a prompt too
            draft.change(parent(placeholder))
            remove(placeholder)

    def _check(self, draft: Draft, element: Element) -> None:
        if ancestor(element, "comment") is not None:
            raise Unreadable("the text is in somebody's comment. Answer it with a comment on the text that it is about")
        protection.check_controls(element)
        for figure in element.iterancestors("{*}AlternateContent"):
            if figure.find(".//{*}txbxContent") is not None:
                self._boxes[figure] = draft
            elif local_name(parent(figure)) != "r":
                raise Unreadable("the file stores this text twice, for different versions of Word")

    def _check_is_outside_fields(self, block: Element, after: bool) -> None:
        """For a field that runs over several paragraphs, as a table of contents does."""
        for node in block.iter("{*}t"):
            for field in self._document.fields_around.get(node, ()):
                edge = field.end if after else field.begin
                if edge is None or block not in edge.iterancestors():
                    raise cuts_into(field)

    def _heading_style(self, level: int) -> str:
        for styles in self._main.related("styles"):
            for style in styles.root.iterchildren("{*}style"):
                if setting(style, "name").lower() == f"heading {level}":
                    return attribute(style, "styleId")
        raise Unreadable(f"it has no style for headings of level {level}. Leave out the #, or use a level that it has")

    def _takes_back(self, mark: Element) -> bool:
        """As in Word, what an author deletes from their own insertion leaves no trace."""
        holder = parent(mark)
        is_own = local_name(holder) == "ins" and attribute(holder, "author") == self._tracker.author
        return is_own and local_name(mark) == "del"

    def _remove_notes(self) -> None:
        """Those whose mark in the text is deleted."""
        for mark in [each for each in self._tracker.marks if local_name(each) == "del"]:
            for reference in mark.iter(*NOTE_MARKS):
                kind = local_name(reference).removesuffix("Reference")
                for part in self._main.related(f"{kind}s"):
                    draft = self._drafts.get(part.name) or self.draft(part)
                    for note in [
                        each for each in draft.part.root if attribute(each, "id") == attribute(reference, "id")
                    ]:
                        draft.change(note)
                        if self._is_tracked and not self._takes_back(mark):
                            self._paragraphs.delete_all(note)
                        else:
                            remove(note)

    def _update_fallback(self, draft: Draft, figure: Element) -> None:
        """A text box is stored a second time for older programs."""
        boxes, copies = (figure.findall(f"{{*}}{form}//{{*}}txbxContent") for form in ("Choice", "Fallback"))
        if copies and len(copies) != len(boxes):
            raise Unreadable("the file stores this text box twice, in forms that differ")
        for box, copy in zip(boxes, copies, strict=False):
            copy[:] = [self._tracker.renumbered(copied(block)) for block in box]
        draft.change(paragraph_of(figure))

    def _add_comment(self, text: str, part: Part, characters: list[Character], since: int) -> dict[str, bytes | None]:
        draft = self.draft(part)
        marks = set(self._tracker.marks[since:])
        changed = [each for each in part.root.iter("{*}ins", "{*}del") if each in marks and len(each)]
        if changed:
            first, last = changed[0], changed[-1]
        else:
            own = [each for each in stretches(characters) if local_name(parent(each.node)) == "r"]
            if not own:
                raise Unreadable("a comment needs typed text to be attached to")
            last = self._tracker.run_until(own[-1].node, own[-1].end)
            first = self._tracker.run_from(own[0].node, own[0].start)
            last = first if own[0].node is own[-1].node else last
        for edge in first, last:
            if ancestor(edge, "hdr", "ftr", "txbxContent", "comment") is not None:
                raise Unreadable("Word allows no comment in a header, a footer, a text box or another comment")
            draft.change(paragraph_of(edge))
        number = self._tracker.new_id()
        comments.anchor(self._tracker, number, first, last)
        return comments.parts_with(self._main, self._tracker, number, text)
