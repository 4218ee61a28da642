"""Makes the index's signatures for a batch of files. This runs in a helper process."""

import math

from foldergate.disk.handles import FolderHandles
from foldergate.errors import Refusal
from foldergate.formats.names import Kind
from foldergate.index.entries import NO_STAMP, encoding_as_json
from foldergate.index.prose import style_of
from foldergate.index.signatures import signature
from foldergate.processes.protocol import Reply
from foldergate.workspace.matching.readings import readings
from foldergate.workspace.matching.source import Batch, NotExtracted, Source, open_task


def sign(handed: int | None, batch: Batch, roomy: bool) -> Reply:
    """For each file its stamp, its encoding and the length of its signature in the body; None if it has none.

    A file without one is read by every search. What a search finds in a container depends on who asks, and each
    search counts a scan's unread pages.
    """
    results: list[object] = []
    signatures = []
    with FolderHandles(batch.tree) as handles:
        for task in batch.tasks:
            try:
                with open_task(handles, batch, handed, task) as file:
                    source = Source(batch, handed, file, task, math.inf)
                    style = style_of(task[0], source.document is not None)
                    if source.has_members or source.unread_pages:
                        results.append(None)
                        continue
                    signatures.append(b"" if source.is_binary else signature(readings(source), style, roomy=roomy))
                # OCR may be there after a restart.
                stamp = NO_STAMP if source.kind is Kind.PICTURE and not batch.has_ocr else source.stamp
                results.append((stamp, encoding_as_json(source.encoding), len(signatures[-1])))
            except NotExtracted:
                break
            except (OSError, Refusal):
                results.append(None)
    return Reply((len(results), results), b"".join(signatures))
