"""Changes on the disk. Each is durable, and destroys only the content that its snapshot holds."""

import errno
import hashlib
import os
import random
import shutil
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from foldergate.access.policy import UNFINISHED_PREFIX
from foldergate.access.record import current_record
from foldergate.config.values import KIB
from foldergate.disk.files import open_regular
from foldergate.disk.tree import FOLDER_FLAGS
from foldergate.errors import Refusal
from foldergate.workspace.changes import in_place
from foldergate.workspace.changes.attributes import Attributes
from foldergate.workspace.changes.snapshots import Snapshot, check_no_writer
from foldergate.workspace.changes.syscalls import copy_mac_attributes, exchange, flush, rename_to_new
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Location

_ABANDONED_SECONDS = 3600
# A larger folder is swept at a share of the writes in it, so that the cost of a write does not grow with it.
_ALWAYS_SWEPT_BYTES = 32 * KIB
# A folder that the server may not write, attributes that it may not give, or a file that is a mount point.
_CANNOT_RENAME = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.EXDEV)


class NotDurable(Refusal):
    """The change was made, perhaps only in part, and the disk did not confirm it."""


def create(location: Location, new: Snapshot) -> None:
    """Make something where nothing is, or raise FileExistsError."""
    name = location.names[-1]
    with parent_of(location) as folder:
        if new.kind == "link":
            os.symlink(new.content, name, dir_fd=folder)
        elif new.kind == "folder":
            _make_folder(folder, name, new.attributes)
        else:
            with _written(folder, name, new) as temporary:
                rename_to_new(folder, temporary, folder, name)
        sync(folder)


def replace(location: Location, old: Snapshot, new: Snapshot) -> None:
    """Give a file new content: by a rename where that loses nothing, and otherwise in place."""
    assert old.state_path is not None and location.status is not None
    name = location.names[0]
    # A program that has the file open would go on writing to the one that a rename displaced.
    has_no_writer = _expect(location, name, old)
    if not (has_no_writer and location.status.st_nlink == 1 and _replace_by_rename(location, old, new)):
        try:
            in_place.write(old.state_path, location, old.content, new.content, lambda: _expect(location, name, old))
        except in_place.HalfWritten as cause:
            _note_change()
            message = f"The disk failed ({cause}), so the file may be half written. The history has what it held."
            raise NotDurable(message, f"half written: {cause}") from None
    sync(location.folder)


def _replace_by_rename(location: Location, old: Snapshot, new: Snapshot) -> bool:
    try:
        _swap(location, old, new)
    except OSError as error:
        if error.errno in _CANNOT_RENAME:
            return False
        raise
    return True


def _swap(location: Location, old: Snapshot, new: Snapshot) -> None:
    folder, name = location.folder, location.names[0]
    with _written(folder, name, new._replace(attributes=old.attributes), replaces=True) as temporary:
        _expect(location, name, old)
        if exchange(folder, temporary, name):
            # Other programs take none of our locks. A swap lets us see what we displaced, and undo it.
            try:
                _expect(location, temporary, old)
            except BaseException:
                exchange(folder, temporary, name)
                raise
        else:
            os.rename(temporary, name, src_dir_fd=folder, dst_dir_fd=folder)


def remove(location: Location, old: Snapshot) -> None:
    folder, name = location.folder, location.names[0]
    if old.kind == "folder":
        os.rmdir(name, dir_fd=folder)
    else:
        _expect(location, name, old)
        temporary = _temporary_name(name)
        os.rename(name, temporary, src_dir_fd=folder, dst_dir_fd=folder)
        try:
            _expect(location, temporary, old)
        except BaseException:
            rename_to_new(folder, temporary, folder, name)
            raise
        os.unlink(temporary, dir_fd=folder)
    sync(folder)


def is_empty(location: Location) -> bool:
    """Whether a locked folder holds nothing. What unfinished writes left in it does not count, and is removed."""
    handle = os.open(location.names[0], FOLDER_FLAGS, dir_fd=location.folder)
    try:
        with os.scandir(handle) as entries:
            for entry in entries:
                if not entry.name.startswith(UNFINISHED_PREFIX):
                    return False
                _discard(handle, entry.name)
        return True
    finally:
        os.close(handle)


@contextmanager
def parent_of(location: Location) -> Iterator[int]:
    """A handle on the folder that will hold `location`. Missing folders are made, and removed again on failure."""
    with ExitStack() as handles, ExitStack() as undo:
        folder = location.folder
        for name in location.names[:-1]:
            with suppress(FileExistsError):  # a change to another file in it may have made it just now
                os.mkdir(name, dir_fd=folder)
                undo.callback(_remove_if_empty, folder, name)
            flush(folder)
            folder = os.open(name, FOLDER_FLAGS, dir_fd=folder)
            handles.callback(os.close, folder)
        yield folder
        undo.pop_all()


@contextmanager
def hidden_folder(location: Location) -> Iterator[int]:
    """A handle on a private folder in which to prepare what `location` will be. It is gone afterwards."""
    _sweep(location.folder, location.names[-1])
    temporary = _temporary_name(location.names[-1])
    os.mkdir(temporary, 0o700, dir_fd=location.folder)
    try:
        handle = os.open(temporary, FOLDER_FLAGS, dir_fd=location.folder)
        try:
            yield handle
        finally:
            os.close(handle)
    finally:
        with suppress(OSError):
            _discard(location.folder, temporary)


def flush_folder(parent: int, path: str) -> None:
    handle = os.open(path, FOLDER_FLAGS, dir_fd=parent)
    try:
        flush(handle)
    finally:
        os.close(handle)


def sync(folder: int) -> None:
    """The last step of every change: note that it was made, and make it outlast a power cut."""
    _note_change()
    try:
        flush(folder)
    except OSError as error:
        message = f"The change was made, but the disk did not confirm it ({error.strerror}). Check the result."
        raise NotDurable(message, f"made, but not confirmed: {error.strerror}") from None


def _note_change() -> None:
    if record := current_record.get(None):
        record.has_changed_files = True


def _make_folder(folder: int, name: str, attributes: Attributes | None) -> None:
    if attributes is None:
        os.mkdir(name, dir_fd=folder)
        return
    os.mkdir(name, 0o700 | attributes.mode & stat.S_ISVTX, dir_fd=folder)
    try:
        handle = os.open(name, FOLDER_FLAGS, dir_fd=folder)
        try:
            attributes.apply(handle)
        finally:
            os.close(handle)
    except BaseException:
        _remove_if_empty(folder, name)
        raise


def _remove_if_empty(folder: int, name: str) -> None:
    with suppress(OSError):
        os.rmdir(name, dir_fd=folder)


@contextmanager
def _written(folder: int, name: str, new: Snapshot, *, replaces: bool = False) -> Iterator[str]:
    """The name of a hidden file that holds `new`, whole and on the disk. That name is gone afterwards."""
    _sweep(folder, name)
    temporary = _temporary_name(name)
    mode = 0o600 if new.attributes else 0o666
    handle = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode, dir_fd=folder)
    try:
        with open(handle, "wb") as file:
            if new.attributes:
                new.attributes.apply(handle)
            if replaces:
                if Attributes.of(handle) != new.attributes:
                    raise PermissionError(errno.EPERM, "a new file cannot have the same owner and attributes")
                copy_mac_attributes(folder, name, handle)
            file.write(new.content)
            file.flush()
            flush(handle)
        yield temporary
    finally:
        with suppress(OSError):
            os.unlink(temporary, dir_fd=folder)


def _expect(location: Location, name: str, old: Snapshot) -> bool:
    """Refuse unless `name`, beside `location`, is what the history kept. Times are too coarse to tell.

    Returns whether it is certain that no program has the file open for writing.
    """
    mode = os.stat(name, dir_fd=location.folder, follow_symlinks=False).st_mode
    is_same = has_no_writer = False
    if old.kind == "link" and stat.S_ISLNK(mode):
        is_same = os.fsencode(os.readlink(name, dir_fd=location.folder)) == old.content
    elif old.kind == "file" and stat.S_ISREG(mode) and (file := open_regular(location.folder, name, location.path)):
        with file:
            has_no_writer = check_no_writer(location, file)
            is_same = file.size == len(old.content) and file.read(0, file.size) == old.content
    if not is_same:
        message = f"Another program changed {show(location.asked)} just now, so it was left alone. Read it again."
        raise Refusal(message, "changed by another program")
    return has_no_writer


def _discard(folder: int, name: str) -> None:
    """Remove an unfinished file or copy."""
    if stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
        shutil.rmtree(name, dir_fd=folder)
    else:
        os.unlink(name, dir_fd=folder)


def _prefix_for(name: str) -> str:
    return UNFINISHED_PREFIX + hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


def _temporary_name(name: str) -> str:
    return _prefix_for(name) + os.urandom(6).hex()


def _sweep(folder: int, name: str) -> None:
    """Remove what crashed writes left: those of `name`, whose lock we hold, and any that is old."""
    if random.random() * os.fstat(folder).st_size > _ALWAYS_SWEPT_BYTES:
        return
    own = _prefix_for(name)
    for stray in [other for other in os.listdir(folder) if other.startswith(UNFINISHED_PREFIX)]:
        with suppress(OSError):
            changed = os.stat(stray, dir_fd=folder, follow_symlinks=False).st_ctime
            if stray.startswith(own) or time.time() - changed > _ABANDONED_SECONDS:
                _discard(folder, stray)
