"""The kinds of access: what a call did with each of its paths, and how a row of the audit trail holds that."""

import re
from typing import Literal, NamedTuple, get_args

from foldergate.errors import Outcome

Kind = Literal["named", "denied", "counted", "listed", "shown", "copied", "moved", "changed"]

LABELS: dict[str, str] = {
    "shown": "content shown",
    "listed": "name listed",
    "changed": "changed",
    "moved": "moved",
    "denied": "denied",
    "copied": "content copied",
    "counted": "matches counted",
}
# Of several things that one call did with a path, the row names the one that comes last in `Kind`.
RANKS = {kind: rank for rank, kind in enumerate(get_args(Kind))}
# These stand even if the call then fails. The others are only true of an answer that was given.
LASTING = ("copied", "moved", "changed", "denied")

_KINDS_IN_EARLIER_ROWS = {
    **dict.fromkeys(("read_file", "outline_file", "resources/read", "code_review", "project_summary"), "shown"),
    **dict.fromkeys(("write_file", "edit_file", "delete_file", "restore_file", "history restore"), "changed"),
    "list_directory": "listed",
    "move_file": "moved",
}
_LED_TO = re.compile("leads to (.+?): (?:denied by|no rule|the )")


class Accesses(NamedTuple):
    paths: list[str]
    kinds: list[str]  # one for each path
    moves: list[tuple[str, str]]  # from and to, in the order made


def accesses_of(paths_text: str, access: str, operation: str, outcome: str, reason: str) -> Accesses:
    """From a row's columns. `access` holds a word for each path, and then moves such as `0>1` by the paths' places."""
    if not paths_text:
        return Accesses([], [], [])
    paths = paths_text.split("\n")
    if not access:
        return _inferred(paths, operation, outcome, reason)
    words = access.split(" ")
    places = [word.partition(">") for word in words[len(paths) :]]
    return Accesses(paths, words[: len(paths)], [(paths[int(start)], paths[int(end)]) for start, _, end in places])


def _inferred(paths: list[str], operation: str, outcome: str, reason: str) -> Accesses:
    """For a row of release 0.1.0, which has only the operation to go by."""
    if outcome == Outcome.DENIED:
        if (led_to := _LED_TO.match(reason)) and led_to[1] not in paths:
            paths.append(led_to[1])
        return Accesses(paths, ["denied"] * len(paths), [])
    if outcome not in (Outcome.OK, Outcome.INTENT):
        return Accesses(paths, ["named"] * len(paths), [])
    if operation == "search_files":  # the place searched, and then the files that matched
        return Accesses(paths, ["named"] + ["shown"] * (len(paths) - 1), [])
    moves = []
    if operation == "move_file" and len(paths) > 1:
        # A path that led through a link is followed by the one reached, which ends in the same name.
        names = [path.rpartition("/")[2] for path in paths]
        is_linked = len(paths) == 4 or (len(paths) == 3 and names[0] == names[1] != names[2])
        moves = [(paths[1] if is_linked else paths[0], paths[-1])]
    return Accesses(paths, [_KINDS_IN_EARLIER_ROWS.get(operation, "named")] * len(paths), moves)
