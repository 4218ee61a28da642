"""The page of a folder: what it holds, and whether files can be uploaded to it."""

import posixpath
from typing import NamedTuple

from foldergate.workspace.paths import show
from foldergate.workspace.results import Entry
from foldergate.workspace.view import View

ENTRIES_A_PAGE = 500
_MOST_ENDINGS = 8


class Listing(NamedTuple):
    entries: list[Entry]
    offset: int
    has_more: bool

    @property
    def before(self) -> int:
        return max(0, self.offset - ENTRIES_A_PAGE)

    @property
    def after(self) -> int:
        return self.offset + len(self.entries)


def listing_of(view: View, folder: str, offset: int) -> Listing:
    page = view.list_folder(show(folder), 1, offset, ENTRIES_A_PAGE, include_ignored=True)
    entries = page.entries[:ENTRIES_A_PAGE]
    has_more = len(page.entries) > ENTRIES_A_PAGE or page.stopped_at is not None
    # Over several pages the listing's own order stays, or each page would start the alphabet again.
    if not offset and not has_more:
        entries.sort(key=lambda entry: (entry.kind != "folder", entry.name.casefold()))
    return Listing(entries, offset, has_more)


def takes_uploads(view: View, folder: str, entries: list[Entry]) -> bool:
    """A rule may allow only some endings, so those that the folder has are tried too."""
    endings = dict.fromkeys(["", *(posixpath.splitext(entry.name)[1] for entry in entries)])
    paths = [posixpath.join(folder, f"new file{ending}") for ending in list(endings)[:_MOST_ENDINGS]]
    return any(view.may_write(show(path)) for path in paths)
