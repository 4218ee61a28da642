"""Changing an Office file: a helper process makes its new bytes, which are then stored as those of a text file are.

Within `targets.claimed`, a change calls `take_document`, then `run_job`, then `replace_document`.
"""

from foldergate.errors import Refusal
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.office_locks import check_is_closed
from foldergate.workspace.changes.snapshots import Snapshot, check_version, take_to_replace
from foldergate.workspace.changes.splicing import check_size
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change


def take_document(call: FileCall, location: Location, expected_version: str) -> Snapshot:
    if not location.is_folder:
        check_is_closed(call, location)  # first, since Office also holds the file open for writing
    old = take_to_replace(call, location)
    if expected_version:
        check_version(location, old, expected_version)
    return old


def run_job(call: FileCall, location: Location, job: str, content: bytes, *arguments: str) -> Reply:
    """`job` names a function in `formats`, as "module:name". The cause in its Unreadable is passed to the caller."""
    try:
        return call.workspace.documents.run(job, content, arguments, call.access.caller.user, lambda: call.deadline)
    except Unreadable as cause:
        outcome = "made" if location.status is None else "changed"
        raise Refusal(f"{show(location.path)} was not {outcome}: {cause}.", "document cannot be changed so") from None


def replace_document(
    call: FileCall, location: Location, old: Snapshot, content: bytes, *, dry_run: bool = False
) -> Change:
    assert location.status is not None
    check_size(len(content))
    if dry_run:
        return Change("previewed", location.path, old.version)
    check_is_closed(call, location)  # again, since the job took time
    new = Snapshot.of_file(content)
    with recorded(call, location, destroys=old, makes=new.version):
        disk.replace(location, old, new)
    has_other_names = location.status.st_nlink > 1
    return Change("replaced", location.path, new.version, old.version, has_other_names=has_other_names)
