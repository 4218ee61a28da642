"""Finds what a change is aimed at, asks the policy, and locks it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from foldergate.config.values import MIB
from foldergate.store.database import StoreError
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes.locks import locked, turn
from foldergate.workspace.resolving import Location

# A change holds several copies of its file in memory, so those to large files take turns.
_LARGE_BYTES = MIB
_large_changes = threading.BoundedSemaphore(2)


@contextmanager
def claimed(call: FileCall, *aims: Aim) -> Iterator[list[Location]]:
    """Where each aim leads. The caller may change it, and no other change can meanwhile."""
    held: list[str] = []
    while True:
        # Only looking tells which paths to lock, and only what is seen under the lock still holds.
        with locked(call, held), ExitStack() as opened:
            locations = [opened.enter_context(call.clear(aim)) for aim in aims]
            reached = [location.path for location in locations]
            if reached == held:
                if any(location.status and location.status.st_size > _LARGE_BYTES for location in locations):
                    opened.enter_context(turn(call, _large_changes))
                yield locations
                _meet_new_folders(call, locations)
                return
        held = reached


def _meet_new_folders(call: FileCall, locations: list[Location]) -> None:
    """A deny may name a folder that the change has made, and has to know it before anybody can rename it."""
    for location in locations:
        if location.status is None and call.rights.has_denied_folders:
            # The change was made whatever happens here, and the next survey would find the folder too.
            with suppress(OSError, StoreError), call.folder_handles() as handles:
                handles.open(location.path)
