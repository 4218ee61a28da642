"""The commit that comes before every change: what it will destroy, and that it is about to happen."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

from foldergate.access import audit
from foldergate.access.record import CallRecord
from foldergate.errors import Outcome, Refusal
from foldergate.store.database import StoreError
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.disk import NotDurable
from foldergate.workspace.changes.history import journal
from foldergate.workspace.changes.history.journal import Deed
from foldergate.workspace.changes.history.keeping import Keeping, Moving
from foldergate.workspace.changes.snapshots import Snapshot
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location


@contextmanager
def recorded(
    call: FileCall,
    location: Location,
    *,
    destroys: Snapshot | None = None,
    makes: str = "",
    moves_to: Location | None = None,
    keeping: Keeping | None = None,
    inside: Sequence[Deed] = (),
) -> Iterator[None]:
    """Durably keep `destroys` and record the intent to make the version `makes`; the block then changes the disk.

    `inside` is what a new folder holds.

    This is the last point at which the deadline can stop the call. The outcome is recorded as that of any call is.
    """
    call.check_deadline()
    record = call.record
    if destroys:
        record.version_before = destroys.version
    change: Keeping | Moving
    if moves_to:
        change = Moving(call, location.path, moves_to.path, is_folder=location.is_folder)
    else:
        change = keeping or Keeping(call, location.path)
    # The call's own record speaks of the change only once it is made.
    intent = dataclasses.replace(record, paths=list(record.paths), kinds=dict(record.kinds), version_after=makes)
    _note_change(intent, location, moves_to, inside)
    with change.begin(destroys, makes) as connection:
        audit.append(call.workspace.store, connection, [intent.row() | {"outcome": Outcome.INTENT.value}])
    unconfirmed = None
    try:
        yield
    except NotDurable as error:
        unconfirmed = error
    except (OSError, Refusal) as error:
        with suppress(StoreError):
            change.undo()
        if isinstance(error, Refusal):
            raise
        record.has_changed_files = False  # the folders that a restore made on its way are gone again
        raise Refusal(f"{show(location.asked)} was not changed: {_cause(error)}.", error.strerror or "") from None
    record.version_after = makes
    _note_change(record, location, moves_to, inside)
    # The change is made, so it must not be reported as failed. The history can find the file again by itself.
    with suppress(StoreError, Refusal):
        change.finish(journal.as_made(call, [_deed(location, destroys, makes, moves_to), *inside]))
    if unconfirmed:
        raise unconfirmed


def _deed(location: Location, destroys: Snapshot | None, makes: str, moves_to: Location | None) -> Deed:
    if moves_to and location.status:
        moved = Deed("moved", moves_to.path, makes, makes, source=location.path, modified=location.status.st_mtime)
        return moved._replace(new_folders=len(moves_to.names) - 1)
    if destroys:
        return Deed("replaced" if makes else "deleted", location.path, destroys.version, makes, destroys.kind)
    return Deed("created", location.path, after=makes, new_folders=len(location.names) - 1)


def _note_change(record: CallRecord, location: Location, moves_to: Location | None, inside: Sequence[Deed]) -> None:
    if moves_to:
        record.note("moved", [location.path, moves_to.path])
        record.moves += ((location.path, moves_to.path),)
    else:
        record.note("changed", [location.path, *(deed.path for deed in inside)])


def _cause(error: OSError) -> str:
    if isinstance(error, FileExistsError):
        return "another program has just made something of that name"
    if isinstance(error, NotADirectoryError):
        return "a name on the way to it is a file, not a folder"
    return error.strerror or type(error).__name__
