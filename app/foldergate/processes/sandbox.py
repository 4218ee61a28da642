"""Confines a helper on Linux: Landlock limits the files that it can open, and seccomp denies it sockets."""

import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple, Self

UNCONFINED = "this system has no Landlock, so helper processes can open every file that the server can"

# What Python, the parsers and the programs that they start need in order to run.
_SYSTEM = (
    *("/usr", "/lib", "/lib64", "/bin", "/nix/store", "/etc/ld.so.cache", "/etc/fonts", "/var/cache/fontconfig"),
    *("/dev/urandom", "/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/sys/devices/system/cpu"),
    "/sys/fs/cgroup",  # DuckDB does not start unless it can read a container's limits
)
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_RIGHTS_SINCE_VERSION = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}  # how many rights over files Landlock knows
_SCOPES_VERSION, _SCOPE_SIGNALS = 6, 2
_SET_SECCOMP, _SET_NO_NEW_PRIVILEGES = 22, 38
# For each processor: its mark in seccomp, and the numbers of socket and connect, then of the chmod, chown and xattr
# families. Landlock leaves those families alone, and covers only some kinds of socket, on only the newest kernels.
_DENIED_CALLS = {
    "x86_64": (0xC000003E, (41, 42, 90, 91, 92, 93, 94, 260, 268, 188, 189, 190, 197, 198, 199)),
    "aarch64": (0xC00000B7, (198, 203, 52, 53, 54, 55, 5, 6, 7, 14, 15, 16)),
}
_DENIED_EVERYWHERE = (425, 452, 463, 466)  # io_uring, which can make sockets too, and the families' newer members

_libc = ctypes.CDLL(None, use_errno=True)


class Sandbox(NamedTuple):
    """What a helper may read besides programs. It serves only jobs with an equal sandbox, as its own cannot change."""

    hidden: tuple[str, ...]  # kept from it even where they lie among the programs
    listable: tuple[str, ...]
    readable: tuple[tuple[str, int], ...]  # with its inode, since Landlock grants a file or folder and not a name

    @classmethod
    def of(cls, *, hidden: Iterable[str], readable: Iterable[str] = ()) -> Self:
        """As the disk is now. The paths hold no links. Where one of them lies inside another, the inner one counts."""
        closed, opened = tuple(hidden), tuple(readable)
        return cls(closed, opened, tuple(part for path in opened for part in _parts(path, closed)))

    def enter(self) -> None:
        """Confine this process and its children for good. Call it before any thread starts."""
        if sys.platform != "linux":
            return
        _checked(_libc.prctl(_SET_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0))))
        if version := landlock_version():
            self._limit_files(version)
        _deny_calls()

    def _limit_files(self, version: int) -> None:
        rights = max(count for since, count in _RIGHTS_SINCE_VERSION.items() if since <= version)
        handled = struct.pack("=QQQ", 2**rights - 1, 0, _SCOPE_SIGNALS if version >= _SCOPES_VERSION else 0)
        ruleset = _checked(_libc.syscall(_CREATE_RULESET, handled, ctypes.c_size_t(len(handled)), 0))
        programs = Sandbox.of(hidden=self.hidden, readable=_program_paths())
        for sandbox, access in ((programs, _READ_FILE | _EXECUTE), (self, _READ_FILE)):
            for path in sandbox.listable:
                _allow(ruleset, path, _READ_DIR)
            for path, _ in sandbox.readable:
                _allow(ruleset, path, access)
        _allow(ruleset, os.devnull, _READ_FILE | _WRITE_FILE)
        _checked(_libc.syscall(_RESTRICT_SELF, ruleset, 0))
        os.close(ruleset)


def landlock_version() -> int:
    """0 where the kernel lacks Landlock, or a container or service manager forbids its use."""
    return max(0, int(_libc.syscall(_CREATE_RULESET, None, ctypes.c_size_t(0), 1))) if sys.platform == "linux" else 0


def _program_paths() -> set[str]:
    libraries = [f"{sys.base_prefix}/lib", *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    paths = [*_SYSTEM, *sys.path, *libraries, os.path.dirname(__file__) + "/..", os.environ.get("TESSDATA_PREFIX", "")]
    # A relative entry, such as PYTHONPATH=., stands for the working directory, which here is the whole disk.
    return set(map(os.path.realpath, paths)) - {"/"}


def _parts(path: str, hidden: tuple[str, ...]) -> Iterator[tuple[str, int]]:
    """Landlock has no exceptions, so a folder that holds something hidden is granted entry by entry."""
    if path in hidden:
        return
    with suppress(OSError):
        if any(other.startswith(os.path.join(path, "")) for other in hidden):
            for name in sorted(os.listdir(path)):
                yield from _parts(os.path.join(path, name), hidden)
        else:
            yield path, os.lstat(path).st_ino


def _allow(ruleset: int, path: str, access: int) -> None:
    """A path that is missing, or is not of the kind that the right is for, gets no rule."""
    with suppress(OSError):
        handle = os.open(path, getattr(os, "O_PATH", 0) | os.O_NOFOLLOW)
        _libc.syscall(_ADD_RULE, ruleset, 1, struct.pack("=Qi", access, handle), 0)
        os.close(handle)


def _deny_calls() -> None:
    if os.uname().machine not in _DENIED_CALLS or sys.maxsize < 2**32:
        return
    processor, numbers = _DENIED_CALLS[os.uname().machine]
    # A step is an operation, the steps to skip if its test holds, those to skip if not, and a value.
    load, is_equal, is_at_least, finish = 0x20, 0x15, 0x35, 0x06
    deny, allow = (finish, 0, 0, 0x50001), (finish, 0, 0, 0x7FFF0000)
    # Calls that are made as another processor's, or as x32's, go by other numbers.
    steps = [(load, 0, 0, 4), (is_equal, 1, 0, processor), deny, (load, 0, 0, 0), (is_at_least, 0, 1, 2**30), deny]
    for number in (*numbers, *_DENIED_EVERYWHERE):
        steps += [(is_equal, 0, 1, number), deny]
    steps.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *step) for step in steps))
    # An emulator or a kernel without seccomp refuses this, and the helper must still work there.
    _libc.prctl(_SET_SECCOMP, ctypes.c_ulong(2), struct.pack("HP", len(steps), ctypes.addressof(code)))


def _checked(result: int) -> int:
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
