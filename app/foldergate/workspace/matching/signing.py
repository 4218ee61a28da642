"""Makes the index's signatures for a batch of files. This runs in a helper process."""

import math

from foldergate.disk.handles import FolderHandles
from foldergate.errors import Refusal
from foldergate.index.entries import encoding_as_json
from foldergate.index.prose import style_of
from foldergate.index.signatures import signature
from foldergate.processes.protocol import Reply
from foldergate.workspace.matching.readings import readings
from foldergate.workspace.matching.source import Batch, NotExtracted, Source, open_file


def sign(handed: int | None, batch: Batch, roomy: bool) -> Reply:
    """For each file its stamp, its encoding and the length of its signature in the body; None if it is unreadable."""
    results: list[object] = []
    signatures = []
    with FolderHandles(batch.tree) as handles:
        for task in batch.tasks:
            try:
                with open_file(handles, task[0]) as file:
                    source = Source(batch, handed, file, task, math.inf)
                    style = style_of(task[0], source.document is not None)
                    signatures.append(b"" if source.is_binary else signature(readings(source), style, roomy=roomy))
                results.append((source.stamp, encoding_as_json(source.encoding), len(signatures[-1])))
            except NotExtracted:
                break
            except (OSError, Refusal):
                results.append(None)
    return Reply((len(results), results), b"".join(signatures))
