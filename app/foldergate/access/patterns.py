"""Sets of path patterns, matched a name at a time so that the cost does not grow with the number of rules."""

import functools
import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from foldergate import globs

# Callers choose the paths that are asked about, so long ones must not pile up in memory.
LONGEST_REMEMBERED = 256

_SPACES = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u3000]")


def plain(name: str) -> str:
    """`name` without the differences that nobody can see: Unicode form and kind of space."""
    return name if name.isascii() else _SPACES.sub(" ", unicodedata.normalize("NFC", name))


def folded(name: str) -> str:
    """The same for all spellings that a case-insensitive disk takes for one name."""
    return name.lower() if name.isascii() else plain(unicodedata.normalize("NFD", name).casefold())


def segments(pattern: str) -> list[list[str]]:
    """The names in each of the pattern's brace expansions."""
    try:
        expansions = list(map(globs.escape_open_brackets, globs.expand(pattern)))
    except ValueError as error:
        raise ValueError(f"{pattern!r}: {error}; use a wildcard") from None
    return [[name for name in expansion.split("/") if name not in ("", ".")] for expansion in expansions]


@functools.lru_cache(maxsize=4096)
def name_regex(pattern: str) -> re.Pattern[str]:
    return re.compile(globs.translate(pattern))


@dataclass(eq=False, slots=True)
class _Node:
    """A place in the tree of patterns."""

    label: str | None = None  # set where a pattern ends
    repeats: bool = False  # stands for "**", so any name leads back here
    deep: "_Node | None" = None
    names: dict[str, "_Node"] = field(default_factory=dict)
    endings: dict[str, "_Node"] = field(default_factory=dict)  # "*.ext", by ".ext"
    wild: dict[str, "_Node"] = field(default_factory=dict)
    any_wild: re.Pattern[str] | None = None  # turns most names away in one step

    def child(self, pattern: str) -> "_Node":
        if pattern == "**":
            self.deep = self.deep or _Node(repeats=True)
            return self.deep
        if not globs.has_wildcard(pattern):
            return self.names.setdefault(pattern, _Node())
        if pattern.startswith("*.") and pattern[2:].isalnum():
            return self.endings.setdefault(pattern[1:], _Node())
        return self.wild.setdefault(pattern, _Node())

    def step(self, name: str) -> list["_Node"]:
        reached = [self] if self.repeats else []
        if node := self.names.get(name):
            reached.append(node)
        if self.endings and (node := self.endings.get(name[name.rfind(".") :])):
            reached.append(node)
        if self.wild:
            self.any_wild = self.any_wild or re.compile("|".join(name_regex(wild).pattern for wild in self.wild))
            if self.any_wild.fullmatch(name):
                reached += [node for wild, node in self.wild.items() if name_regex(wild).fullmatch(name)]
        return reached


# The label of the pattern that covers a path, if one does; otherwise the places that a longer path goes on from.
_State = tuple[str | None, tuple[_Node, ...]]


def _settle(reached: list[_Node]) -> _State:
    for node in reached:  # grows while it is read: "**" also stands for no name at all
        if node.label is not None:
            return node.label, ()
        if node.deep is not None:
            reached.append(node.deep)
    return None, tuple(reached if len(reached) < 2 else dict.fromkeys(reached))


class PathPatterns:
    """Patterns anchored at the top. One that matches a folder covers all under it, and `dir/**` covers `dir`."""

    def __init__(
        self, labelled: Iterable[tuple[str, str]], spelling: Callable[[str], str], exempt: Iterable[str] = ()
    ) -> None:
        """`labelled` holds (pattern, label) pairs. A name that matches a pattern in `exempt` matches nothing else."""
        top = _Node()
        for pattern, label in labelled:
            for names in segments(spelling(pattern)):
                node = functools.reduce(_Node.child, names, top)
                node.label = node.label or label
        self._top = _settle([top])
        self._spelling = spelling
        self._exempt = [name_regex(names[-1]) for pattern in exempt for names in segments(spelling(pattern)) if names]
        self._folders: dict[str, _State] = {}

    def covering(self, path: str) -> str | None:
        """The label of a pattern that covers `path`."""
        return self._state(path)[0]

    def may_cover_below(self, folder: str) -> bool:
        label, places = self._state(folder)
        return label is not None or bool(places)

    def _state(self, path: str) -> _State:
        if not path or not self._top[1]:
            return self._top
        folder, _, name = path.rpartition("/")
        state = self._folders.get(folder)
        if state is None:
            if len(self._folders) > 20_000:
                self._folders.clear()
            state = functools.reduce(self._step, filter(None, folder.split("/")), self._top)
            if len(folder) <= LONGEST_REMEMBERED:
                self._folders[folder] = state
        return self._step(state, name)

    def _step(self, state: _State, name: str) -> _State:
        if not state[1]:
            return state
        name = self._spelling(name)
        after = _settle([node for place in state[1] for node in place.step(name)])
        if after[0] is not None and any(regex.fullmatch(name) for regex in self._exempt):
            return _settle([place for place in state[1] if place.repeats])
        return after
