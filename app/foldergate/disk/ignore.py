"""Which entries a tree's .gitignore files hide, decided as git decides it."""

import os
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from foldergate.disk.files import open_regular
from foldergate.globs import translate

# Wildcard rules past this many characters in one file are not applied, so that no file can stall a walk.
MAX_WILDCARD_CHARACTERS = 64 * 1024

_WILDCARD = re.compile(r"[*?\[\\]")
_WITHOUT_TRAILING_SPACES = re.compile(r"(?: *+(?:\\.|[^ ]))*+", re.DOTALL)

_Verdict = tuple[int, bool]  # the line of the rule that matched, and whether it ignores
_NO_RULE: _Verdict = (-1, False)


def _as_bytes(text: str) -> str:
    """One character for each UTF-8 byte, because git's ? and [...] stand for a byte."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("latin-1")


class _Patterns:
    """Finds the last of many patterns that matches, with one look-up and one regular expression."""

    def __init__(self, rules: list[tuple[str, str | None, _Verdict]]) -> None:
        self._exact = {pattern: verdict for pattern, regex, verdict in rules if regex is None}
        wild = [(regex, verdict) for _, regex, verdict in reversed(rules) if regex is not None]
        self._verdicts = [verdict for _, verdict in wild]
        self._match = re.compile("|".join(rf"{regex}\Z()" for regex, _ in wild) or "(?!)").match

    def last_match(self, text: str) -> _Verdict:
        exact = self._exact.get(text, _NO_RULE)
        found = self._match(text)
        return max(exact, self._verdicts[found.lastindex - 1]) if found and found.lastindex else exact


_FileRules = dict[bool, tuple[_Patterns, _Patterns]]  # by is_folder: the rules for names, and those for paths


@lru_cache(maxsize=1024)
def _parse(text: str) -> _FileRules:
    rules = []
    budget = MAX_WILDCARD_CHARACTERS
    for number, line in enumerate(_as_bytes(text.removeprefix("\ufeff")).split("\n")):
        trimmed = _WITHOUT_TRAILING_SPACES.match(line.removesuffix("\r"))
        if not trimmed or not trimmed[0] or line.startswith("#"):
            continue
        pattern = trimmed[0].removeprefix("!").removesuffix("/")
        anchored = "/" in pattern
        pattern = pattern.removeprefix("/")
        regex = None
        if _WILDCARD.search(pattern):
            budget -= len(pattern)
            if budget < 0:
                continue
            try:
                regex = translate(pattern)
            except ValueError:
                continue  # in git too, a malformed rule matches nothing
        rules.append((anchored, trimmed[0].endswith("/"), (pattern, regex, (number, not line.startswith("!")))))

    def select(for_paths: bool, is_folder: bool) -> _Patterns:
        return _Patterns([rule for anchored, folders, rule in rules if anchored == for_paths and is_folder >= folders])

    return {is_folder: (select(False, is_folder), select(True, is_folder)) for is_folder in (False, True)}


@dataclass(frozen=True, slots=True)
class IgnoreRules:
    """The .gitignore files in force. Paths are relative and slash-separated, and "" is the top."""

    _files: tuple[tuple[str, _FileRules], ...] = ()  # the deepest first, each with its folder as a prefix

    def extended(self, folder: str, text: str) -> "IgnoreRules":
        """These rules and those of `folder`'s .gitignore, which win over them. Add outer folders first."""
        return IgnoreRules(((_as_bytes(folder + "/") if folder else "", _parse(text)), *self._files))

    def entering(self, folder: str, handle: int) -> "IgnoreRules":
        """The rules inside the folder with that handle. A repository of its own, such as a submodule, starts afresh."""
        rules = IgnoreRules() if self._files and os.access(".git", os.F_OK, dir_fd=handle) else self
        if os.access(".gitignore", os.F_OK, dir_fd=handle):  # most folders have none, and an exception costs more
            # Read whether or not the caller may: it only ever hides names, and none of it is shown.
            with suppress(OSError):
                if file := open_regular(handle, ".gitignore", folder):
                    with file:
                        return rules.extended(folder, os.fsdecode(file.read(0, 2**20)))
        return rules

    def ignores(self, path: str, is_folder: bool) -> bool:
        """Whether git ignores this entry, given that it ignores none of the folders above it."""
        if not self._files:
            return False
        path = _as_bytes(path)
        name = path.rpartition("/")[2]
        for prefix, file_rules in self._files:
            if path.startswith(prefix):
                names, paths = file_rules[is_folder]
                line, ignored = max(names.last_match(name), paths.last_match(path[len(prefix) :]))
                if line >= 0:
                    return ignored
        return False
