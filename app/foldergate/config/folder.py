"""Where a served folder lies on this machine."""

import os
from collections.abc import Iterable
from pathlib import Path


class HostFolder:
    """A link that is on the way to the folder at the start is followed afresh each time, as `current -> v2` needs.

    A link that appears later is not followed, since it may have been put there to redirect the root.
    """

    def __init__(self, given: Path) -> None:
        self.first_path = Path(os.path.realpath(given))
        self._link = next((folder for folder in (given, *given.parents) if os.path.islink(folder)), None)
        self._rest = given.relative_to(self._link) if self._link else Path()
        # Opening this follows those links, and no link in the last name.
        self.address = f"{given}/." if self._link == given else os.fspath(given if self._link else self.first_path)
        self._own: list[Path] = []
        self.own_files: set[str] = set()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, HostFolder) and self.address == other.address

    @property
    def path(self) -> Path:
        """Where the folder is now, without links."""
        if self._link is None:
            return self.first_path
        return Path(os.path.normpath(Path(os.path.realpath(self._link), self._rest)))

    def protect(self, own: Iterable[Path]) -> None:
        """Note which of the paths that must never be served lie inside. Raises ValueError if one holds the folder."""
        self._own = list(own)
        self.own_files = self._own_files_in(self.first_path)

    def is_safe_at(self, path: Path) -> bool:
        """Whether the folder can be served now that its link leads to `path`."""
        try:
            return self._own_files_in(path) <= self.own_files
        except ValueError:
            return False

    def _own_files_in(self, folder: Path) -> set[str]:
        spellings = {path for given in self._own for path in (given.resolve(), given.parent.resolve() / given.name)}
        for path in spellings:
            if folder.is_relative_to(path):
                raise ValueError(f"state_dir: {path} holds the served folder {folder}; keep the two apart")
        return {os.fspath(path.relative_to(folder)) for path in spellings if path.is_relative_to(folder)}
