"""What a person can reach: each place where what they may do differs from the folder above."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from foldergate import globs
from foldergate.access.caller import Caller
from foldergate.access.patterns import PathPatterns, folded, plain, segments
from foldergate.access.people import People, denied_to, granted_to
from foldergate.access.policy import ACTIONS
from foldergate.config.policy import Action
from foldergate.config.settings import Settings
from foldergate.errors import Denied, Refusal
from foldergate.workspace.paths import show
from foldergate.workspace.view import View


class Place(NamedTuple):
    path: str
    is_folder: bool
    actions: list[Action]
    exists: bool = True


class Places:
    """The rules say only where to look. What is shown comes from the listings and decisions that clients get."""

    def __init__(self, settings: Settings, caller: Caller) -> None:
        allowed: dict[Action, list[str]] = {action: [] for action in ACTIONS}
        denied: dict[Action, list[str]] = {action: [] for action in ACTIONS}
        for rule in settings.rules:
            people = People(rule.who, rule.unless)
            if people.surely_include(caller, settings.groups):
                for action in rule.allow:
                    allowed[action] += granted_to(caller.user, rule.paths)
            if people.may_include(caller, settings.groups) and "read" not in rule.deny:
                for action in rule.deny:
                    denied[action] += denied_to(caller.user, rule.paths)
        self._writable = allowed["write"]
        self._allowed = {action: PathPatterns(((p, p) for p in allowed[action]), plain) for action in ACTIONS}
        self._denied = {action: PathPatterns(((p, p) for p in denied[action]), folded) for action in ACTIONS}

    def find(self, view: View) -> Iterator[Place]:
        """Level by level, so that a search that is stopped early has found the highest places."""
        folders: deque[tuple[str, list[Action]]] = deque([("", [])])
        while folders:
            folder, above = folders.popleft()
            view.check_deadline()
            with suppress(OSError):
                for entry in sorted(view.entries(folder), key=lambda entry: entry.kind != "folder"):
                    actions = _actions(view, show(entry.path))
                    if actions and actions != above:
                        yield Place(entry.path, entry.kind == "folder", actions)
                    if entry.kind == "folder" and self._may_differ_below(entry.path, actions):
                        folders.append((entry.path, actions))
        yield from self._not_made_yet(view)

    def _may_differ_below(self, folder: str, actions: list[Action]) -> bool:
        if not actions:
            return True
        for action in ACTIONS:
            patterns = self._denied[action] if action in actions else self._allowed[action]
            if patterns.may_cover_below(folder) and not patterns.covering(folder):
                return True
        return False

    def _not_made_yet(self, view: View) -> Iterator[Place]:
        """Folders that the person may write to, such as their home, before anything is in them."""
        spelt = (names[:-1] for pattern in self._writable for names in segments(pattern) if names[-1:] == ["**"])
        for path in dict.fromkeys("/".join(names) for names in spelt):
            if not path or globs.has_wildcard(path):
                continue
            actions = _actions(view, path)
            if "write" in actions and is_missing(view, path):
                yield Place(path, True, actions, exists=False)


def is_missing(view: View, path: str) -> bool:
    """Whether nothing is at a path that the caller may read."""
    try:
        view.find_entry(path)
    except Refusal as refusal:
        return not isinstance(refusal, Denied) and refusal.reason == "not found"
    return False


def _actions(view: View, path: str) -> list[Action]:
    decisions = {action: view.decide(action, path) for action in ACTIONS}
    return [action for action, one in decisions.items() if one.is_allowed and not one.is_only_the_way]
