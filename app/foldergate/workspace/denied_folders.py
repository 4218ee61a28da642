"""Remembers the folders that denies name by their identity, so that they are known again under any name.

A call shows each folder that it passes to `moves_to`. So a deny holds from the instant of a rename, on every worker,
and nobody has to find the folder first.
"""

import hashlib
import os
import threading
import time
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import select

from foldergate.access.following import Move
from foldergate.access.policy import Policy
from foldergate.disk.handles import FolderHandles
from foldergate.disk.identity import Identity
from foldergate.disk.tree import Root, Tree
from foldergate.store.database import Store
from foldergate.store.tables.denies import denied_folders

_DAY = 86_400
# A folder may come back, as when a disk is swapped for a while, and replicas may have different rules during an update.
_FORGOTTEN_AFTER = 30 * _DAY
_MOST_MET = 200_000


class Known(NamedTuple):
    """A folder, and a path at which a deny named it."""

    path: str
    identity: Identity

    @property
    def id(self) -> str:
        return hashlib.sha256(os.fsencode(f"{self.identity} {self.path}")).hexdigest()


class DeniedFolders:
    """Thread-safe. Loading, remembering and forgetting wait for the store."""

    def __init__(self, store: Store, tree: Tree) -> None:
        self._store, self._tree = store, tree
        self._lock = threading.Lock()
        self.known: dict[Known, float] = {}  # with the time at which each was last seen
        self._by_inode: dict[int, list[Known]] = {}
        self._met: dict[str, int] = {}
        self._seen_here: set[Known] = set()
        self._untrusted: dict[str, set[str]] = {}
        # Where those that have left their path were last seen; None if a search did not find them.
        self.found_at: dict[Known, str | None] = {}
        self.is_loaded = False

    @property
    def inodes(self) -> Collection[int]:
        return self._by_inode.keys()

    def load(self) -> None:
        """Catch up with what other workers have learnt."""
        with self._lock:
            with self._store.read() as connection:
                rows = connection.execute(select(denied_folders)).all()
            known = {Known(os.fsdecode(r.path), Identity(*map(int, r.identity.split(":")))): r.seen_at for r in rows}
            by_inode, untrusted = defaultdict(list), defaultdict(set)
            for one in known:
                by_inode[one.identity.inode].append(one)
                root, _ = self._tree.split(one.path)
                if root and not (root.is_local and one.identity.born_ns):
                    untrusted[root.name].add(one.path)
            self.known, self._by_inode, self._untrusted = known, dict(by_inode), dict(untrusted)
            self.is_loaded = True

    def has_met(self, path: str, inode: int) -> bool:
        """If not, the folder may just have been renamed from a path that only another worker knew: `load` first."""
        return self._met.get(path) == inode

    def note_met(self, path: str, inode: int) -> None:
        if len(self._met) > _MOST_MET:
            self._met.clear()
        self._met[path] = inode

    def note_seen(self, folder: Known) -> bool:
        """Note that a folder is at a path that a deny names. True if it still has to be remembered."""
        self._seen_here.add(folder)
        return folder not in self.known

    def remember(self, folders: Collection[Known]) -> None:
        """Store the folders that are new, and renew the others once a day."""
        now = time.time()
        due = [folder for folder in folders if now - self.known.get(folder, 0) > _DAY]
        if due:
            insert = self._store.insert(denied_folders)
            rows = [{"id": f.id, "path": os.fsencode(f.path), "identity": str(f.identity), "seen_at": now} for f in due]
            with self._store.write() as connection:
                upsert = insert.on_conflict_do_update(index_elements=["id"], set_={"seen_at": now})
                connection.execute(upsert, sorted(rows, key=lambda row: str(row["id"])))
            self.load()

    def forget(self, folders: Collection[Known]) -> None:
        if folders:
            with self._store.write() as connection:
                for folder in folders:
                    connection.execute(denied_folders.delete().where(denied_folders.c.id == folder.id))
            self.load()

    def forget_stale(self) -> None:
        self.forget([folder for folder, seen_at in self.known.items() if time.time() - seen_at > _FORGOTTEN_AFTER])

    def known_as(self, identity: Identity) -> list[Known]:
        # Without a time of birth, a mount may have given the number to another folder since an earlier process saw it.
        same = (one for one in self._by_inode.get(identity.inode, ()) if one.identity == identity)
        return [one for one in same if identity.born_ns or one in self._seen_here]

    def moves_to(self, policy: Policy, folder: Known) -> list[Move]:
        """The moves that brought the folder to its present path, if a deny has to follow them."""
        earlier = [one for one in self.known_as(folder.identity) if one.path != folder.path]
        self.found_at.update(dict.fromkeys(earlier, folder.path))
        moves = (Move(one.path, folder.path) for one in earlier)
        return [move for move in moves if policy.denies_following(move)]

    def may_lose(self, root: Root) -> bool:
        return root.name in self._untrusted

    def lost_in(self, policy: Policy, root: Root) -> list[Move]:
        """The denied folders that have vanished where a rename cannot be told from a deletion."""
        moves = (Move(path, root.name, is_lost=True) for path in self._untrusted.get(root.name, ()))
        return [move for move in moves if policy.denies_following(move) and self.identity_at(move.origin) is None]

    def identity_at(self, path: str) -> Identity | None:
        with suppress(OSError), FolderHandles(self._tree) as handles:
            return handles.identity(path)
        return None
