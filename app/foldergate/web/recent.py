"""What was lately done with files in a person's name, in plain words. templates/recent.html shows it."""

import itertools
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from foldergate.access import trail
from foldergate.errors import Outcome
from foldergate.store.database import Store
from foldergate.web.search import search_trail

_DAYS = 30
_MOST_CALLS = 60
_MOST_DEEDS = 20
_MOST_LINKS = 50
_SECONDS = 0.3
# The person's own browsing, and what clients ask for by themselves.
_ROUTINE = (
    *("files", "files/picture", "files/search", "files/versions"),
    *("completion/complete", "resources/list", "project_listing", "project_summary"),
)
_SEARCHES = ("search", "search_files", "find_files")
_WORDS_FOR_CHANGES = {
    "write_file": "Wrote",
    "delete_file": "Deleted",
    "restore_file": "Restored",
    "files/restore": "Restored",
    "upload": "Uploaded",
    "copy_file": "Made the copy",
    "create_directory": "Made the folder",
    "undo_changes": "Undid changes to",
}
_WORDS_FOR_LOOKING = {"list_directory": "Listed", "list_changes": "Listed the changes in"}


class Deed(NamedTuple):
    time: float
    client: str  # empty for the person's own browser
    words: str
    paths: list[str]
    links: list[str | None]  # where each of the first paths is now; None if there is nothing to open


class Recent(NamedTuple):
    deeds: list[Deed]
    is_cut_short: bool
    days: int = _DAYS


def recent_activity(store: Store, user: str, since: float) -> Recent:
    """Newest first. `since` is when the account was made, as its name may have been somebody else's before."""
    since = max(since, time.time() - _DAYS * 86_400)
    wanted = trail.Filter(user=user, since=since, calls_only=True, changes_once=True)
    page = search_trail(store, wanted, _MOST_CALLS, _SECONDS, keep=_is_news)
    # A long file is read in several calls.
    runs = itertools.groupby(_deeds(page.rows), lambda deed: (deed.client, deed.words, deed.paths))
    return Recent([next(run) for _, run in runs][:_MOST_DEEDS], page.timed_out)


def _is_news(entry: trail.Entry) -> bool:
    return bool(entry["paths"]) and entry["operation"] not in _ROUTINE


def _deeds(rows: list[dict[str, Any]]) -> Iterator[Deed]:
    later: list[tuple[str, str | None]] = []  # the moves and deletions since the row at hand, oldest first
    for row in rows:
        words, paths, can_open = _described(row)
        if words == "Deleted":
            later[:0] = [(path, None) for path in paths]
        links = [_present_path(path, later) if can_open else None for path in paths[:_MOST_LINKS]]
        yield Deed(row["time"], row["client_name"], words, paths, links)
        later[:0] = row["moves"]


def _described(row: dict[str, Any]) -> tuple[str, list[str], bool]:
    """The words, the paths that follow them, and whether those are known to be open to the person."""

    def having(kind: str) -> list[str]:
        return [path for path, access in zip(row["paths"], row["access"], strict=True) if access == kind]

    operation, asked = row["operation"], row["paths"][:1]
    if row["outcome"] == Outcome.INTENT:
        return "Began to change", having("changed") + having("moved"), True
    if operation == "move_file" and row["moves"]:
        source, destination = row["moves"][0]
        return f"Moved {source} to", [destination], True
    if changed := list(dict.fromkeys([*having("changed"), *(new for _, new in row["moves"])])):
        return _WORDS_FOR_CHANGES.get(operation, "Changed"), changed, True
    if row["outcome"] != Outcome.OK:
        # The same for a missing file and a hidden one. The other paths, like the reason, could tell of the latter.
        return "Asked, with no result, for", asked, False
    if shown := having("shown"):
        if operation in _SEARCHES:
            return "Searched, and saw passages of", shown, True
        return "Downloaded" if operation == "download" else "Read", shown, True
    if operation in _SEARCHES:
        found = having("listed")
        return ("Searched, and found", found, True) if found else ("Searched, and found nothing in", asked, True)
    return _WORDS_FOR_LOOKING.get(operation, "Looked up"), asked, True


def _present_path(path: str, later: list[tuple[str, str | None]]) -> str | None:
    for source, destination in later:
        if path == source or path.startswith(f"{source}/"):
            if destination is None:
                return None
            path = destination + path.removeprefix(source)
    return path
