"""The commit that comes before every change: what it will destroy, and that it is about to happen."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldergate.access import audit
from foldergate.errors import Refusal
from foldergate.workspace.changes.disk import NotDurable
from foldergate.workspace.changes.history import Keeping, host_path
from foldergate.workspace.changes.snapshots import Snapshot
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.view import View


@contextmanager
def recorded(
    view: View,
    location: Location,
    *,
    destroys: Snapshot | None = None,
    makes: str = "",
    moves_to: Location | None = None,
) -> Iterator[None]:
    """Durably keep `destroys` and record the intent to make the version `makes`; the block then changes the disk.

    This is the last point at which the deadline can stop the call. The outcome is recorded as that of any call is.
    """
    view.check_deadline()
    record = view.record
    if destroys:
        record.version_before = destroys.version
    _commit(view, location, destroys, makes)
    try:
        yield
    except NotDurable:
        record.version_after = makes
        raise
    except OSError as error:
        raise Refusal(f"{show(location.asked)} was not changed: {_cause(error)}.", error.strerror or "") from None
    record.version_after = makes


def _commit(view: View, location: Location, destroys: Snapshot | None, makes: str) -> None:
    store, record = view.workspace.store, view.record
    keeping = destroys and Keeping(store, view.workspace.settings.history, record.user, destroys)
    try:
        if keeping:
            keeping.prepare()
        with store.write() as connection:
            if keeping:
                keeping.finish(connection, host_path(view.tree, location.path), record.operation)
            audit.append(store, connection, [record.row() | {"outcome": "intent", "version_after": makes}])
    except Refusal:
        if keeping:
            keeping.abandon()
        raise


def _cause(error: OSError) -> str:
    if isinstance(error, FileExistsError):
        return "another program has just made something of that name"
    if isinstance(error, NotADirectoryError):
        return "a name on the way to it is a file, not a folder"
    return error.strerror or type(error).__name__
