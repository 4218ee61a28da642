"""The files that a job has yet to go through, and the work that its helper cannot do for itself."""

import os
from collections.abc import Callable
from contextlib import ExitStack, suppress
from itertools import takewhile

from foldergate.disk.files import OpenFile, open_file
from foldergate.disk.handles import FolderHandles
from foldergate.disk.tree import Tree
from foldergate.formats.names import Kind, is_named_as_container
from foldergate.index.entries import NO_STAMP, Task
from foldergate.processes.helper import Deadline
from foldergate.workspace.documents import Documents, kind_of_file, text_job
from foldergate.workspace.documents.cache import Stored, key_of, look_up
from foldergate.workspace.documents.containers import LISTING_JOB, Containers, Member, members_in
from foldergate.workspace.matching.source import Batch

_MOST_AHEAD = 10_000  # tasks; each member is one, and takes memory


class Worklist:
    def __init__(
        self,
        tree: Tree,
        documents: Documents,
        containers: Containers,
        tasks: list[Task],
        is_wanted: Callable[[str], bool] | None,
        user: str | None,
        deadline: Deadline,
        *,
        backwards: bool,
    ) -> None:
        self.tasks = list(tasks)
        self.is_held_up = False  # whether the helper has stopped at the first task
        self._tree, self._documents, self._containers = tree, documents, containers
        self._is_wanted, self._job = is_wanted, (user, deadline)
        self._backwards = backwards
        self._members: dict[str, Member] = {}
        self._entered: set[str] = set()
        self._handed: Stored | None = None
        # Only a container, or the file at which a search goes on, can be there without being wanted itself.
        doubtful = (path for number, (path, _, _) in enumerate(tasks) if not number or is_named_as_container(path))
        self._unwanted = {path for path in doubtful if is_wanted and not is_wanted(path)}
        if is_wanted:
            self._enter_known_containers()

    @property
    def handed(self) -> int | None:
        return self._handed.handle if self._handed else None

    def batch(self, size: int, *, has_ocr: bool) -> Batch:
        tasks = self.tasks[:size]
        if self._unwanted:
            tasks = list(takewhile(lambda task: task[0] not in self._unwanted, tasks))
        members = {path: self._members[path] for path, _, _ in tasks if path in self._members}
        entered = self._entered if self._is_wanted else None
        return Batch(self._tree, self._documents.cache.folder, tasks, has_ocr, members, entered, [])

    def drop(self, count: int) -> list[Task]:
        dropped, self.tasks = self.tasks[:count], self.tasks[count:]
        self.is_held_up, self._handed = False, None
        return dropped

    def prepare(self) -> None:
        """See to it that a helper can get through the first task. Raises if that file cannot be read."""
        while self.tasks and (self.is_held_up or self.tasks[0][0] in self._unwanted):
            path = self.tasks[0][0]
            member = self._members.get(path)
            with FolderHandles(self._tree) as handles, ExitStack() as opened:
                file = opened.enter_context(open_file(handles, member.holder if member else path))
                if member:
                    later = (self._members.get(task[0]) for task in self.tasks[1:])
                    upcoming = (other for other in later if other and other.holder == member.holder)
                    file = opened.enter_context(self._containers.open(file, member, *self._job, upcoming))
                self._prepare(file, member)

    def _prepare(self, file: OpenFile, member: Member | None) -> None:
        kind, path = member.kind if member else kind_of_file(file), file.path
        self.is_held_up = False
        if kind is Kind.CONTAINER and not member and path not in self._entered:
            members = self._containers.members(file, *self._job)
            if self._is_wanted:
                self.tasks[:1] = self._enter(self.tasks[0], members)
                return
        if path in self._unwanted:
            self.drop(1)
        elif member and kind is Kind.PLAIN:
            self._handed = Stored(os.dup(file.handle))
        elif kind not in (Kind.PLAIN, Kind.LOCK_FILE):
            self._handed = self._documents.result(text_job(path, kind), file, *self._job)

    def _enter(self, task: Task, members: list[Member]) -> list[Task]:
        """The tasks that take the container's place."""
        assert self._is_wanted
        self._entered.add(task[0])
        wanted = [member for member in members if self._is_wanted(member.path)]
        self._members.update((member.path, member) for member in wanted)
        own = [] if task[0] in self._unwanted else [task]
        tasks = [*own, *((member.path, NO_STAMP, None) for member in wanted)]
        return tasks[::-1] if self._backwards else tasks

    def _enter_known_containers(self) -> None:
        """A helper would stop at each of them, which costs much more."""
        tasks: list[Task] = []
        with FolderHandles(self._tree) as handles:
            for task in self.tasks:
                found = [task]
                if is_named_as_container(task[0]) and len(tasks) < _MOST_AHEAD:
                    with suppress(OSError), open_file(handles, task[0]) as file:
                        if listing := look_up(self._documents.cache.folder, key_of(LISTING_JOB, file.stamp)):
                            found = self._enter(task, members_in(listing, file))
                tasks += found
        self.tasks = tasks
