"""Whether a move or a copy would let anybody read what a deny now keeps from them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

from foldergate.access.following import Move
from foldergate.access.readers import ReadRules, lets_in
from foldergate.errors import Denied
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.carried import members_at_stake, unmasks_a_member
from foldergate.workspace.paths import show
from foldergate.workspace.results import Entry

REASON = "would widen access"


class Transfer(NamedTuple):
    """A move or a copy. The call must have met each folder among the entries."""

    call: FileCall
    entries: list[Entry]  # the source, and then all that goes with it
    destination: str
    rules_after: ReadRules
    holder: str = ""  # the container that the entries are in

    @classmethod
    def copy(cls, call: FileCall, entries: list[Entry], destination: str, holder: str) -> Self:
        """A copy is a new folder, which no deny follows."""
        return cls(call, entries, destination, call.access.policy.read_rules(call.access.moves), holder)

    @classmethod
    def move(cls, call: FileCall, entries: list[Entry], destination: str) -> Self:
        """A deny follows the folders that it names, including those that it has already followed to here."""
        policy, moves, source = call.access.policy, call.access.moves, entries[0].path
        carried = {move for move in moves if not move.is_lost and f"{move.path}/".startswith(f"{source}/")}
        named = {Move(path, path) for path, kind, *_ in entries if kind == "folder" and path in policy.named_folders}
        following = {Move(move.origin, destination + move.path.removeprefix(source)) for move in carried | named}
        return cls(call, entries, destination, policy.read_rules(moves - carried | following))

    def check(self, what: str, *, allow_wider_access: bool) -> None:
        """Refuse to widen access, unless the caller insists. Nobody may open what they cannot read themselves."""
        source, members = self.entries[0], self._members()
        unmasks = source.kind == "file" and unmasks_a_member(self.call, source.path, self.destination, self.holder)
        if unmasks or self._opens(path for path in members if not self.call.rights.can_read(path)):
            message = f"You may not put {show(source.path)} at {show(self.destination)}, so nothing was changed."
            raise Denied(message, "would open a denied member")
        if self._opens([*(entry.path for entry in self.entries), *members]):
            if not allow_wider_access:
                raise Denied(
                    f"{what} would let people read it whom a rule now keeps out, so nothing was changed. If the user "
                    "means to share it, set allow_wider_access=true.",
                    REASON,
                )
            self.call.record.details["allow_wider_access"] = True

    def widens_access(self) -> bool:
        return self._opens([*(entry.path for entry in self.entries), *self._members()])

    def _members(self) -> list[str]:
        files = [entry.path for entry in self.entries if entry.kind == "file"]
        return list(members_at_stake(self.call, files, self.holder))

    def _opens(self, paths: Iterable[str]) -> bool:
        access = self.call.access
        before = access.policy.read_rules(access.moves)
        judged = set()
        for path in paths:
            self.call.check_deadline()
            old = before.readers(path)
            if not old.denies:
                continue
            new = self.rules_after.readers(self.destination + path.removeprefix(self.entries[0].path))
            if (rules := (old.denies, new.allows, new.denies)) not in judged:
                judged.add(rules)
                if lets_in(old, new, access.policy.settings):
                    return True
        return False
