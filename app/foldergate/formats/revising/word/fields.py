"""Keeps an edit from cutting into a field. Word works out a field's result again, so a change in it would be lost."""

from foldergate.formats.package import Element, attribute, child, local_name
from foldergate.formats.revising.editor import Stretch, ancestor, made, paragraph_of, remove
from foldergate.formats.revising.word.tracking import PRESERVE, Tracker, valued
from foldergate.formats.revising.words import Change
from foldergate.formats.word.fields import Field
from foldergate.processes.protocol import Unreadable

TYPED = ("HYPERLINK", "FORMTEXT")  # their result is what somebody typed, and stays
Holder = Field | Element  # a field between two marks, or one that is a single element; or a link


class Fields:
    def __init__(self, around: dict[Element, list[Field]], tracker: Tracker) -> None:
        self._around = around
        self._tracker = tracker

    def holders(self, node: Element | None) -> list[Holder]:
        """The fields and links that hold the node, outermost first."""
        if node is None:
            return []
        paragraph = paragraph_of(node)
        elements = (
            each for each in node.iterancestors("{*}fldSimple", "{*}hyperlink") if paragraph_of(each) is paragraph
        )
        return [*self._around.get(node, ()), *reversed(list(elements))]

    def removed_by(self, change: Change) -> list[Holder]:
        """The fields that go as a whole. Refuses a change of a part of one."""
        left, right = change.nearest(-1), change.nearest(1)
        before, after = (self.holders(each and each.node) for each in (left, right))
        inside = {each.node: self.holders(each.node) for each in change.removed}
        touched = [holder for holders in inside.values() for holder in holders]
        whole: list[Holder] = []
        for holder in dict.fromkeys([*touched, *(each for each in before if each in after)]):
            is_whole = holder not in before and holder not in after and is_in_one_paragraph(holder)
            is_all_that_changes = all(holder in holders for holders in inside.values())
            if _is_typed(holder):
                has_new_text = change.is_before_address or (is_all_that_changes and not change.removes_marks)
                if is_whole and not (change.text and has_new_text):
                    whole.append(holder)
            elif not is_whole or (change.text and is_all_that_changes):
                raise cuts_into(holder)
            else:
                whole.append(holder)
        return whole

    def edge(self, holder: Holder, *, after: bool) -> Element:
        """What to put text beside, so that it is outside the field."""
        if not isinstance(holder, Field):
            return holder
        if holder.end is None or not is_in_one_paragraph(holder):
            raise cuts_into(holder)
        return self._tracker.run_until(holder.end, 0) if after else self._tracker.run_from(holder.begin, 0)

    def runs(self, holder: Holder) -> list[Element]:
        """All that the field is made of, ready to be deleted."""
        if isinstance(holder, Field):
            assert holder.end is not None
            first, last = (self._tracker.isolate(Stretch(mark, 0, 0)) for mark in (holder.begin, holder.end))
            paragraph = paragraph_of(first)
            runs = [run for run in paragraph.iter("{*}r") if paragraph_of(run) is paragraph]
            return runs[runs.index(first) : runs.index(last) + 1]
        return _spelled_out(holder) if local_name(holder) == "fldSimple" else []


def check_outside(holders: list[Holder]) -> None:
    for holder in holders:
        if not _is_typed(holder):
            raise cuts_into(holder)


def is_in_one_paragraph(holder: Holder) -> bool:
    if isinstance(holder, Field):
        return holder.end is not None and ancestor(holder.begin, "p") is ancestor(holder.end, "p")
    return True


def cuts_into(holder: Holder) -> Unreadable:
    return Unreadable(
        f"the change cuts into a field ({_kind(holder)}), whose text Word works out by itself. Change what the field "
        "refers to, or the text beside it, or remove the whole field"
    )


def _kind(holder: Holder) -> str:
    instruction = "".join(holder.instruction) if isinstance(holder, Field) else attribute(holder, "instr") or TYPED[0]
    return "".join(instruction.upper().split()[:1])[:20]


def _is_typed(holder: Holder) -> bool:
    return _kind(holder) in TYPED


def _spelled_out(field: Element) -> list[Element]:
    """Only runs can be marked as deleted, so a field that is one element is first written as runs, as Word does."""
    if child(field, "fldData") is not None:
        raise cuts_into(field)
    instruction = made(field, "instrText")
    instruction.text = attribute(field, "instr")
    instruction.set(PRESERVE, "preserve")
    begin, separate, end = (valued(field, "fldChar", fldCharType=kind) for kind in ("begin", "separate", "end"))
    runs = []
    for node in begin, instruction, separate, end:
        runs.append(made(field, "r"))
        runs[-1].append(node)
    result = list(field.iter("{*}r"))
    for element in [*runs[:3], *field, runs[3]]:
        field.addprevious(element)
    remove(field)
    return [*runs[:3], *result, runs[3]]
