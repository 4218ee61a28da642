"""The rules, and what they come to for one caller."""

import functools
from collections.abc import Iterable
from typing import Any, get_args

from foldergate import globs
from foldergate.access.caller import READ_SCOPE, WRITE_SCOPE, Caller
from foldergate.access.following import Move, NamedFolders, followed
from foldergate.access.mistakes import check_names
from foldergate.access.patterns import LONGEST_REMEMBERED, PathPatterns, folded, plain
from foldergate.access.people import People, denied_to, for_anybody, granted_to, users_named_in
from foldergate.access.readers import Readers, ReadRules
from foldergate.access.secrets import Secrets
from foldergate.config.policy import KEY_FILES, Action, Limits, Rule
from foldergate.config.settings import Settings
from foldergate.errors import as_setup_error

ACTIONS: tuple[Action, ...] = get_args(Action)

# A file that is being written has this prefix until it is whole. No caller ever sees one.
UNFINISHED_PREFIX = ".foldergate-tmp-"
# This denial is given only where there is no other, so the View can lift it for a Keynote deck.
MAY_BE_KEY = f"denied by the secrets setting ({KEY_FILES})"


class Policy:
    """One version of the rules, groups and limits. It never changes; a reload makes a new one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.rules = dict(enumerate(settings.rules, 1))
        with as_setup_error(settings.config_file):
            check_names(settings)
            self.secrets = Secrets(settings)
        self.own_files = [
            (globs.escape(f"{name}/{inside}"), "the protection of Foldergate's own files")
            for name, root in settings.roots.items()
            for inside in root.folder.own_files
        ]
        self.own_files.append((f"**/{UNFINISHED_PREFIX}*", "the protection of unfinished writes"))
        self._denies = {number: for_anybody(rule.paths) for number, rule in self.rules.items() if rule.deny}
        self.named_folders = NamedFolders(pattern for patterns in self._denies.values() for pattern in patterns)
        self.access = functools.lru_cache(maxsize=256)(functools.partial(Access, self))
        self.denies_following = functools.lru_cache(maxsize=4096)(self._denies_following)
        self.read_rules = functools.lru_cache(maxsize=16)(functools.partial(ReadRules, settings))

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.settings,)

    def _denies_following(self, move: Move) -> list[int]:
        """The numbers of the rules whose own paths no longer cover a folder after its move."""
        if move.origin not in self.named_folders:
            return []
        numbers = []
        for number, patterns in self._denies.items():
            # `reviews/bob` that becomes `reviews/old` is still some user's folder, but no longer Bob's.
            paths = self.rules[number].paths
            personal = [denied_to(user, paths) for user in users_named_in(move.origin, paths)]
            if any(followed(one, move) for one in (patterns, *personal)):
                numbers.append(number)
        return numbers


class Access:
    """The policy compiled for one caller. Paths are from the top of the tree, with no leading slash."""

    def __init__(self, policy: Policy, caller: Caller, moves: frozenset[Move] = frozenset()) -> None:
        """`moves` are those of denied folders, as far as a call has met them."""
        self.policy, self.caller, self.moves = policy, caller, moves
        settings = policy.settings
        allows: dict[Action, list[tuple[str, str]]] = {action: [] for action in ACTIONS}
        denies: dict[Action, list[tuple[str, str]]] = {action: [] for action in ACTIONS}
        self.denied_tools: dict[str, str] = {}
        for number, rule in policy.rules.items():
            people = People(rule.who, rule.unless)
            if rule.allow and people.surely_include(caller, settings.groups):
                for action in rule.allow:
                    allows[action] += [(p, f"rule {number} ({p})") for p in granted_to(caller.user, rule.paths)]
            if (rule.deny or rule.deny_tools) and people.may_include(caller, settings.groups):
                self.denied_tools |= dict.fromkeys(rule.deny_tools, f"rule {number}")
                for action in rule.deny:
                    denies[action] += self._deny_patterns(number, rule)
        self._allowed = {action: PathPatterns(allows[action], plain) for action in ACTIONS}
        self._denied = {action: PathPatterns(policy.own_files + denies[action], folded) for action in ACTIONS}
        self._unreadable_by_rules = PathPatterns(denies["read"], folded)
        self.limits: Limits = self._limits()
        # A call asks about its path several times, and agents come back to the same files.
        self._known_read_denial = functools.lru_cache(maxsize=4096)(functools.partial(self._denial, "read"))
        self._may_read = READ_SCOPE in caller.scopes
        writable = [name for name, root in settings.roots.items() if root.writable]
        # What the rules and roots permit somewhere, whatever the token's scopes.
        self.actions = frozenset(
            action
            for action in ACTIONS
            for root in (settings.roots if action == "read" else writable)
            if self._allowed[action].may_cover_below(root) and not self._denied[action].covering(root)
        )

    def after(self, moves: Iterable[Move]) -> "Access":
        return self.policy.access(self.caller, self.moves.union(moves))

    def can_read(self, path: str) -> bool:
        return self.denial("read", path) is None

    def can_enter(self, folder: str) -> bool:
        """Whether anything at or under `folder` could be readable."""
        if self.can_read(folder):
            return True
        is_denied = self._deny("read", folder) or self.policy.secrets.may_be_key(folder)
        return self._may_read and self._allowed["read"].may_cover_below(folder) and not is_denied

    def reads_all_under(self, folder: str) -> bool:
        """Whether the rules let the caller read all under `folder`. Secrets and our own files are still denied."""
        granted = self._may_read and self.grant("read", folder) is not None
        return granted and not self._unreadable_by_rules.may_cover_below(folder)

    def denial(self, action: Action, path: str) -> str | None:
        """Why `action` on `path` is denied; None if it is allowed."""
        if action == "read" and len(path) <= LONGEST_REMEMBERED:
            return self._known_read_denial(path)
        return self._denial(action, path)

    def grant(self, action: Action, path: str) -> str | None:
        """The rule that allows `action` on `path`, unless something denies it."""
        return self._allowed[action].covering(path)

    def readers(self, path: str) -> str:
        """Who the rules let read `path` now, as text that `is_among` can judge under any later policy."""
        return self.policy.read_rules(self.moves).readers(path).to_json()

    def is_among(self, readers: str) -> bool:
        return Readers.from_json(readers).include(self.caller)

    def _deny_patterns(self, number: int, rule: Rule) -> list[tuple[str, str]]:
        patterns = denied_to(self.caller.user, rule.paths)
        labelled = [(pattern, f"rule {number} ({pattern})") for pattern in patterns]
        for move in sorted(self.moves):
            fate = "has vanished" if move.is_lost else f"is now {move.path}"
            labelled += [(p, f"rule {number} ({move.origin}, which {fate})") for p in followed(patterns, move)]
        if self.caller.groups is None:
            in_no_group = self.caller._replace(groups=frozenset())
            if not People(rule.who, rule.unless).may_include(in_no_group, self.policy.settings.groups):
                return [(pattern, f"{label}, as the provider named no groups") for pattern, label in labelled]
        return labelled

    def _denial(self, action: Action, path: str) -> str | None:
        reason = self._rule_denial("read", path)
        if action != "read":
            if reason and reason.startswith("no rule"):
                return f"a change needs read, and {reason}"
            reason = reason or self._change_denial(path) or self._rule_denial(action, path)
        return reason or (MAY_BE_KEY if self.policy.secrets.may_be_key(path) else None)

    def _rule_denial(self, action: Action, path: str) -> str | None:
        if not self._may_read:
            return f"the token lacks the scope {READ_SCOPE}"
        if label := self._deny(action, path):
            return f"denied by {label}"
        if self._allowed[action].covering(path) is None:
            return f"no rule allows {action}"
        return None

    def _deny(self, action: Action, path: str) -> str | None:
        return self._denied[action].covering(path) or self.policy.secrets.covering(path)

    def _change_denial(self, path: str) -> str | None:
        if WRITE_SCOPE not in self.caller.scopes:
            return f"the token lacks the scope {WRITE_SCOPE}"
        roots = self.policy.settings.roots
        root = roots.get("") or roots.get(path.partition("/")[0])
        return None if root and root.writable else "the root is not writable"

    def _limits(self) -> Limits:
        settings = self.policy.settings
        for override in settings.limits.overrides:
            if People(override.who).surely_include(self.caller, settings.groups):
                changed = {key: getattr(override, key) for key in override.model_fields_set - {"who"}}
                return settings.limits.model_copy(update=changed)
        return settings.limits
