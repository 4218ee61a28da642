"""What an open file holds for a caller: its text, its picture or its outline."""

import re

from foldergate.errors import Refusal
from foldergate.formats.names import is_document
from foldergate.formats.outline import has_outline
from foldergate.formats.sections import Outline
from foldergate.workspace.documents import Picture
from foldergate.workspace.files import EDITABLE_BYTES, OpenFile, show_size
from foldergate.workspace.paths import show
from foldergate.workspace.text import DocumentText, Text
from foldergate.workspace.view import View

_PICTURE = re.compile(rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP", re.DOTALL)
_OTHER_DOCUMENTS = (".pages", ".numbers")


def content_of(view: View, file: OpenFile) -> Text | Picture:
    """A binary file that is neither a document nor a picture gives a Text whose encoding has no codec."""
    text = _as_text(view, file)
    if text.encoding.codec is None and _PICTURE.match(file.read(0, 12)):
        view.expect_slow_work()
        return view.workspace.documents.picture(file.handle, show(file.path), view.deadline)
    return text


def text_of(view: View, file: OpenFile) -> Text:
    """Raises a Refusal if the file has no text."""
    text = _as_text(view, file)
    if text.encoding.codec is None:
        raise Refusal(describe_binary(text), "binary file")
    return text


def describe_binary(text: Text) -> str:
    name = show(text.file.path)
    if name.lower().endswith(_OTHER_DOCUMENTS):
        return (
            f"{name} ({show_size(text.size)}) is in a format that cannot be read. Save it as DOCX, XLSX, PPTX or PDF."
        )
    kind = f"{text.encoding.media_type}, {show_size(text.size)}"
    return f"{name} is a binary file ({kind}), so it has no text to show."


def outline_of(view: View, file: OpenFile) -> Outline:
    name, documents = show(file.path), view.workspace.documents
    if is_document(file.path):
        return Outline(documents.text(file.handle, name, view.deadline).sections)
    instead = "Use search_files or read_file."
    if not has_outline(file.path):
        kinds = "Python, JavaScript, TypeScript, Go, Rust, Java, C, C++, C#, Ruby, Markdown and documents"
        raise Refusal(f"{name} has no outline: there are outlines for {kinds}. {instead}", "no outline")
    if file.size > EDITABLE_BYTES:
        raise Refusal(f"{name} is too large to outline (over {show_size(EDITABLE_BYTES)}). {instead}", "too large")
    codec = text_of(view, file).encoding.codec
    return documents.outline(file.handle, name, view.deadline, str(codec)) if file.size else Outline([])


def _as_text(view: View, file: OpenFile) -> Text:
    if not is_document(file.path):
        return Text(file)
    view.expect_slow_work()
    return DocumentText(file, view.workspace.documents.text(file.handle, show(file.path), view.deadline).text)
