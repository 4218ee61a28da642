"""Editing the text of a Word or PowerPoint file, as read_file shows it."""

import unicodedata

from foldergate.errors import Refusal
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes import matching
from foldergate.workspace.changes.excerpts import touched_lines
from foldergate.workspace.changes.rewriting import replace_document, run_job, take_document
from foldergate.workspace.changes.splicing import flat
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change, Edit

SUFFIXES = (".docx", ".docm", ".dotx", ".dotm", ".pptx", ".pptm", ".ppsx", ".ppsm", ".potx", ".potm")


def revise(call: FileCall, location: Location, edit: Edit) -> Change:
    old = take_document(call, location, edit.expected_version)
    old_text, new_text = (unicodedata.normalize("NFC", flat(text)) for text in (edit.old, edit.new))
    comment = flat(edit.comment).strip()
    if old_text == new_text and not comment:
        raise Refusal("old_text and new_text are the same, so nothing was written.", "no change")
    replace_all, track_changes = ("on" if each else "" for each in (edit.replace_all, edit.track_changes))
    arguments = old_text, new_text, replace_all, call.access.caller.user, track_changes, comment
    details, content = run_job(call, location, "revising.job:edit", old.content, *arguments)
    found = matching.places(details["before"], old_text, replace_all=edit.replace_all)
    if not found or not content:
        raise matching.not_found(details["before"], old_text, new_text)
    if matching.is_numbered_for(new_text, details["before"], found[0]):
        raise matching.pasted_numbers("new_text")
    return replace_document(call, location, old, content, dry_run=edit.dry_run)._replace(
        replacements=len(found) if old_text != new_text else 0,
        lines=touched_lines(details["after"], details["stretches"]),
        remarks=details["remarks"],
    )
