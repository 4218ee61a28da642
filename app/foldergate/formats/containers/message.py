"""A mail's own text. It says nothing of the attachments, since a caller may be denied some of them."""

from foldergate.formats.containers.mail import Mail
from foldergate.formats.prose import html, rtf
from foldergate.formats.prose.lines import write
from foldergate.formats.transcript import Transcript


def read(mail: Mail, transcript: Transcript) -> None:
    transcript.extend(f"{name}: {value}" for name, value in mail.headers.items())
    for form, text in mail.bodies:
        if not text.strip():
            continue
        transcript.add("")
        if form == "html":
            write(html.lines(html.parse(text)), transcript)
        elif form == "rtf":
            rtf.read(text.encode("cp1252", "replace"), transcript)
        else:
            transcript.add(text.rstrip().lstrip("\r\n"))
