"""A tracked change of the words within a paragraph."""

from foldergate.formats.package import Element, child, local_name
from foldergate.formats.revising.editor import ancestor, paragraph_of, parent, stretches
from foldergate.formats.revising.lines import Character
from foldergate.formats.revising.word.fields import Fields, Holder, check_outside
from foldergate.formats.revising.word.paragraphs import usual_look
from foldergate.formats.revising.word.tracking import Tracker
from foldergate.formats.revising.words import Change
from foldergate.processes.protocol import Unreadable

NOT_TEXT = {"oMath": "an equation", "fldChar": "a field", "fldSimple": "a field"}


def check_is_text(node: Element) -> None:
    if what := NOT_TEXT.get(local_name(node)):
        raise Unreadable(f"the change cuts into {what}, which only Word can change")
    if ancestor(node, "ruby") is not None:
        raise Unreadable("the change cuts into text with a phonetic guide, which only Word can change")


def change_words(
    tracker: Tracker, fields: Fields, paragraph: Element, change: Change
) -> tuple[Element | None, Element | None]:
    """Deletes what the change removes. If it adds text, returns an empty insertion there, and that place's look."""
    gone = fields.removed_by(change)
    removed = [each for each in stretches(change.removed) if local_name(each.node) != "commentReference"]
    looks = [child(parent(each.node), "rPr") for each in removed if _is_plain(fields, each.node, gone)][:1]
    runs = [tracker.isolate(stretch) for stretch in reversed(removed)][::-1]
    insertion = tracker.mark(paragraph, "ins") if change.text else None
    if insertion is not None:
        if not runs:
            looks = _place_between(tracker, fields, paragraph, change, insertion)
        elif left := [holder for holder in fields.holders(removed[-1].node) if holder in gone]:
            fields.edge(left[0], after=True).addnext(insertion)
        else:
            runs[-1].addnext(insertion)
        tracker.lift(insertion)
    for holder in gone:
        tracker.delete(fields.runs(holder))
    tracker.delete(runs)
    if insertion is None:
        return None, None
    return insertion, looks[0] if looks else usual_look(paragraph_of(insertion))


def _is_plain(fields: Fields, node: Element | None, gone: list[Holder]) -> bool:
    is_text = node is not None and local_name(node) in ("t", "tab")
    return is_text and not any(holder in gone for holder in fields.holders(node))


def _place_between(
    tracker: Tracker, fields: Fields, paragraph: Element, change: Change, insertion: Element
) -> list[Element | None]:
    """Puts the insertion where no text is removed. Returns the look of the text that it continues, if any."""
    left, right = change.nearest(-1), change.nearest(1)
    before, after = (fields.holders(each and each.node) for each in (left, right))
    touches_left = left is not None and change.at(change.start - 1) is left
    touches_right = right is not None and change.at(change.end) is right
    # What is typed between the text of a link and its address belongs to the link.
    shared = before if touches_left and change.is_before_address else [holder for holder in before if holder in after]
    check_outside(shared)
    sides = [(left, before, touches_left, True), (right, after, touches_right, False)]
    for character, holders, touches, is_after in sides:
        if character and touches and holders == shared and _is_plain(fields, character.node, []):
            return [child(_put(tracker, character, insertion, after=is_after), "rPr")]
    for character, holders, _, is_after in sides:
        if character:
            if own := [holder for holder in holders if holder not in shared]:
                edge = fields.edge(own[0], after=is_after)
                (edge.addnext if is_after else edge.addprevious)(insertion)
            else:
                _put(tracker, character, insertion, after=is_after)
            return []
    paragraph.append(insertion)
    return []


def _put(tracker: Tracker, character: Character, insertion: Element, *, after: bool) -> Element:
    node = character.node
    assert node is not None
    if local_name(node) == "oMath":
        run = parent(node) if local_name(parent(node)) == "oMathPara" else node
    else:
        check_is_text(node)
        run = tracker.run_until(node, character.end) if after else tracker.run_from(node, character.start)
    (run.addnext if after else run.addprevious)(insertion)
    return run
