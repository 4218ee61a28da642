"""Who may read a path. The history stores this with each version, and a move compares it before and after."""

import itertools
import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

from foldergate.access.caller import Caller
from foldergate.access.following import Move, followed
from foldergate.access.patterns import PathPatterns, folded, plain
from foldergate.access.people import Groups, People, denied_to, for_anybody, granted_to, names_in, users_named_in
from foldergate.config.policy import USER
from foldergate.config.settings import Settings

# With more groups than this in play, not all their combinations are tried, and a move counts as widening access.
_MOST_GROUPS = 10


class Clause(NamedTuple):
    """A rule that covers a path."""

    who: Sequence[str]
    unless: Sequence[str]
    # If it does so only through `{user}`: those of its patterns, and the path.
    patterns: Sequence[str] = ()
    path: str = ""


class Readers(NamedTuple):
    """This holds all that is needed to judge a caller, so later changes to the rules or groups do not alter it."""

    allows: tuple[Clause, ...]
    denies: tuple[Clause, ...]
    groups: Groups

    def to_json(self) -> str:
        return json.dumps(self, sort_keys=True)

    @classmethod
    def from_json(cls, text: str) -> Self:
        allows, denies, groups = json.loads(text)
        return cls(tuple(Clause(*one) for one in allows), tuple(Clause(*one) for one in denies), groups)

    def include(self, caller: Caller) -> bool:
        return not self.keep_out(caller) and any(
            People(who, unless).surely_include(caller, self.groups)
            and (not patterns or _compiled(granted_to(caller.user, patterns), is_deny=False).covering(path))
            for who, unless, patterns, path in self.allows
        )

    def keep_out(self, caller: Caller) -> bool:
        return any(
            People(who, unless).may_include(caller, self.groups)
            and (not patterns or _compiled(denied_to(caller.user, patterns), is_deny=True).covering(path))
            for who, unless, patterns, path in self.denies
        )


class ReadRules:
    """The rules about reading, compiled for no caller in particular."""

    def __init__(self, settings: Settings, moves: frozenset[Move]) -> None:
        self._groups = settings.groups
        self._moves = sorted(move for move in moves if not move.is_lost)
        # For each rule: its clause, the paths that it covers for all its people, and those that it covers for one.
        self._allows: list[tuple[Clause, PathPatterns, PathPatterns]] = []
        self._denies: list[tuple[Clause, PathPatterns, PathPatterns]] = []
        for rule in settings.rules:
            personal = tuple(pattern for pattern in rule.paths if USER in pattern)
            common = [pattern for pattern in rule.paths if USER not in pattern]
            clause, anybody = Clause(rule.who, rule.unless, personal), for_anybody(personal)
            if "read" in rule.allow:
                self._allows.append((clause, _compiled(common, is_deny=False), _compiled(anybody, is_deny=False)))
            if "read" in rule.deny:
                followers = [followed([*common, *anybody] if move.is_lost else common, move) for move in moves]
                common += itertools.chain.from_iterable(followers)
                self._denies.append((clause, _compiled(common, is_deny=True), _compiled(anybody, is_deny=True)))

    def readers(self, path: str) -> Readers:
        allows, denies = tuple(_covering(self._allows, path)), tuple(_covering(self._denies, path))
        # Whom a `{user}` deny keeps out of a folder that has moved is told by the path that it had.
        for move in self._moves:
            if f"{path}/".startswith(f"{move.path}/"):
                former = move.origin + path.removeprefix(move.path)
                denies += tuple(one for one in _covering(self._denies, former) if one.patterns and one not in denies)
        subjects = {subject for clause in allows + denies for subject in (*clause.who, *clause.unless)}
        return Readers(allows, denies, {name: one for name, one in self._groups.items() if f"group:{name}" in subjects})


def lets_in(before: Readers, after: Readers, settings: Settings) -> bool:
    """Whether somebody whom a deny keeps out `before` is among the readers `after`. They need not exist yet."""
    if all(clause in after.denies for clause in before.denies) or not after.allows:
        return False
    clauses = (*before.denies, *after.allows, *after.denies)
    groups = {**before.groups, **after.groups}
    # Everybody whom these rules do not name is treated alike, so one such person stands for them all.
    names = {"(anybody)", *(name for clause in clauses for name in names_in([*clause.who, *clause.unless], groups))}
    names |= {name for clause in clauses for name in users_named_in(clause.path, clause.patterns)}
    names.discard("*")
    callers = [Caller(name, name.removeprefix("client:") if name.startswith("client:") else "") for name in names]
    if settings.auth.providers:  # a provider can put its people into any of the groups
        if len(groups) > _MOST_GROUPS:
            return True
        mixes = [frozenset(mix) for size in range(len(groups)) for mix in itertools.combinations(groups, size + 1)]
        outsiders = [caller for caller in callers if ":" in caller.user or caller.user == "(anybody)"]
        callers += [caller._replace(groups=mix) for caller in outsiders for mix in mixes]
    # A deny can also keep people out only when they come through a certain client.
    clients = [name.removeprefix("client:") for name in names if name.startswith("client:")]
    callers += [caller._replace(client=client) for caller in callers if not caller.is_service for client in clients]
    return any(before.keep_out(caller) and after.include(caller) for caller in callers)


def _covering(rules: list[tuple[Clause, PathPatterns, PathPatterns]], path: str) -> Iterator[Clause]:
    for clause, common, personal in rules:
        if common.covering(path):
            yield Clause(clause.who, clause.unless)
        elif personal.covering(path):
            yield clause._replace(path=path)


def _compiled(patterns: Sequence[str], *, is_deny: bool) -> PathPatterns:
    return PathPatterns([(pattern, "covered") for pattern in patterns], folded if is_deny else plain)
