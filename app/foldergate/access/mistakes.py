"""Finds rules that name nothing. Such a rule would silently not apply, which for a deny is a leak."""

import itertools
import os
import re
from collections.abc import Iterator
from pathlib import Path

from foldergate import globs
from foldergate.access.caller import LOCAL_NAME
from foldergate.access.patterns import PathPatterns, folded, name_regex, plain, segments
from foldergate.access.people import for_anybody
from foldergate.config.policy import USER
from foldergate.config.settings import Settings

_PLACEHOLDER = re.compile(r"\$?\{\s*(user|name|user_?name)\s*\}", re.IGNORECASE)
# A provider's names can hold almost anything, even "Doe, Jane". These are plainly several names.
_JOINED_NAMES = re.compile(r"[,; ]\s*[a-z][\w-]*:|@.*[,; ].*@")


def check_names(settings: Settings) -> None:
    """Raises ValueError with the key and the fix."""
    for key, entries in _subjects(settings).items():
        for entry in entries:
            if entry.startswith("group:") and entry[6:] not in settings.groups:
                raise ValueError(f"{key}: there is no group {entry[6:]!r}; declare it under [groups], even if empty")
    for group, members in settings.groups.items():
        if any(member == "*" or member.startswith("group:") for member in members):
            raise ValueError(f'groups.{group}: members are users\' names; a group cannot hold "*" or another group')
    for key, name in named_users(settings):
        _check_name(key, name, settings)
    for number, rule in enumerate(settings.rules, 1):
        kept_out = (rule.who if rule.deny or rule.deny_tools else ()) + (rule.unless if rule.allow else ())
        for entry in kept_out:
            if entry in settings.groups:
                raise ValueError(f'rules[{number}]: {entry!r} is a group\'s name; write "group:{entry}"')
        for pattern in rule.paths:
            if (unknown := _PLACEHOLDER.search(pattern)) and unknown[0] != USER:
                raise ValueError(f"rules[{number}].paths: {pattern!r}: write {USER} for the caller's name")
            for names in segments(plain(pattern).replace(USER, "*")):
                if names and "" not in settings.roots and not _names_a_root(names[0], settings):
                    raise ValueError(
                        f"rules[{number}].paths: {pattern!r} starts with no root's name; "
                        f"start it with one of {', '.join(settings.roots)}, or with **/ for any depth"
                    )


def named_users(settings: Settings) -> Iterator[tuple[str, str]]:
    """Each person or service that the configuration names, with the key that does."""
    lists = _subjects(settings) | {f"groups.{group}": members for group, members in settings.groups.items()}
    for key, entries in lists.items():
        yield from ((key, entry) for entry in entries if entry != "*" and not entry.startswith("group:"))


def _subjects(settings: Settings) -> dict[str, tuple[str, ...]]:
    subjects = {f"rules[{n}]": rule.who + rule.unless for n, rule in enumerate(settings.rules, 1)}
    subjects |= {f"limits.overrides[{n}]": override.who for n, override in enumerate(settings.limits.overrides, 1)}
    return subjects | {"admins": settings.admins}


def _check_name(key: str, name: str, settings: Settings) -> None:
    prefix, colon, rest = name.partition(":")
    if colon and prefix not in ("client", *settings.auth.providers):
        raise ValueError(
            f"{key}: {name!r} is nobody, as there is no provider {prefix!r}; "
            'write a user\'s name, "group:NAME" or "client:CLIENT_ID"'
        )
    if colon:
        is_possible = rest.isprintable() and rest == rest.strip() != "" and not _JOINED_NAMES.search(rest)
    else:
        is_possible = LOCAL_NAME.fullmatch(name) is not None
    if not is_possible:
        raise ValueError(f'{key}: no user can have the name {name!r}; give each name its own entry, as in ["a", "b"]')


def _names_a_root(pattern: str, settings: Settings) -> bool:
    return any(name_regex(pattern).fullmatch(plain(name)) for name in settings.roots)


def idle_denies(settings: Settings) -> Iterator[str]:
    """A warning for each deny of a path that is not on the disk, though it may yet be made, or is a link.

    Raises ValueError if the deny names what is there, but from above the top of the tree.
    """
    for number, rule in enumerate(settings.rules, 1):
        for pattern in rule.paths if rule.deny else ():
            for names in segments(pattern.replace(USER, "*")):
                fixed = list(itertools.takewhile(lambda name: not globs.has_wildcard(name), names))
                if target := _reached_by_link(fixed, settings):
                    needed = "/".join([target, *names[len(fixed) :]])
                    if not PathPatterns([(one, "covered") for one in for_anybody(rule.paths)], folded).covering(needed):
                        yield (
                            f"rules[{number}].paths: {'/'.join(fixed)} leads through a link to {target}, which this "
                            f"deny does not cover under that name; add {needed!r}"
                        )
                if not fixed or _places(fixed, settings):
                    continue
                top = settings.roots[""].path.parts[1:] if "" in settings.roots else ()
                for extra in range(1, len(top) + 1):
                    if tuple(fixed[:extra]) == top[-extra:] and _places(fixed[extra:], settings):
                        raise ValueError(
                            f"rules[{number}].paths: {pattern!r} denies nothing, since paths start inside the served "
                            f"folder; write {'/'.join(names[extra:]) or '**'!r}"
                        )
                yield f"rules[{number}].paths: there is no {'/'.join(fixed)} just now, so check {pattern!r}"


def _reached_by_link(names: list[str], settings: Settings) -> str | None:
    """The served path at which that one really is, if a link lies on its way."""
    for place in _places(names, settings):
        real = Path(os.path.realpath(place))
        for name, root in settings.roots.items():
            if real != place and real.is_relative_to(root.path):
                return "/".join(filter(None, [name, *real.relative_to(root.path).parts]))
    return None


def _places(names: list[str], settings: Settings) -> list[Path]:
    """What a deny of that path names on the disk. Like the deny, this ignores letter case and Unicode form."""
    if "" in settings.roots:
        places = [settings.roots[""].path]
    else:
        places = [root.path for name, root in settings.roots.items() if names and folded(name) == folded(names[0])]
        names = names[1:]
    for name in names:
        places = [folder / twin for folder in places for twin in _spellings(folder, name)]
    return places


def _spellings(folder: Path, name: str) -> list[str]:
    if os.path.lexists(folder / name):
        return [name]
    try:
        return [other for other in os.listdir(folder) if folded(other) == folded(name)]
    except OSError:
        return []
