"""A container's members, and the names that they go by."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import IO, NamedTuple

MAX_MEMBERS = 10_000
TOO_MANY = f"it holds more than {MAX_MEMBERS:,} files"
_MAX_NAME_BYTES = 255
_MAX_FOLDERS = 64
_UNSAFE = re.compile("[\0-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


class Member(NamedTuple):
    name: str  # as the container gives it, so it may be anything
    size: int
    open: Callable[[], IO[bytes]]  # may raise Unreadable
    modified: datetime | None = None


def by_path(members: Sequence[Member]) -> dict[str, Member]:
    """Each member under a relative path of its own, which depends only on the container's content.

    A second hr/pay.csv becomes hr/(2)/pay.csv. It keeps its name and its folders, so that a rule on either still holds.
    """
    wanted = [_safe_parts(member.name) for member in members]
    folders = {"/".join(parts[:end]) for parts in wanted for end in range(1, len(parts))}
    plain = {"/".join(parts) for parts in wanted}
    copies: Counter[str] = Counter()
    paths: dict[str, Member] = {}
    for (*parents, name), member in zip(wanted, members, strict=True):
        path = "/".join([*parents, name])
        if path in paths or path in folders:
            while True:
                copies[path] += 1
                folder = "/".join([*parents, f"({copies[path] + 1})"])
                if folder not in plain and folder not in folders:
                    break
            path = f"{folder}/{name}"
        paths[path] = member
    return paths


def _safe_parts(name: str) -> list[str]:
    parts = (part.strip() for part in re.split(r"[/\\]", unicodedata.normalize("NFC", name)))
    *folders, last = [_shortened(_UNSAFE.sub("", part)) for part in parts if _UNSAFE.sub("", part).strip(". ")] or [
        "unnamed"
    ]
    return [*folders[:_MAX_FOLDERS], last]


def _shortened(name: str) -> str:
    data = name.encode()
    if len(data) <= _MAX_NAME_BYTES:
        return name
    return data[:200].decode(errors="ignore") + "…" + data[-50:].decode(errors="ignore")
