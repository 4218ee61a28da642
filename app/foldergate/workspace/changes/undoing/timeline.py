"""The journal as steps to reverse, and where the subject of each step is now."""

import os
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from sqlalchemy import Row

from foldergate.workspace.results import EntryType


class Step(NamedTuple):
    user: str
    action: str  # created, replaced, moved or deleted
    path: str
    kind: EntryType = "file"
    before: str = ""  # versions
    after: str = ""
    source: str = ""
    file_ids: tuple[str, ...] = ()  # none for a folder that was made on the way to something else


class Whereabouts(NamedTuple):
    path: str
    is_gone: bool = False
    is_moved_by_others: bool = False


class Timeline:
    """Steps in their order. Those of `user` that follow each other at a path become one, or cancel each other out."""

    def __init__(self, rows: Iterable[Row[Any]], user: str) -> None:
        self.steps: dict[int, Step] = {}
        self.end = 0  # the number of the last step
        self._user = user
        # For each path, the numbers of the steps at it, and of those at or under it.
        self._at: defaultdict[str, list[int]] = defaultdict(list)
        self._within: defaultdict[str, list[int]] = defaultdict(list)
        for row in rows:
            for step in _steps_of(row):
                self._add_joining(step)

    def add(self, step: Step) -> None:
        self.end += 1
        self.steps[self.end] = step
        for numbers in self._lists_of(step):
            numbers.append(self.end)

    def follow(self, path: str, number: int, *, is_vacant: bool = False) -> Whereabouts:
        """What became of that which was at `path` after step `number`. A vacant place moves only with its folder."""
        # What was deleted on the way, by the number of names under it, with the step that deleted it.
        deleted: dict[int, Step] = {}
        is_moved_by_others = False
        while following := self._next_on_the_way(path, number):
            number, step = following, self.steps[following]
            subject = step.source or step.path
            if not f"{path}/".startswith(f"{subject}/"):
                continue
            depth = path.count("/") - subject.count("/")
            if depth == 0 and is_vacant:
                continue
            if step.action == "deleted":
                deleted.setdefault(depth, step)
            elif step.action == "created" and depth in deleted and _brings_back(step, deleted[depth]):
                is_moved_by_others |= depth == 0 and step.user != self._user
                del deleted[depth]
            elif step.action == "moved" and all(gone < depth for gone in deleted):
                is_moved_by_others |= depth == 0 and step.user != self._user
                path = step.path + path.removeprefix(subject)
        return Whereabouts(path, bool(deleted), is_moved_by_others)

    def _next_on_the_way(self, path: str, after: int) -> int:
        """The number of the next step at `path` or a folder above it; 0 if there is none."""
        lists = [self._at.get(one, []) for one in _way_to(path)]
        return min((one[bisect_right(one, after)] for one in lists if one and one[-1] > after), default=0)

    def _add_joining(self, step: Step) -> None:
        paths = [path for path in (step.path, step.source) if path]
        lists = [self._within[path] for path in paths] + [self._at[one] for path in paths for one in _way_to(path)]
        number = max((numbers[-1] for numbers in lists if numbers), default=0)
        earlier = self.steps.get(number)
        if earlier is None or not earlier.user == step.user == self._user or not _continues(earlier, step):
            self.add(step)
        else:
            for numbers in self._lists_of(self.steps.pop(number)):
                del numbers[bisect_right(numbers, number) - 1]
            if step.kind == "file" and step.action != "moved" and earlier.before != step.after:
                action = "created" if not earlier.before else "replaced" if step.after else "deleted"
                self.add(step._replace(action=action, before=earlier.before, file_ids=earlier.file_ids + step.file_ids))

    def _lists_of(self, step: Step) -> Iterator[list[int]]:
        for path in filter(None, (step.path, step.source)):
            yield self._at[path]
            yield from (self._within[one] for one in _way_to(path))


def _steps_of(row: Row[Any]) -> Iterator[Step]:
    path = os.fsdecode(row.path)
    for above in range(row.new_folders, 0, -1):
        yield Step(row.user_name, "created", path.rsplit("/", above)[0], "folder")
    versions = row.version_before, row.version_after
    yield Step(row.user_name, row.action, path, row.kind, *versions, os.fsdecode(row.source), (row.file_id,))


def _way_to(path: str) -> Iterator[str]:
    return accumulate(path.split("/"), lambda folder, name: f"{folder}/{name}")


def _brings_back(creation: Step, deletion: Step) -> bool:
    return creation.kind == deletion.kind and creation.after == deletion.before


def _continues(earlier: Step, later: Step) -> bool:
    """Whether the two come to one step or none. A file without a version is too large to tell."""
    if earlier.kind != later.kind:
        return False
    if "moved" in (earlier.action, later.action):
        return (earlier.source, earlier.path) == (later.path, later.source)
    if earlier.path != later.path or (later.action == "created") != (earlier.action == "deleted"):
        return False
    if later.kind == "file":
        return earlier.after == later.before and bool(later.after or later.action == "deleted")
    return later.kind == "folder"
