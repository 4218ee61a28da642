"""Paths inside the tree. One starts at the top and has no leading slash, and "" is the top."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder else name


def is_within(path: str, folder: str) -> bool:
    return not folder or path == folder or path.startswith(folder + "/")


def order(path: str) -> str:
    """Sorts paths a name at a time, so that all that lies under a folder follows it directly."""
    return path.replace("/", "\0")


def span(paths: Sequence[str], top: str) -> slice:
    """Of paths in that order, those at or under `top`."""
    if not top:
        return slice(0, len(paths))
    first = bisect_left(paths, order(top), key=order)
    return slice(first, bisect_left(paths, order(top) + "\1", first, key=order))


def outermost(paths: Iterable[str]) -> list[str]:
    """In path order, those that lie within no other."""
    kept: list[str] = []
    for path in sorted(paths, key=order):
        if not kept or not is_within(path, kept[-1]):
            kept.append(path)
    return kept
