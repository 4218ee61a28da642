"""Putting back a version from the history."""

import dataclasses
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from foldergate.access.readers import Readers, lets_in
from foldergate.access.record import printable
from foldergate.disk.tree import FOLDER_FLAGS
from foldergate.errors import Refusal
from foldergate.store.tables.history import history
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import disk
from foldergate.workspace.changes.attributes import Attributes
from foldergate.workspace.changes.history import contents, versions
from foldergate.workspace.changes.history.contents import Version
from foldergate.workspace.changes.history.keeping import Keeping
from foldergate.workspace.changes.history.past import (
    MOST_LISTED,
    Past,
    deleted_path,
    no_such_version,
    past_of,
    shown_user,
)
from foldergate.workspace.changes.intent import recorded
from foldergate.workspace.changes.snapshots import Snapshot, take_to_replace
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Change


def restore(call: FileCall, file_path: str, version: str, expected_version: str = "") -> Change:
    call.rights.may_make_deck = True
    aim = Aim(file_path, "write", must_exist=False)
    with claimed(call, aim) as (location,):
        past = past_of(call, location.path)
        if location.status or past.open:
            return _restore(call, location, past, version, expected_version)
        if (meant := deleted_path(call, file_path, location.path)) != location.path:
            aim = Aim(meant, "write", must_exist=False, is_exact=True)
        else:
            call.rights.may_make_deck = False  # or the answer would show where no private key is hidden
    with claimed(call, aim) as (location,):
        return _restore(call, location, past_of(call, location.path), version, expected_version)


def _restore(call: FileCall, location: Location, past: Past, version: str, expected_version: str) -> Change:
    name = show(location.path)
    old = take_to_replace(call, location) if location.status else None
    if old and version == old.version:
        return Change("unchanged", location.path, version)
    # A crash can leave a version kept but not replaced, so the newest may be the present one.
    earlier = [row for row in past.open if not old or row.version != old.version]
    chosen = next((row for row in earlier if version in ("", row.version)), None)
    if chosen is None and version and versions.is_operator(call.access):
        chosen = _of_any_file(call, version)
    if chosen is None:
        raise no_such_version(call, name, earlier)
    if old and chosen.kind != "file":
        raise Refusal(f"That version is a {chosen.kind}, and {name} is a file now. Delete it first.", "exists")
    if old and expected_version != old.version and not versions.is_operator(call.access):
        _check_discards_only_own_work(call, name, past, chosen, old)
        if expected_version:
            raise Refusal(f"{name} is not at expected_version, so it was left alone. Read it again.", "version changed")
    if (len(location.names) > 1 or chosen.kind == "folder") and not versions.is_operator(call.access):
        _check_folder_stays_closed(call, location, chosen)
    return put_back(call, location, past, chosen, old, snapshot_of(call, chosen))


def put_back(
    call: FileCall, location: Location, past: Past, chosen: Version, old: Snapshot | None, new: Snapshot
) -> Change:
    """Replace `old`, which is at the claimed location, with `new`, which was made from the version `chosen`."""
    keeping = Keeping(call, location.path, restores=past.near)
    folders = _attributes_of_missing_folders(call, location, past, chosen)
    with recorded(call, location, destroys=old, makes=new.version, keeping=keeping):
        if old:
            disk.replace(location, old, new)
        else:
            with _folders_made(location, folders) as inside:
                disk.create(inside, new)
    change = Change("replaced" if old else "created", location.path, new.version, old.version if old else "")
    return change._replace(kind=chosen.kind, size=chosen.size, restored_from=chosen.time)


def _of_any_file(call: FileCall, version: str) -> Version | None:
    query = versions.kept(call.workspace.settings.history).where(history.c.version == printable(version))
    with call.workspace.store.read() as connection:
        return connection.execute(query.limit(1)).first()


def _check_discards_only_own_work(call: FileCall, name: str, past: Past, chosen: Version, present: Snapshot) -> None:
    authors = [versions.author_of(present.version, past.files, past.versions[0])]
    authors += [row.author for row in past.versions if row.id > chosen.id]
    others = [shown_user(author) for author in dict.fromkeys(authors) if author != call.record.user]
    if others:
        raise Refusal(
            f"Restoring {name} would discard changes by {' and '.join(others[:MOST_LISTED])}, so it was left alone. "
            "To take back only your own change, use edit_file. If their changes should go too, call again with "
            f"expected_version={present.version}; what is replaced stays in the history.",
            "would discard the work of others",
        )


def _check_folder_stays_closed(call: FileCall, location: Location, chosen: Version) -> None:
    """A deny that had followed a renamed folder does not know the folder that a restore makes in its place."""
    with call.workspace.store.read() as connection:
        before = versions.readers_of(connection, chosen)
    after = call.access.readers(location.path)
    if before and lets_in(before, Readers.from_json(after), call.access.policy.settings):
        raise Refusal(
            f"{show(location.path)} was not restored, since a deny covered the deleted folder and would not cover the "
            "new one. Ask the server's operator to update the rule, or to restore it.",
            "would widen access",
        )


def snapshot_of(call: FileCall, version: Version) -> Snapshot:
    attributes = Attributes(**version.attributes) if version.attributes else None
    return Snapshot(version.kind, contents.load(call.workspace.store, version), version.version, attributes)


def _attributes_of_missing_folders(
    call: FileCall, location: Location, past: Past, chosen: Version
) -> list[Attributes | None]:
    """Each as it was last seen: when it was deleted itself, or else at the last change to the file."""
    file = next((file for file in past.files if file.row.id == chosen.file_id), None)
    found = []
    for above in range(len(location.names) - 1, 0, -1):
        attributes = file.steps[-1 - above].attributes if file else None
        deleted = [row for row in past_of(call, location.path.rsplit("/", above)[0]).versions if row.kind == "folder"]
        if deleted and (attributes is None or deleted[0].id > chosen.id):
            attributes = deleted[0].attributes
        found.append(Attributes(**attributes) if attributes else None)
    return found


@contextmanager
def _folders_made(location: Location, folders: list[Attributes | None]) -> Iterator[Location]:
    """`location`, once the folders that are missing on its way are back. They are removed again on failure."""
    with ExitStack() as handles, ExitStack() as undo:
        for attributes in folders:
            name, *rest = location.names
            with suppress(FileExistsError):  # a change to another file in it may have made it just now
                disk.create(dataclasses.replace(location, names=[name]), Snapshot("folder", b"", "", attributes))
                undo.callback(_remove_if_empty, location.folder, name)
            handle = os.open(name, FOLDER_FLAGS, dir_fd=location.folder)
            handles.callback(os.close, handle)
            location = dataclasses.replace(location, folder=handle, names=rest)
        yield location
        undo.pop_all()


def _remove_if_empty(folder: int, name: str) -> None:
    with suppress(OSError):
        os.rmdir(name, dir_fd=folder)
