"""Finds what a change is aimed at, asks the policy, and locks it."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import NamedTuple

from foldergate.access.record import printable
from foldergate.config.policy import Action
from foldergate.config.values import MIB
from foldergate.errors import Denied, Refusal
from foldergate.store.database import StoreError
from foldergate.workspace.changes.locks import locked, turn
from foldergate.workspace.paths import show
from foldergate.workspace.resolving import Hidden, Location
from foldergate.workspace.view import View

# A change holds several copies of its file in memory, so those to large files take turns.
_LARGE_BYTES = MIB
_large_changes = threading.BoundedSemaphore(2)


class Aim(NamedTuple):
    text: str  # the path as the caller wrote it
    action: Action
    must_exist: bool = False
    follow: bool = True  # whether a link at the end stands for its target
    is_exact: bool = False  # whether `text` is a path of the tree already, in which a backslash is part of a name


@contextmanager
def claimed(view: View, *aims: Aim) -> Iterator[list[Location]]:
    """Where each aim leads. The caller may change it, and no other change can meanwhile."""
    held: list[str] = []
    while True:
        # Only looking tells which paths to lock, and only what is seen under the lock still holds.
        with locked(view, held), ExitStack() as opened:
            locations = []
            for aim in aims:
                locations.append(opened.enter_context(_located(view, aim)))
                _check(view, aim, locations[-1])
            reached = [location.path for location in locations]
            if reached == held:
                if any(location.status and location.status.st_size > _LARGE_BYTES for location in locations):
                    opened.enter_context(turn(view, _large_changes))
                yield locations
                _meet_new_folders(view, locations)
                return
        held = reached


def _meet_new_folders(view: View, locations: list[Location]) -> None:
    """A deny may name a folder that the change has made, and has to know it before anybody can rename it."""
    for location in locations:
        if location.status is None and view.rights.has_denied_folders:
            # The change was made whatever happens here, and the next survey would find the folder too.
            with suppress(OSError, Refusal, StoreError), view.folder(location.path):
                pass


def _located(view: View, aim: Aim) -> Location:
    if aim.must_exist:
        return view.find(aim.text, follow=aim.follow)
    try:
        return view.locate(aim.text, follow=aim.follow, is_exact=aim.is_exact)
    except Hidden as hidden:
        raise _forbidden(aim, str(hidden)) from None


def _check(view: View, aim: Aim, location: Location) -> None:
    # A change makes the folders that are missing on its way, so it needs the right to write them too.
    new_folders = (location.path.rsplit("/", count)[0] for count in range(1, len(location.names)))
    for path in (location.asked, location.path, *new_folders):
        if denial := view.rights.denial(aim.action, path):
            raise _forbidden(aim, denial if path == location.asked else f"{show(path)}: {denial}")
    if location.names == ["."]:
        raise Refusal(f"{show(location.asked)} is the served folder itself. Name something in it.", "a root")


def _forbidden(aim: Aim, reason: str) -> Denied:
    """The same whether or not anything is there, and wherever a link leads."""
    return Denied(f"You may not {aim.action} {printable(aim.text)}. Nothing was changed.", reason)
