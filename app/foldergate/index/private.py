"""What the index neither reads nor watches: secrets and Foldergate's own files."""

import hashlib

from foldergate.access.patterns import PathPatterns, folded
from foldergate.access.policy import Policy


class PrivatePaths:
    def __init__(self, policy: Policy) -> None:
        self._secrets = policy.secrets
        self._own_files = PathPatterns(policy.own_files, folded)
        self.digest = private_digest(policy)

    def __contains__(self, path: str) -> bool:
        return bool(self._secrets.covering(path) or self._secrets.may_be_key(path) or self._own_files.covering(path))

    def depends_on_content(self, path: str) -> bool:
        return self._secrets.may_be_key(path)


def private_digest(policy: Policy) -> str:
    """The same for two policies only if they keep the same paths from everybody."""
    return hashlib.sha256(ascii((policy.settings.secrets, sorted(policy.own_files))).encode()).hexdigest()
