"""Whether a move or a copy would let anybody read what a deny now keeps from them."""

from collections.abc import Iterable

from foldergate.access.following import Move
from foldergate.access.readers import ReadRules, lets_in
from foldergate.errors import Denied
from foldergate.workspace.call import FileCall
from foldergate.workspace.results import Entry

REASON = "would widen access"


def insist(call: FileCall, what: str, allow_wider_access: bool) -> None:
    """For a change that widens access: refuse it, unless the caller has said that they mean it."""
    if not allow_wider_access:
        raise Denied(
            f"{what} would let people read it whom a rule now keeps out, so nothing was changed. If the user means "
            "to share it, set allow_wider_access=true.",
            REASON,
        )
    call.record.details["allow_wider_access"] = True


def copy_widens_access(call: FileCall, sources: list[str], destinations: list[str]) -> bool:
    """A copy is a new folder, which no deny follows."""
    rules = call.access.policy.read_rules(call.access.moves)
    return _widens(call, rules, rules, zip(sources, destinations, strict=True))


def move_widens_access(call: FileCall, source: Entry, destination: str, inside: list[Entry]) -> bool:
    """`inside` is all that a folder holds. The view must have met each folder among them."""
    entries = [source, *inside]
    policy, moves = call.access.policy, call.access.moves

    def moved(path: str) -> str:
        return destination + path.removeprefix(source.path)

    # A deny follows the folders that it names, including those that it has already followed to here.
    carried = {move for move in moves if not move.is_lost and f"{move.path}/".startswith(f"{source.path}/")}
    following = {Move(move.origin, moved(move.path)) for move in carried}
    folders = [entry.path for entry in entries if entry.kind == "folder"]
    following |= {Move(folder, moved(folder)) for folder in folders if folder in policy.named_folders}
    before, after = policy.read_rules(moves), policy.read_rules(moves - carried | following)
    return _widens(call, before, after, ((entry.path, moved(entry.path)) for entry in entries))


def _widens(call: FileCall, before: ReadRules, after: ReadRules, paths: Iterable[tuple[str, str]]) -> bool:
    judged = set()
    for path, new_path in paths:
        call.check_deadline()
        old = before.readers(path)
        if not old.denies:
            continue
        new = after.readers(new_path)
        if (rules := (old.denies, new.allows, new.denies)) not in judged:
            judged.add(rules)
            if lets_in(old, new, call.access.policy.settings):
                return True
    return False
