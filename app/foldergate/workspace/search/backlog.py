"""How many documents a search that ran out of time had yet to open for the first time."""

import copy
import time
from contextlib import suppress

from foldergate.disk.files import Stamp
from foldergate.errors import Refusal
from foldergate.formats.names import Kind, is_document, is_lock_file, is_named_as_container
from foldergate.index.requirements import Requirement
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents import text_job
from foldergate.workspace.documents.containers import LISTING_JOB
from foldergate.workspace.results import Scope, Skipped
from foldergate.workspace.search.selection import Selection

_SECONDS = 0.3  # the answer is due soon after the call's deadline


def count_unopened(call: FileCall, scope: Scope, requirement: Requirement, *, backwards: bool) -> tuple[int, bool]:
    """The count, and whether there was time to finish it. It goes by names, so that no file need be opened."""
    overtime = copy.copy(call)
    overtime.deadline = time.monotonic() + _SECONDS
    documents, count, noted = call.workspace.documents, 0, len(call.record.paths)
    try:
        with overtime.folder_handles() as handles:
            for path, _, _ in Selection(overtime, handles, scope, Skipped()).files(requirement, backwards=backwards):
                overtime.check_deadline()
                if (is_document(path) or is_named_as_container(path)) and not is_lock_file(path):
                    with suppress(OSError):
                        stamp = Stamp.of(handles.status(path))
                        job = text_job(path, Kind.DOCUMENT) if is_document(path) else LISTING_JOB
                        count += stamp.size > 0 and not documents.has_run(job, stamp)
    except Refusal:
        return count, False
    finally:
        del call.record.paths[noted:]  # the search has noted its directory already
    return count, True
