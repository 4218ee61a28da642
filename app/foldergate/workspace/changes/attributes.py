"""What a file has besides its content: mode, owner, ACL and extended attributes."""

import errno
import os
import stat
import sys
from contextlib import suppress
from typing import NamedTuple, Self

_ACL = "system.posix_acl_access"
# These vouch for one content, as the set-user-ID bit does. The kernel drops or renews them when a file is written.
_NOT_CARRIED = ("security.capability", "security.ima", "security.evm")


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
        """The owner and group are set where this process may. An ACL that cannot be set is an error."""
        with suppress(OSError):
            os.fchown(handle, -1, self.group)
        if sys.platform == "linux":
            present = _extended(handle)
            if _ACL in present and _ACL not in self.extended:
                os.removexattr(handle, _ACL)  # inherited from the folder, it could let more people in
            for name, value in self.extended.items():
                try:
                    if present.get(name) != value:
                        os.setxattr(handle, name, bytes.fromhex(value))
                except OSError as error:
                    if name.startswith("system.") or error.errno not in (errno.EPERM, errno.EACCES, errno.ENOTSUP):
                        raise
        if stat.S_IMODE(os.fstat(handle).st_mode) != self.mode:  # a disk with one fixed mode refuses any chmod
            os.fchmod(handle, self.mode)
        with suppress(OSError):
            os.fchown(handle, self.owner, -1)


def _extended(handle: int) -> dict[str, str]:
    if sys.platform != "linux":
        return {}
    try:
        return {name: os.getxattr(handle, name).hex() for name in os.listxattr(handle) if name not in _NOT_CARRIED}
    except OSError as error:
        if error.errno == errno.ENOTSUP:
            return {}
        raise
