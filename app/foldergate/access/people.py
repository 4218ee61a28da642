"""Whether a caller is among the people that a rule names, and what `{user}` in its paths means for them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from foldergate import globs
from foldergate.access.caller import Caller
from foldergate.access.patterns import folded, name_regex, plain, segments
from foldergate.config.policy import USER

Groups = Mapping[str, Sequence[str]]
_USER_MARK = "\0"  # stands for `{user}` while braces are expanded


class People(NamedTuple):
    """A rule's `who` and `unless`. Where there is doubt about a caller, an allow does not apply and a deny does."""

    who: Sequence[str]
    unless: Sequence[str] = ()

    def surely_include(self, caller: Caller, groups: Groups) -> bool:
        return _is_surely(caller, self.who, groups) and not _may_be(caller, self.unless, groups)

    def may_include(self, caller: Caller, groups: Groups) -> bool:
        return _may_be(caller, self.who, groups) and not _is_surely(caller, self.unless, groups)


def names_in(subjects: Iterable[str], groups: Groups) -> list[str]:
    """The subjects, with each group replaced by its members as the configuration lists them."""
    return [name for one in subjects for name in (groups[one[6:]] if one.startswith("group:") else [one])]


def granted_to(user: str, patterns: Iterable[str]) -> list[str]:
    """An allow's patterns for one user. A name that could pass for another folder's gets no folder of its own."""
    return [_with_name(pattern, user) for pattern in patterns if USER not in pattern or _is_folder_name(user)]


def denied_to(user: str, patterns: Iterable[str]) -> list[str]:
    if _is_folder_name(user):
        return [_with_name(pattern, user) for pattern in patterns]
    return for_anybody(patterns)


def for_anybody(patterns: Iterable[str]) -> list[str]:
    return [pattern.replace(USER, "?*") for pattern in patterns]


def users_named_in(path: str, patterns: Iterable[str]) -> set[str]:
    """At least the users whose name `{user}` in these patterns can stand for in `path`."""
    marked = (folded(pattern.replace(USER, _USER_MARK)) for pattern in patterns if USER in pattern)
    parts = {part for pattern in marked for names in segments(pattern) for part in names if _USER_MARK in part}
    users = set()
    for part in parts:
        before, _, after = part.partition(_USER_MARK)
        fits_before, fits_after = name_regex(before).fullmatch, name_regex(after.replace(_USER_MARK, "?*")).fullmatch
        for name in path.split("/"):
            starts = [at for at in range(len(name)) if fits_before(folded(name[:at]))]
            ends = [at for at in range(1, len(name) + 1) if fits_after(folded(name[at:]))]
            users |= {plain(name[start:end]) for start in starts for end in ends if start < end}
    return users


def _with_name(pattern: str, user: str) -> str:
    return pattern.replace(USER, globs.escape(user))


def _is_folder_name(user: str) -> bool:
    return bool(user.strip(".")) and "/" not in user and plain(user) == user


def _is_surely(caller: Caller, subjects: Sequence[str], groups: Groups) -> bool:
    return (
        ("*" in subjects and not caller.is_service)
        or caller.user in names_in(subjects, groups)
        or any(f"group:{group}" in subjects for group in caller.groups or ())
    )


def _may_be(caller: Caller, subjects: Sequence[str], groups: Groups) -> bool:
    names = names_in(subjects, groups)
    return (
        "*" in subjects
        or _is_surely(caller, subjects, groups)
        or folded(caller.user) in map(folded, names)
        or f"client:{caller.client}" in names
        or (caller.groups is None and any(subject.startswith("group:") for subject in subjects))
    )
