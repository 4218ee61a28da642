"""Writing a whole text file, and editing part of one."""

import json
import re
from collections.abc import Iterator, Sequence

from foldergate.errors import Refusal
from foldergate.formats.encodings import GZIP_SUFFIXES, detect
from foldergate.formats.names import SAVED_AS_TEXT, is_document
from foldergate.workspace.changes import disk, matching
from foldergate.workspace.changes.excerpts import excerpt
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import Snapshot, take_to_replace
from foldergate.workspace.changes.splicing import Original, Splice, check_size, difference, flat, spliced
from foldergate.workspace.changes.targets import Aim, claimed
from foldergate.workspace.files import show_size
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.view import View

_WORDS_BYTES = 500
_FORM_STAYS = "a file keeps its line ends and encoding: to convert them, delete it and write it anew"
_VERSION = re.compile("[0-9a-f]{12}")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff", ".ico", ".heic", ".avif")


def write(view: View, file_path: str, content: str, expected_version: str) -> str:
    with claimed(view, Aim(file_path, "write")) as (location,):
        name = show(location.path)
        if file_path.endswith("/"):
            raise Refusal(f"{name}/ names a folder. Name a file in it, and the folder is made too.", "a folder")
        if location.status is None:
            return _create(view, location, content, expected_version)
        old, original = _open(view, location)
        as_sent = content.encode()
        content = content.removeprefix("\ufeff")  # the file keeps the mark that it has, or none
        if "\n" in original.text:
            content = flat(content)
        # Before the version is checked, so that a call whose answer was lost can be sent again.
        if content == original.text:
            note = "" if as_sent == old.content else f"\n[{_FORM_STAYS}]"
            return f"{name} already has this text. version={old.version}{note}"
        if not expected_version:
            raise Refusal(
                f"{name} exists. To overwrite it, read it and pass the version shown as expected_version. "
                "To change a part of it, use edit_file.",
                "exists",
            )
        _check_version(location, old, expected_version)
        if matching.is_numbered_copy(content, original.text):
            raise _pasted_numbers("content")
        return _replace(view, location, old, original, [difference(original.text, content)], f"Overwrote {name}.")


def edit(
    view: View, file_path: str, old_text: str, new_text: str, *, replace_all: bool, dry_run: bool, expected_version: str
) -> str:
    with claimed(view, Aim(file_path, "write", must_exist=True)) as (location,):
        name = show(location.path)
        if not old_text:
            raise Refusal(
                "old_text is empty, so nothing was written. To insert text, give a line beside the place as old_text "
                "and repeat it in new_text. To fill an empty file, use write_file.",
                "old_text is empty",
            )
        old, original = _open(view, location)
        if expected_version:
            _check_version(location, old, expected_version)
        text = original.text
        # Lines that end in CR CR LF, as in many a CSV from Windows, are shown with one CR and copied with it.
        if "\r\n" not in old_text or old_text not in text:
            old_text, new_text = flat(old_text), flat(new_text) if "\n" in text else new_text
        old_text, new_text = matching.as_stored(text, old_text, new_text)
        found = matching.places(text, old_text, replace_all=replace_all)
        if not found:
            raise matching.not_found(text, old_text, new_text, _room(view, location))
        if old_text == new_text:
            note = f" Line ends do not count, since {_FORM_STAYS}." if "\n" in old_text else ""
            raise Refusal(f"old_text and new_text are the same, so nothing was written.{note}", "no change")
        if matching.is_numbered_for(new_text, text, found[0]):
            raise _pasted_numbers("new_text")
        check_size(len(text) + len(found) * (len(new_text) - len(old_text)))

        # The text that old_text and new_text share only says where, so its bytes stay as they are.
        start, end, changed = difference(old_text, new_text)
        splices = [Splice(at + start, at + end, changed) for at in found]
        count = f"{len(found)} replacement{'s' * (len(found) > 1)}"
        if dry_run:
            original.with_splices(splices)
            lines = _changed_lines(view, location, text, splices)
            return f"Dry run: {count} in {name}, which is unchanged. version={old.version}\n{lines}".removesuffix("\n")
        return _replace(view, location, old, original, splices, f"Edited {name}: {count}.")


def _create(view: View, location: Location, content: str, expected_version: str) -> str:
    name = show(location.path)
    if expected_version:
        message = f"{name} was deleted or moved since you read it. To make it anew, leave out expected_version."
        raise Refusal(message, "version changed")
    if name.lower().endswith(".ipynb"):
        _check_is_notebook(name, content)
    elif not name.lower().endswith(SAVED_AS_TEXT):
        _check_is_text(location)
    new = Snapshot.of_file(content.encode())
    check_size(len(new.content))
    with recorded(view, location, makes=new.version):
        disk.create(location, new)
    return f"Created {name} ({show_size(len(new.content))}). version={new.version}"


def _replace(
    view: View, location: Location, old: Snapshot, original: Original, splices: Sequence[Splice], headline: str
) -> str:
    new = Snapshot.of_file(original.with_splices(splices))
    lines = _changed_lines(view, location, original.text, splices)
    with recorded(view, location, destroys=old, makes=new.version):
        disk.replace(location, old, new)
    reply = [f"{headline} version={new.version} (was {old.version})", lines]
    if location.status is not None and location.status.st_nlink > 1:
        reply.append("[the file's other hard links keep the old content]")
    if original.encoding.is_guessed and not all(splice.text.isascii() for splice in splices):
        reply.append(f"[the new text is stored as {original.encoding.label}]")
    return "\n".join(filter(None, reply))


def _open(view: View, location: Location) -> tuple[Snapshot, Original]:
    if not location.is_folder:
        _check_is_text(location)
    old = take_to_replace(view, location)
    encoding = detect(old.content)
    if encoding.codec is None:
        raise _not_text(location, f"a binary file ({encoding.media_type})")
    return old, Original(old.content, encoding)


def _check_is_text(location: Location) -> None:
    if is_document(location.path):
        raise _not_text(location, "a document, whose text read_file only extracts")
    if location.path.lower().endswith(_PICTURES):
        raise _not_text(location, "an image")
    if location.path.lower().endswith(GZIP_SUFFIXES):
        raise _not_text(location, "a compressed file")


def _check_is_notebook(name: str, content: str) -> None:
    try:
        notebook = json.loads(content)
        fault = "" if isinstance(notebook, dict) and "cells" in notebook else 'it has no "cells"'
    except (ValueError, RecursionError) as error:
        fault = str(error)
    if fault:
        raise Refusal(f"{name} was not made, since content is not a notebook's JSON: {fault}.", "not a notebook")


def _not_text(location: Location, what: str) -> Refusal:
    return Refusal(f"{show(location.path)} is {what}. Only plain text files can be written or edited.", "not text")


def _check_version(location: Location, old: Snapshot, expected_version: str) -> None:
    if not _VERSION.fullmatch(expected_version):
        message = "expected_version is not a version. Give the 12 characters that follow version= in read_file's reply."
        raise Refusal(message, "not a version")
    if expected_version != old.version:
        # The present version is withheld, or a model would send it back without reading what changed.
        raise Refusal(
            f"{show(location.path)} has changed since that version was read, so nothing was written. Read it again.",
            "version changed",
        )


def _pasted_numbers(parameter: str) -> Refusal:
    return Refusal(
        f"{parameter} has read_file's line numbers in it, so nothing was written. Leave out each number and its tab.",
        "line numbers pasted",
    )


def _room(view: View, location: Location) -> int:
    return view.max_result_bytes - _WORDS_BYTES - len(show(location.path).encode())


def _changed_lines(view: View, location: Location, text: str, splices: Sequence[Splice]) -> str:
    # Only the lines around the splices are copied, not the file.
    start = text.rfind("\n", 0, max(0, splices[0].start - 1)) + 1
    end = text.find("\n", splices[-1].end) + 1 or len(text)
    within = [Splice(splice.start - start, splice.end - start, splice.text) for splice in splices]
    first_line = text.count("\n", 0, start) + 1
    return excerpt(spliced(text[start:end], within), _stretches_after(within), _room(view, location), first_line)


def _stretches_after(splices: Sequence[Splice]) -> Iterator[tuple[int, int]]:
    """Where each splice's text lies once all are made."""
    shift = 0
    for start, end, text in splices:
        yield start + shift, start + shift + len(text)
        shift += len(text) - (end - start)
