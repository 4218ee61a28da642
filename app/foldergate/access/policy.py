"""The rules, and what they come to for one caller."""

import functools
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, get_args

from wcmatch import glob

from foldergate.access.caller import READ_SCOPE, WRITE_SCOPE, Caller
from foldergate.access.mistakes import check_names
from foldergate.access.patterns import LONGEST_REMEMBERED, PathPatterns, folded, name_regex, plain, segments
from foldergate.config.policy import Action, Limits
from foldergate.config.settings import Settings, default_state_home
from foldergate.errors import as_setup_error

ACTIONS: tuple[Action, ...] = get_args(Action)

# A file that is being written has this prefix until it is whole. No caller ever sees one.
UNFINISHED_PREFIX = ".foldergate-tmp-"


class Policy:
    """One version of the rules, groups and limits. It never changes; a reload makes a new one."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        with as_setup_error(settings.config_file):
            check_names(settings)
            self.secrets = _secrets(settings)
            self.own_files = [
                *((pattern, "the protection of Foldergate's own files") for pattern in _own_files(settings)),
                (f"**/{UNFINISHED_PREFIX}*", "the protection of unfinished writes"),
            ]
        self.access = functools.lru_cache(maxsize=256)(functools.partial(Access, self))

    def __reduce__(self) -> tuple[Any, ...]:
        return Policy, (self.settings,)


class Access:
    """The policy compiled for one caller. Paths are from the top of the tree, with no leading slash."""

    def __init__(self, policy: Policy, caller: Caller) -> None:
        self.policy = policy
        self.caller = caller
        settings = policy.settings
        numbered = [(f"rule {number}", rule) for number, rule in enumerate(settings.rules, 1)]
        granting = [
            (label, rule) for label, rule in numbered if self._surely(rule.who) and not self._maybe(rule.unless)
        ]
        denying = [(label, rule) for label, rule in numbered if self._maybe(rule.who) and not self._surely(rule.unless)]
        self._allowed: dict[Action, PathPatterns] = {}
        self._denied: dict[Action, PathPatterns] = {}
        for action in ACTIONS:
            allows = [(p, f"{label} ({p})") for label, rule in granting if action in rule.allow for p in rule.paths]
            denies = [(p, f"{label} ({p})") for label, rule in denying if action in rule.deny for p in rule.paths]
            self._allowed[action] = PathPatterns(allows, plain)
            self._denied[action] = PathPatterns(policy.own_files + denies, folded)
            if action == "read":
                self._unreadable_by_rules = PathPatterns(denies, folded)
        self.denied_tools = {name: label for label, rule in denying for name in rule.deny_tools}
        self.limits: Limits = self._limits()
        # A call asks about its path several times, and agents come back to the same files.
        self._known_read_denial = functools.lru_cache(maxsize=4096)(functools.partial(self._rule_denial, "read"))
        self._may_read = READ_SCOPE in caller.scopes
        writable = [name for name, root in settings.roots.items() if root.writable]
        # What the rules and roots permit somewhere, whatever the token's scopes.
        self.actions = frozenset(
            action
            for action in ACTIONS
            for root in (settings.roots if action == "read" else writable)
            if self._allowed[action].may_cover_below(root) and not self._denied[action].covering(root)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Access, (self.policy, self.caller)

    def can_read(self, path: str) -> bool:
        return self._read_denial(path) is None

    def can_enter(self, folder: str) -> bool:
        """Whether anything at or under `folder` could be readable."""
        if self._read_denial(folder) is None:
            return True
        return self._may_read and self._allowed["read"].may_cover_below(folder) and not self._deny("read", folder)

    def reads_all_under(self, folder: str) -> bool:
        """Whether the rules let the caller read all under `folder`. Secrets and our own files are still denied."""
        granted = self._may_read and self.grant("read", folder) is not None
        return granted and not self._unreadable_by_rules.may_cover_below(folder)

    def denial(self, action: Action, path: str) -> str | None:
        """Why `action` on `path` is denied; None if it is allowed."""
        if action == "read":
            return self._read_denial(path)
        return self._change_denial(path) or self._rule_denial(action, path)

    def grant(self, action: Action, path: str) -> str | None:
        """The rule that allows `action` on `path`, unless something denies it."""
        return self._allowed[action].covering(path)

    def _read_denial(self, path: str) -> str | None:
        return self._known_read_denial(path) if len(path) <= LONGEST_REMEMBERED else self._rule_denial("read", path)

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
        if reason := self.denial("read", path):
            return f"a change needs read, and {reason}" if reason.startswith("no rule") else reason
        if WRITE_SCOPE not in self.caller.scopes:
            return f"the token lacks the scope {WRITE_SCOPE}"
        roots = self.policy.settings.roots
        root = roots.get("") or roots.get(path.partition("/")[0])
        return None if root and root.writable else "the root is not writable"

    def _surely(self, subjects: Iterable[str]) -> bool:
        """Whether the caller is proved to be one of `subjects`. Only that may widen their access."""
        caller, groups = self.caller, self.policy.settings.groups
        for subject in subjects:
            if subject.startswith("group:"):
                if caller.user in groups[subject[6:]] or subject[6:] in (caller.groups or ()):
                    return True
            elif subject == caller.user or (subject == "*" and not caller.is_service):
                return True
        return False

    def _maybe(self, subjects: tuple[str, ...]) -> bool:
        """Whether the caller may be one of `subjects`. That is enough to narrow their access."""
        names = [name for subject in subjects for name in self.policy.settings.names_in(subject)]
        return (
            self._surely(subjects)
            or folded(self.caller.user) in map(folded, names)
            or f"client:{self.caller.client}" in subjects
            or (self.caller.groups is None and any(subject.startswith("group:") for subject in subjects))
        )

    def _limits(self) -> Limits:
        defaults = self.policy.settings.limits
        for override in defaults.overrides:
            if self._surely(override.who):
                return defaults.model_copy(
                    update={k: getattr(override, k) for k in override.model_fields_set - {"who"}}
                )
        return defaults


def _secrets(settings: Settings) -> PathPatterns:
    named = [pattern for pattern in settings.secrets if not pattern.startswith("!")]
    labelled = [(p if p.startswith("/") else f"**/{p}", f"the secrets setting ({p})") for p in named]
    # A pattern may begin with a root's own folder, as ".config/gh" does when ~/.config is served.
    for pattern in named:
        for names in segments(folded(pattern)):
            for name, root in settings.roots.items():
                if names and pattern[0] not in "/*" and name_regex(names[0]).fullmatch(folded(root.path.name)):
                    if len(names) == 1:
                        raise ValueError(f"secrets: {pattern} denies all of {root.path}; serve another folder")
                    labelled.append(("/".join([glob.escape(name), *names[1:]]), f"the secrets setting ({pattern})"))
    return PathPatterns(labelled, folded, exempt=[p[1:] for p in settings.secrets if p.startswith("!")])


def _own_files(settings: Settings) -> Iterator[str]:
    """Patterns for the state, the key and the configuration, where they lie inside a root."""
    # The default home holds other servers' state too.
    own = [settings.state_path, settings.key_path, default_state_home(), *filter(None, [settings.config_file])]
    for path in {spelling for given in own for spelling in (given.resolve(), given.parent.resolve() / given.name)}:
        for name, root in settings.roots.items():
            if root.path.is_relative_to(path):
                raise ValueError(f"state_dir: {path} holds the served folder {root.path}; keep the two apart")
            if path.is_relative_to(root.path):
                yield glob.escape(os.fspath(Path(name) / path.relative_to(root.path)))
