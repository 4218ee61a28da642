"""How a deny follows its folder to a new name. The workspace finds the moves; this works out what they mean."""

from collections.abc import Iterable
from typing import NamedTuple

from foldergate import globs
from foldergate.access.patterns import PathPatterns, folded, name_regex, segments

# No real name holds a NUL, so a pattern that ends in this matches one folder and nothing under it.
_END = "/\0"


class Move(NamedTuple):
    origin: str  # the path at which a deny names the folder
    path: str  # where the folder is now or, if it is lost, the root that it was in
    is_lost: bool = False


class NamedFolders:
    """The folders that denies name, and those in which a deny names files, as `hr/*.xlsx` does in `hr`."""

    def __init__(self, patterns: Iterable[str]) -> None:
        named = []
        for pattern in patterns:
            for names in segments(pattern):
                named.append(_without_trailing_stars(names))
                if names[-1:] != ["**"]:
                    named.append(_without_trailing_stars(names[:-1]))
        self._patterns = PathPatterns([("/".join(names) + _END, "named") for names in named if names], folded)
        self.is_empty = not any(named)

    def __contains__(self, folder: str) -> bool:
        return self._patterns.covering(folder + _END) is not None

    def may_be_at_or_under(self, folder: str) -> bool:
        return self._patterns.may_cover_below(folder)


def followed(patterns: Iterable[str], move: Move) -> list[str]:
    """The patterns that a deny needs, beside its own, to cover after the move all that it covered before."""
    expanded = [names for pattern in patterns for names in segments(folded(pattern))]
    before = {rest for names in expanded for rest in _rests(names, move.origin)}
    after = {rest for names in expanded for rest in _rests(names, move.path)}
    if () in after or before <= after:
        return []
    needed = [("**",)] if move.is_lost or () in before else sorted(before - after)
    return ["/".join([globs.escape(move.path), *rest]).lstrip("/") for rest in needed]


def _rests(names: list[str], folder: str) -> set[tuple[str, ...]]:
    """What is left of a pattern for the paths inside `folder`. An empty rest covers the folder and all in it."""
    rests = _with_stars_skipped({tuple(_without_trailing_stars(names))})
    for name in filter(None, folded(folder).split("/")):
        staying = {rest for rest in rests if not rest or rest[0] == "**"}
        rests = _with_stars_skipped(
            staying | {rest[1:] for rest in rests - staying if name_regex(rest[0]).fullmatch(name)}
        )
    return rests


def _with_stars_skipped(rests: set[tuple[str, ...]]) -> set[tuple[str, ...]]:
    skipped = {rest[1:] for rest in rests if rest[:1] == ("**",)}
    return rests | _with_stars_skipped(skipped) if skipped else rests


def _without_trailing_stars(names: list[str]) -> list[str]:
    return _without_trailing_stars(names[:-1]) if names[-1:] == ["**"] else names
