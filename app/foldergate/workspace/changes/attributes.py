"""What a file has besides its content: mode, owner, ACL and extended attributes."""

import errno
import os
import stat
import struct
import sys
from contextlib import suppress
from functools import reduce
from operator import or_
from typing import NamedTuple, Self

_ACL = "system.posix_acl_access"
_DEFAULT_ACL = "system.posix_acl_default"
# These vouch for one content, as the set-user-ID bit does. The kernel drops or renews them when a file is written.
_NOT_CARRIED = ("security.capability", "security.ima", "security.evm")
_PLAIN_BITS = 0o1777  # all but set-user-ID and set-group-ID

# Linux stores an ACL as a version and a sorted list of entries: a kind, its rights, and a user or group ID.
_ACL_VERSION = struct.pack("<I", 2)
_ENTRY = struct.Struct("<HHi")
_NAMED_USER, _NAMED_GROUP = 2, 8
_OWNER, _GROUP, _MASK, _OTHERS = (1, -1), (4, -1), (16, -1), (32, -1)
_Acl = dict[tuple[int, int], int]  # the rights, by kind and ID


class Attributes(NamedTuple):
    mode: int
    owner: int
    group: int
    extended: dict[str, str]  # values in hex

    @classmethod
    def of(cls, handle: int) -> Self:
        status = os.fstat(handle)
        mode = stat.S_IMODE(status.st_mode)
        if stat.S_ISREG(status.st_mode):
            mode &= ~(stat.S_ISUID | stat.S_ISGID)
        return cls(mode, status.st_uid, status.st_gid, _extended(handle))

    def apply(self, handle: int) -> None:
        """An owner or group that this process may not set gets its rights by ACL. A lost ACL is an error."""
        with suppress(OSError):
            os.fchown(handle, -1, self.group)
        if sys.platform == "linux":
            present = _extended(handle)
            for name in {_ACL, _DEFAULT_ACL} & present.keys() - self.extended.keys():
                os.removexattr(handle, name)  # inherited from the folder, it could let more people in
            for name, value in self.extended.items():
                try:
                    if present.get(name) != value:
                        os.setxattr(handle, name, bytes.fromhex(value))
                except OSError as error:
                    if name.startswith("system.") or error.errno not in (errno.EPERM, errno.EACCES, errno.ENOTSUP):
                        raise
        self._apply_mode(handle)
        with suppress(OSError):
            os.fchown(handle, self.owner, -1)
        status = os.fstat(handle)
        if (status.st_uid, status.st_gid) != (self.owner, self.group):
            _set_acl(handle, self._acl_for(status.st_uid, status.st_gid))

    def _apply_mode(self, handle: int) -> None:
        if stat.S_IMODE(os.fstat(handle).st_mode) == self.mode:  # a disk with one fixed mode refuses any chmod
            return
        try:
            os.fchmod(handle, self.mode)
        except PermissionError:
            # systemd's RestrictSUIDSGID forbids a chmod that has the set-group-ID bit, and one without it would
            # clear the bit that a new folder inherits. Setting an ACL changes the permissions alone.
            _set_acl(handle, self._acl())
            if os.fstat(handle).st_mode & _PLAIN_BITS != self.mode & _PLAIN_BITS:
                os.fchmod(handle, self.mode & _PLAIN_BITS)

    def _acl(self) -> _Acl:
        if _ACL in self.extended:
            entries = _ENTRY.iter_unpack(bytes.fromhex(self.extended[_ACL])[len(_ACL_VERSION) :])
            return {(kind, who): rights for kind, rights, who in entries}
        return {_OWNER: self.mode >> 6 & 7, _GROUP: self.mode >> 3 & 7, _OTHERS: self.mode & 7}

    def _acl_for(self, owner: int, group: int) -> _Acl:
        """The ACL that gives everybody the rights that they had, on a copy with another owner or group."""
        acl = self._acl()
        mask = acl.pop(_MASK, 7)
        acl = {key: rights if key in (_OWNER, _OTHERS) else rights & mask for key, rights in acl.items()}
        if owner != self.owner:
            acl[_NAMED_USER, self.owner] = acl[_OWNER]
        if group != self.group:
            acl[_NAMED_GROUP, self.group] = acl[_GROUP]
            acl[_GROUP] = acl[_OTHERS]
        acl[_MASK] = reduce(or_, (rights for key, rights in acl.items() if key not in (_OWNER, _OTHERS)))
        return acl


def _set_acl(handle: int, acl: _Acl) -> None:
    """Does nothing on a disk without ACLs."""
    if sys.platform == "linux":
        entries = [_ENTRY.pack(kind, rights, who) for (kind, who), rights in sorted(acl.items())]
        with suppress(OSError):
            os.setxattr(handle, _ACL, _ACL_VERSION + b"".join(entries))


def _extended(handle: int) -> dict[str, str]:
    if sys.platform != "linux":
        return {}
    try:
        return {name: os.getxattr(handle, name).hex() for name in os.listxattr(handle) if name not in _NOT_CARRIED}
    except OSError as error:
        if error.errno == errno.ENOTSUP:
            return {}
        raise
