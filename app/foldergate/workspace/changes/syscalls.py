"""The system calls that `os` lacks, or that differ between systems. Each takes handles and plain names."""

import ctypes
import errno
import fcntl
import os
import signal
import stat
import sys
from contextlib import suppress

_libc = ctypes.CDLL(None, use_errno=True)
_IS_MAC = sys.platform == "darwin"
rename_with_flag = getattr(_libc, "renameatx_np" if _IS_MAC else "renameat2", None)
_NO_REPLACE = 4 if _IS_MAC else 1
_EXCHANGE = 2
_COPY_ACL_AND_XATTR = 1 | 4
# NFS and many FUSE file systems take no flags.
_UNSUPPORTED = (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP)


def exchange(folder: int, name: str, other: str) -> bool:
    """Swap two names in one step. False if the file system cannot."""
    return _rename(folder, name, folder, other, _EXCHANGE)


def rename_to_new(folder: int, name: str, new_folder: int, new_name: str) -> None:
    """Rename, or raise FileExistsError. The disk itself decides, so nothing that appears meanwhile is overwritten."""
    if _rename(folder, name, new_folder, new_name, _NO_REPLACE):
        return
    if stat.S_ISDIR(os.stat(name, dir_fd=folder, follow_symlinks=False).st_mode):
        os.mkdir(new_name, dir_fd=new_folder)  # takes the name; a folder can be renamed only over an empty one
        try:
            os.rename(name, new_name, src_dir_fd=folder, dst_dir_fd=new_folder)
        except OSError:
            os.rmdir(new_name, dir_fd=new_folder)
            raise
    else:
        os.link(name, new_name, src_dir_fd=folder, dst_dir_fd=new_folder, follow_symlinks=False)
        try:
            os.unlink(name, dir_fd=folder)
        except OSError:
            os.unlink(new_name, dir_fd=new_folder)
            raise


def copy_mac_attributes(folder: int, name: str, destination: int) -> None:
    """Give an open file the ACL and extended attributes of `name`, which Python can read only on Linux."""
    if _IS_MAC:
        source = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            if _libc.fcopyfile(source, destination, None, _COPY_ACL_AND_XATTR) < 0:
                raise _last_error()
        finally:
            os.close(source)


def flush(handle: int) -> None:
    """Make what was written to a file or folder outlast a power cut."""
    if full_sync := getattr(fcntl, "F_FULLFSYNC", None):  # on macOS, fsync leaves the data in the drive's cache
        with suppress(OSError):  # network disks lack it
            fcntl.fcntl(handle, full_sync)
            return
    try:
        os.fsync(handle)
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP):  # some network file systems have no such call
            raise


def has_writer(handle: int) -> bool | None:
    """Whether any program has this file open for writing. Only Linux tells, and only the file's owner: else None."""
    if sys.platform == "linux":
        try:
            # A program that opens the file during our lease sends us a signal. The usual one would end this process.
            fcntl.fcntl(handle, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(handle, fcntl.F_SETLEASE, fcntl.F_UNLCK)
            return False
        except BlockingIOError:
            return True
        except OSError:
            pass
    return None


def _rename(folder: int, name: str, new_folder: int, new_name: str, flag: int) -> bool:
    if rename_with_flag is None:
        return False
    if rename_with_flag(folder, os.fsencode(name), new_folder, os.fsencode(new_name), flag) == 0:
        return True
    if ctypes.get_errno() in _UNSUPPORTED:
        return False
    raise _last_error()


def _last_error() -> OSError:
    number = ctypes.get_errno()
    return OSError(number, os.strerror(number))
