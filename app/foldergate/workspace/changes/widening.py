"""Whether a move would let anybody read what a deny now keeps from them."""

from foldergate.access.following import Move
from foldergate.access.readers import lets_in
from foldergate.workspace.call import FileCall
from foldergate.workspace.resolving import Location
from foldergate.workspace.results import Entry


def widens_access(call: FileCall, source: Location, destination: Location, inside: list[Entry]) -> bool:
    """`inside` is all that a folder holds. The view must have met each folder among them."""
    entries = [Entry(source.path, "folder" if source.is_folder else "file"), *inside]
    policy, moves = call.access.policy, call.access.moves

    def moved(path: str) -> str:
        return destination.path + path.removeprefix(source.path)

    # A deny follows the folders that it names, including those that it has already followed to here.
    carried = {move for move in moves if not move.is_lost and f"{move.path}/".startswith(f"{source.path}/")}
    following = {Move(move.origin, moved(move.path)) for move in carried}
    folders = [entry.path for entry in entries if entry.kind == "folder"]
    following |= {Move(folder, moved(folder)) for folder in folders if folder in policy.named_folders}
    before, after = policy.read_rules(moves), policy.read_rules(moves - carried | following)

    judged = set()
    for path, *_ in entries:
        call.check_deadline()
        old = before.readers(path)
        if not old.denies:
            continue
        new = after.readers(moved(path))
        if (rules := (old.denies, new.allows, new.denies)) not in judged:
            judged.add(rules)
            if lets_in(old, new, policy.settings):
                return True
    return False
