"""The job that turns a document into text. Its content picks the reader, since files are often renamed or exported.

Each reader is imported when it is needed, so that a helper loads only the libraries for the files that it meets.
"""

import re

from foldergate.formats.names import COMPOUND_FILE, MAIL_HEADERS, MARKUP, PDF, RTF, ZIP, is_web_archive
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import Reply, Unreadable

# Programs export text under these names, since Word and Excel open it all the same.
_MAY_BE_TEXT = {".xls": "an Excel workbook", ".doc": "a Word document", ".rtf": "RTF", ".eml": "a mail"}
_OTHER_XML = re.compile(r"\s*<\?xml(?!.{0,1000}<html)", re.IGNORECASE | re.DOTALL)


def extract(data: bytes, suffix: str = "", tracked_changes: str = "", recognised: str = "{}") -> Reply:
    """`suffix` counts only where the content has no signature.

    `tracked_changes` is on unless it is empty. `recognised` is for a PDF, as in `pdf.extract`.
    """
    transcript = Transcript()
    if data.startswith(COMPOUND_FILE):
        from foldergate.formats import compound

        compound.read(data, transcript, bool(tracked_changes))
    elif data.startswith(ZIP):
        from foldergate.formats import office

        office.read(data, suffix, transcript, bool(tracked_changes))
    elif data.startswith(RTF):
        from foldergate.formats.prose import rtf

        rtf.read(data, transcript, bool(tracked_changes))
    elif data.startswith(PDF) or (suffix == ".pdf" and PDF in data[:1024]):
        from foldergate.formats import pdf

        return pdf.extract(data, recognised)
    elif suffix == ".ipynb":
        from foldergate.formats import notebook

        return notebook.extract(data)
    elif (suffix == ".eml" and MAIL_HEADERS.match(data)) or is_web_archive(data[: 2**16]):
        from foldergate.formats.containers import mail, message

        message.read(mail.parse(data), transcript)
    else:
        _read_text(data, suffix, transcript)
    return transcript.reply()


def _read_text(data: bytes, suffix: str, transcript: Transcript) -> None:
    from foldergate.formats.encodings import detect
    from foldergate.formats.prose import html
    from foldergate.formats.prose.lines import write

    encoding = detect(data)
    text = encoding.decode(data[len(encoding.mark) :])[0] if encoding.codec else ""
    remark = f"; encoding {encoding.label}" if encoding.is_guessed or encoding.is_mixed else ""
    if MARKUP.match(text[:1000].encode()) and not _OTHER_XML.match(text):
        transcript.add(f"[this file is a web page, not what its name says{remark}]")
        write(html.lines(html.parse(text)), transcript)
    elif encoding.codec and suffix in _MAY_BE_TEXT:
        transcript.add(f"[this file is text, not {_MAY_BE_TEXT[suffix]}{remark}]")
        transcript.add(text.rstrip())
    else:
        raise Unreadable("it is damaged, or not the kind of file that its name says")
