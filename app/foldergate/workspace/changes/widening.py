"""Whether a move or a copy would let anybody read what a deny now keeps from them."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from foldergate.access.following import Move
from foldergate.access.readers import ReadRules, lets_in
from foldergate.disk.files import open_file
from foldergate.errors import Denied
from foldergate.formats.names import Kind
from foldergate.processes.protocol import Unreadable
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents import kind_of_file
from foldergate.workspace.paths import show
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


def _with_members(call: FileCall, rules: ReadRules, paths: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """A container takes its members along. Refuses a caller who would get at one that is denied to them."""
    for path, new_path in paths:
        yield path, new_path
        for inner in _members_of(call, path) if rules.may_deny_below(path) else ():
            new_inner = new_path + inner.removeprefix(path)
            if (denial := call.rights.denial("read", inner)) and call.rights.can_read(new_inner):
                raise Denied(f"You may not read all that {show(path)} holds, so nothing was changed.", denial)
            yield inner, new_inner


def _members_of(call: FileCall, path: str) -> list[str]:
    """Seen by the caller or not."""
    if holder := call.holder_of(path):
        with suppress(Unreadable), call.folder_handles() as handles, open_file(handles, holder) as file:
            if kind_of_file(file) is Kind.CONTAINER:
                members = call.workspace.containers.members(file, *call.job)
                return [member.path for member in members if member.path.startswith(f"{path}/")]
    return []


def _widens(call: FileCall, before: ReadRules, after: ReadRules, paths: Iterable[tuple[str, str]]) -> bool:
    judged = set()
    for path, new_path in _with_members(call, before, paths):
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
