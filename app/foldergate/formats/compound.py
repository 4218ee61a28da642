"""Picks the reader for a compound file by what it holds: DOC, PPT, XLS or MSG."""

import io

import olefile

from foldergate.formats.containers import message, outlook
from foldergate.formats.prose import doc, doc_structure, ppt
from foldergate.formats.sheets import xls
from foldergate.formats.transcript import Transcript
from foldergate.processes.protocol import ENCRYPTED, Unreadable


def read(data: bytes, transcript: Transcript, tracked_changes: bool) -> None:
    with olefile.OleFileIO(io.BytesIO(data)) as file:  # only the top level counts: objects may be embedded below it
        if file.exists("EncryptedPackage"):
            raise Unreadable(ENCRYPTED)
        if file.exists(doc_structure.MAIN_STREAM):
            doc.read(data, transcript, tracked_changes)
        elif file.exists(ppt.MAIN_STREAM):
            ppt.read(file, transcript)
        elif file.exists("Workbook") or file.exists("Book"):
            xls.read(data, transcript)
        elif file.exists(outlook.PROPERTIES):
            message.read(outlook.parse(data), transcript)
        else:
            raise Unreadable("it is damaged, or not a file of Word, Excel, PowerPoint or Outlook")
