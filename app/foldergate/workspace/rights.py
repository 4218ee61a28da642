"""What a caller may do during one call: the policy, together with what the call finds out about the disk."""

import os
import stat

from foldergate.access.following import Move
from foldergate.access.policy import MAY_BE_KEY, Access
from foldergate.config.policy import Action
from foldergate.disk.identity import identity_of
from foldergate.disk.tree import Root, Tree
from foldergate.errors import WouldBlock
from foldergate.workspace.denied_folders import DeniedFolders, Known
from foldergate.workspace.keynote import holds_no_key


class Rights:
    """The answers hold for a path once `meet` has seen each folder on its way, from its root on."""

    def __init__(self, access: Access, tree: Tree, folders: DeniedFolders, *, on_loop: bool) -> None:
        self.access = access
        # Set by a change that puts a Keynote deck at a `.key` path where nothing is yet.
        self.may_make_deck = False
        self._tree, self._folders, self._on_loop = tree, folders, on_loop
        self._policy = access.policy
        self.has_denied_folders = not access.policy.named_folders.is_empty
        self._has_loaded = False
        self._entered: set[str] = set()

    def denial(self, action: Action, path: str) -> str | None:
        """Why `action` on `path` is denied; None if it is allowed."""
        denial = self.access.denial(action, path)
        if denial == MAY_BE_KEY:
            self._expect_slow_work()
            if holds_no_key(self._tree, path, if_missing=self.may_make_deck):
                return None
        return denial

    def can_read(self, path: str) -> bool:
        return self.denial("read", path) is None

    def can_enter(self, folder: str) -> bool:
        """Whether anything at or under `folder` could be readable."""
        return self.can_read(folder) or self.access.can_enter(folder)

    def enter(self, root: Root) -> None:
        if self.has_denied_folders and root.name not in self._entered:
            if not self._folders.is_loaded or not root.is_local:
                self.load()
            if self._folders.may_lose(root):
                self._expect_slow_work()
                self._follow(self._folders.lost_in(self._policy, root))
            self._entered.add(root.name)

    def meet(self, path: str, handle: int, name: str = "") -> bool:
        """Look at the folder with that handle, or `name` in it. True if it is a denied folder that has moved here."""
        if not self.has_denied_folders:
            return False
        if root := self._tree.roots.get(path):
            self.enter(root)
            return False
        status = os.stat(name, dir_fd=handle, follow_symlinks=False) if name else os.fstat(handle)
        if not stat.S_ISDIR(status.st_mode):
            return False
        inode = status.st_ino
        if not self._folders.has_met(path, inode):
            self.load()
            self._folders.note_met(path, inode)
        is_named = path in self._policy.named_folders
        if not is_named and inode not in self._folders.inodes:
            return False
        folder = Known(path, identity_of(handle, name))
        if is_named and self._folders.note_seen(folder):
            self._expect_slow_work()
            self._folders.remember([folder])
        return self._follow(self._folders.moves_to(self._policy, folder))

    def load(self) -> None:
        """Learn of the denied folders that other workers know, once in a call."""
        if not self._has_loaded:
            self._expect_slow_work()
            self._folders.load()
            self._has_loaded = True

    def _expect_slow_work(self) -> None:
        if self._on_loop:
            raise WouldBlock

    def _follow(self, moves: list[Move]) -> bool:
        if moves:
            self.access = self.access.after(moves)
        return bool(moves)
