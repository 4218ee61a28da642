"""Looks for the folders that denies name: new ones to remember, and moved ones to tell the admin about."""

import shlex
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import structlog

from foldergate.access.following import Move, followed
from foldergate.access.people import for_anybody
from foldergate.access.policy import Policy
from foldergate.access.reload import PolicySource
from foldergate.config.policy import USER
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.disk.walk import Category, Walker
from foldergate.store.database import StoreError, describe
from foldergate.workspace.denied_folders import DeniedFolders, Known
from foldergate.workspace.paths import show

log = structlog.get_logger()

_TICK_SECONDS = 0.25
# A start or a reload waits this long at most. Only a deny such as `**/hr` on a large tree needs longer.
_QUICK_SECONDS = 1.0


class DenySurvey:
    def __init__(self, tree: Tree, folders: DeniedFolders) -> None:
        self._tree, self._folders = tree, folders
        self._logged: set[str] = set()

    @contextmanager
    def running(self, policies: PolicySource) -> Iterator[None]:
        stopping = threading.Event()
        self._learn_quickly(policies.current)
        policies.listeners.append(self._learn_quickly)
        thread = threading.Thread(target=self._repeat, args=[policies, stopping], name="denied folders", daemon=True)
        thread.start()
        try:
            yield
        finally:
            stopping.set()
            thread.join(timeout=2)

    def warnings(self, policy: Policy) -> list[str]:
        """Look at the disk, and say which rules no longer name their folder."""
        if policy.named_folders.is_empty:
            return []
        self._folders.load()
        in_place = self._learn(policy, float("inf"))
        missing = {one for one in self._folders.known if one not in in_place and one.path in policy.named_folders}
        found = self._find(missing)
        # A folder that the rules name at its new path as well, as they may through a wildcard, needs no following.
        renamed = {one for one, path in found.items() if path in policy.named_folders}
        self._folders.forget({one for one in renamed if not policy.denies_following(Move(one.path, found[one]))})
        lost = {move for root in self._tree.roots.values() for move in self._folders.lost_in(policy, root)}
        lost_paths = {move.origin for move in lost}
        self._folders.remember([one for one in self._folders.known if one in found or one.path in lost_paths])
        self._folders.forget_stale()
        moves = lost | {Move(one.path, path) for one, path in found.items() if one.path not in lost_paths}
        return [_warning(policy, n, move) for move in sorted(moves) for n in policy.denies_following(move)]

    def _repeat(self, policies: PolicySource, stopping: threading.Event) -> None:
        cost = 0.0
        while True:
            policy, started = policies.current, time.monotonic()
            try:
                warnings = self.warnings(policy)
            except StoreError as error:
                warnings = [f"denied folders cannot be checked: {describe(error)}"]
            for warning in warnings:
                if warning not in self._logged:
                    log.warning("a deny needs attention", problem=warning)
            self._logged = set(warnings)
            # Surveys take about a fiftieth of the time. A single long one was a search for a folder that had left.
            cost, last_cost = time.monotonic() - started, cost
            due = time.monotonic() + max(_TICK_SECONDS, 50 * min(cost, last_cost))
            while time.monotonic() < due and policies.current is policy:
                if stopping.wait(_TICK_SECONDS):
                    return

    def _learn_quickly(self, policy: Policy) -> None:
        if not policy.named_folders.is_empty:
            with suppress(StoreError):  # the next survey reports it
                self._folders.load()
                self._learn(policy, time.monotonic() + _QUICK_SECONDS)

    def _learn(self, policy: Policy, deadline: float) -> set[Known]:
        found = set()
        for folder in self._walk(policy.named_folders.may_be_at_or_under):
            if folder.path in policy.named_folders:
                self._folders.note_seen(folder)
                found.add(folder)
            if time.monotonic() > deadline:
                break
        self._folders.remember(found)
        return found

    def _find(self, missing: set[Known]) -> dict[Known, str]:
        """Where those folders are. The whole tree is searched only for one that has left its last known place."""
        places = {one: path for one, path in self._folders.found_at.copy().items() if one in missing}
        wanted = {
            one
            for one in missing
            if one not in places or ((path := places[one]) and self._folders.identity_at(path) != one.identity)
        }
        places |= dict.fromkeys(wanted)
        for folder in self._walk(lambda _: bool(wanted)):
            for one in wanted.intersection(self._folders.known_as(folder.identity)):
                places[one] = folder.path
                wanted.remove(one)
        self._folders.found_at = places
        return {one: path for one, path in places.items() if path}

    def _walk(self, is_wanted: Callable[[str], bool]) -> Iterator[Known]:
        """The wanted folders inside the roots, the shallowest first."""
        with suppress(OSError), FolderHandles(self._tree) as handles:
            for path, kind in Walker(handles, is_wanted, include_ignored=True).by_level(""):
                if kind is Category.FOLDER and path not in self._tree.roots and is_wanted(path):
                    with suppress(OSError):
                        yield Known(path, handles.identity(path))


def _warning(policy: Policy, number: int, move: Move) -> str:
    origin = show(move.origin)
    release = f"`foldergate release {shlex.quote(origin)}`"
    if move.is_lost:
        return (
            f"rules[{number}].paths: {origin} has vanished from a mount where a rename cannot be told from a deletion, "
            f"so this deny now covers all of {show(move.path) if move.path else 'the served folder'}. Change the rule "
            f"to the folder's new path or, if it was deleted, run {release}"
        )
    paths = policy.rules[number].paths
    if followed([pattern for pattern in paths if USER not in pattern], move):
        remedy = f"Update the rule to name {', '.join(map(repr, followed(for_anybody(paths), move)))}"
    else:
        remedy = f"Make the folder's path and the rule's {USER} pattern agree again"
    return (
        f"rules[{number}].paths: {origin} was moved to {show(move.path)}, and this deny still covers it there. "
        f"{remedy} or, to open the folder on purpose, run {release}"
    )
