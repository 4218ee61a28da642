"""Writing a whole text file, and editing part of one."""

import json
import stat
from collections.abc import Iterator, Sequence

from foldergate.errors import Refusal
from foldergate.formats.encodings import GZIP_SUFFIXES, chosen, detect
from foldergate.formats.names import SAVED_AS_TEXT, Kind, is_document, suffix_of
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk, matching, revising
from foldergate.workspace.changes.excerpts import touched_lines
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.rewriting import run_job
from foldergate.workspace.changes.snapshots import Snapshot, check_version, take_to_replace
from foldergate.workspace.changes.splicing import Original, Splice, check_size, difference, flat, spliced
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.documents import kind_of_file
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change, Edit

# The job that makes such a file from text. Its details are remarks for the caller.
_MADE_FROM_TEXT = {".docx": "composing:from_markdown", ".xlsx": "sheet_edits.creating:from_csv"}
_A_DOCUMENT = "a document, whose text read_file only extracts"
# Left out are the names that text files have too, such as .key, .dot, .obj, .ts, .db and .bin.
_NOT_TEXT = {
    "an image": "png jpg jpeg jfif gif webp bmp tif tiff ico icns heic heif avif jxl jp2 psd xcf dng cr2 nef emf wmf",
    "an office file": "doc docb dotm xlsb xlt xltm xlam ppt pps ppsm potm odt ott ots odp otp odg odb pages numbers "
    "vsd vsdx mpp pst ost mdb accdb wpd xps oxps epub mobi djvu indd dwg",
    "an archive": "zip 7z rar tar bz2 tbz2 xz txz zst lz4 lzma cab jar war whl apk ipa deb rpm dmg iso msi",
    "a sound or video file": "mp3 wav flac ogg opus m4a aac wma aiff mp4 m4v mov avi mkv webm wmv flv mpg mpeg 3gp",
    "a font": "ttf otf ttc woff woff2 eot",
    "a compiled program": "exe dll so dylib class pyc wasm",
    "a binary data file": "sqlite sqlite3 parquet avro orc feather npy npz h5 hdf5 sas7bdat dta p12 pfx kdbx",
}


def write(call: FileCall, file_path: str, content: str, expected_version: str) -> Change:
    with claimed(call, Aim(file_path, "write", must_exist=False)) as (location,):
        name = show(location.path)
        if file_path.endswith("/"):
            raise Refusal(f"{name}/ names a folder. Name a file in it, and the folder is made too.", "a folder")
        if location.status is None:
            return _create(call, location, content, expected_version)
        if not location.is_folder and (job := _MADE_FROM_TEXT.get(suffix_of(name))):
            return _keep_document(call, location, run_job(call, location, job, content.encode()).body)
        old, original = _open(call, location)
        as_sent = content.encode()
        content = content.removeprefix("\ufeff")  # the file keeps the mark that it has, or none
        if "\n" in original.text:
            content = flat(content)
        # Before the version is checked, so that a call whose answer was lost can be sent again.
        if content == original.text:
            return Change("unchanged", location.path, old.version, kept_form=as_sent != old.content)
        if not expected_version:
            raise Refusal(
                f"{name} exists. To overwrite it, read it and pass the version shown as expected_version. "
                "To change a part of it, use edit_file.",
                "exists",
            )
        check_version(location, old, expected_version)
        if matching.is_numbered_copy(content, original.text):
            raise matching.pasted_numbers("content")
        return _replace(call, location, old, original, [difference(original.text, content)])


def edit(call: FileCall, file_path: str, edit: Edit) -> Change:
    with claimed(call, Aim(file_path, "write")) as (location,):
        if not edit.old:
            raise Refusal(
                "old_text is empty, so nothing was written. To insert text, give a line beside the place as old_text "
                "and repeat it in new_text. To fill an empty file, use write_file.",
                "old_text is empty",
            )
        call.record.note("shown", [location.path])  # which is all that a preview does
        try:
            if suffix_of(location.path) in revising.SUFFIXES:
                return revising.revise(call, location, edit)
            return _edit_text(call, location, edit)
        except Refusal as refusal:
            # These quote the lines that are closest to old_text.
            call.record.refusal_shows_content = refusal.reason in ("no match", "document cannot be changed so")
            raise


def _edit_text(call: FileCall, location: Location, edit: Edit) -> Change:
    old, original = _open(call, location, edit.encoding)
    if edit.expected_version:
        check_version(location, old, edit.expected_version)
    if edit.comment:
        raise Refusal("A comment can be added only to a Word document. Nothing was written.", "not a Word document")
    text, old_text, new_text = original.text, edit.old, edit.new
    # Lines that end in CR CR LF, as in many a CSV from Windows, are shown with one CR and copied with it.
    if "\r\n" not in old_text or old_text not in text:
        old_text, new_text = flat(old_text), flat(new_text) if "\n" in text else new_text
    old_text, new_text = matching.as_stored(text, old_text, new_text)
    found = matching.places(text, old_text, replace_all=edit.replace_all)
    if not found:
        raise matching.not_found(text, old_text, new_text)
    if old_text == new_text:
        note = (
            " Line ends do not count: to convert them, delete the file and write it anew." if "\n" in old_text else ""
        )
        raise Refusal(f"old_text and new_text are the same, so nothing was written.{note}", "no change")
    if matching.is_numbered_for(new_text, text, found[0]):
        raise matching.pasted_numbers("new_text")
    check_size(len(text) + len(found) * (len(new_text) - len(old_text)))

    # The text that old_text and new_text share only says where, so its bytes stay as they are.
    start, end, changed = difference(old_text, new_text)
    splices = [Splice(at + start, at + end, changed) for at in found]
    if edit.dry_run:
        original.with_splices(splices)
        lines = _changed_lines(text, splices)
        return Change("previewed", location.path, old.version, replacements=len(splices), lines=lines)
    return _replace(call, location, old, original, splices)


def _create(call: FileCall, location: Location, content: str, expected_version: str) -> Change:
    name = show(location.path)
    if expected_version:
        message = f"{name} was deleted or moved since you read it. To make it anew, leave out expected_version."
        raise Refusal(message, "version changed")
    data, remarks = content.encode(), list[str]()
    if job := _MADE_FROM_TEXT.get(suffix_of(name)):
        remarks, data = run_job(call, location, job, data)
    elif name.lower().endswith(".ipynb"):
        _check_is_notebook(name, content)
    elif not name.lower().endswith(SAVED_AS_TEXT):
        _check_is_text(location)
    new = Snapshot.of_file(data)
    check_size(len(new.content))
    with recorded(call, location, makes=new.version):
        disk.create(location, new)
    return Change("created", location.path, new.version, size=len(new.content), remarks=remarks)


def _keep_document(call: FileCall, location: Location, made: bytes) -> Change:
    """Text holds little of a document's formatting, so none is overwritten. A call may be sent again, though."""
    old = take_to_replace(call, location)
    if old.content != made:
        raise Refusal(
            f"{show(location.path)} exists, and writing it anew would lose its formatting. Edit it, or write to "
            "another name, or delete it first.",
            "exists",
        )
    return Change("unchanged", location.path, old.version)


def _replace(
    call: FileCall, location: Location, old: Snapshot, original: Original, splices: Sequence[Splice]
) -> Change:
    assert location.status is not None
    new = Snapshot.of_file(original.with_splices(splices))
    is_guess_used = original.encoding.is_guessed and not all(splice.text.isascii() for splice in splices)
    change = Change(
        "replaced",
        location.path,
        new.version,
        old.version,
        replacements=len(splices),
        lines=_changed_lines(original.text, splices),
        has_other_names=location.status.st_nlink > 1,
        guessed_encoding=original.encoding.label if is_guess_used else "",
    )
    with recorded(call, location, destroys=old, makes=new.version):
        disk.replace(location, old, new)
    return change


def _open(call: FileCall, location: Location, encoding_name: str = "") -> tuple[Snapshot, Original]:
    if location.status is not None and stat.S_ISREG(location.status.st_mode):
        _check_holds_text(call, location)
    old = take_to_replace(call, location)
    encoding = detect(old.content)
    if encoding_name:
        encoding = chosen(encoding_name, encoding)
    if encoding.codec is None:
        raise _not_text(location, f"a binary file ({encoding.media_type})")
    return old, Original(old.content, encoding)


def _check_holds_text(call: FileCall, location: Location) -> None:
    with call.open_at(location) as file:
        kind, is_empty = kind_of_file(file), not file.size
    if kind is Kind.LOCK_FILE:
        raise _not_text(location, "an office program's lock file")
    if kind is Kind.DOCUMENT:
        raise _not_text(location, _A_DOCUMENT)
    if kind is Kind.CONTAINER:
        raise _not_text(location, "an archive or a mail")
    if is_empty or kind is Kind.PICTURE or not is_document(location.path):  # else it is text, as README.DOC may be
        _check_is_text(location)


def _check_is_text(location: Location) -> None:
    if is_document(location.path):
        raise _not_text(location, _A_DOCUMENT)
    for what, suffixes in _NOT_TEXT.items():
        if location.path.lower().endswith(tuple(f".{suffix}" for suffix in suffixes.split())):
            raise _not_text(location, what)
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
    if location.status and suffix_of(location.path) in (".xlsx", ".xlsm"):
        return Refusal(f"{show(location.path)} is a document of cells. Change it with edit_cells.", "not text")
    return Refusal(
        f"{show(location.path)} is {what}. Only plain text, DOCX and XLSX can be written, and PPTX edited.",
        "not text",
    )


def _changed_lines(text: str, splices: Sequence[Splice]) -> list[tuple[int, str]]:
    # Only the lines around the splices are copied, not the file.
    start = text.rfind("\n", 0, max(0, splices[0].start - 1)) + 1
    end = text.find("\n", splices[-1].end) + 1 or len(text)
    within = [Splice(splice.start - start, splice.end - start, splice.text) for splice in splices]
    first_line = text.count("\n", 0, start) + 1
    return touched_lines(spliced(text[start:end], within), _stretches_after(within), first_line)


def _stretches_after(splices: Sequence[Splice]) -> Iterator[tuple[int, int]]:
    """Where each splice's text lies once all are made."""
    shift = 0
    for start, end, text in splices:
        yield start + shift, start + shift + len(text)
        shift += len(text) - (end - start)
