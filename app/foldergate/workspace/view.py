"""The one door. Tools, resources, prompts and pages reach served files only through a View, and get plain data."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from foldergate.access.policy import Access
from foldergate.access.record import CallRecord
from foldergate.config.policy import Action
from foldergate.workspace import comparing, deciding, originals
from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes import (
    cells,
    copying,
    deleting,
    folders,
    moving,
    recalling,
    recent,
    restoring,
    undoing,
    uploading,
    writing,
)
from foldergate.workspace.content import Content
from foldergate.workspace.results import (
    Answer,
    CellChange,
    Change,
    Comparison,
    Copy,
    Decision,
    Edit,
    Entry,
    Events,
    FileVersion,
    Matches,
    Original,
    Page,
    Query,
    Scope,
    TableRequest,
    Undo,
    Upload,
)
from foldergate.workspace.search import by_content, by_name, listing
from foldergate.workspace.tables import Tables
from foldergate.workspace.text import DocumentText
from foldergate.workspace.workspace import Workspace


class View:
    """One caller's view of the tree, for one call. What they may not read answers exactly as if it were missing.

    Paths are taken as the caller wrote them. Each one that is reached goes into the call's audit record.
    """

    def __init__(self, workspace: Workspace, access: Access, record: CallRecord, *, on_loop: bool = False) -> None:
        self._call = FileCall(workspace, access, record, on_loop=on_loop)
        self.caller = access.caller
        self.settings = access.policy.settings
        self.max_result_bytes = int(access.limits.max_result_bytes)

    def check_deadline(self) -> None:
        self._call.check_deadline()

    def stop_at(self, deadline: float) -> None:
        """Bring the deadline forward to this `time.monotonic()`. It may be called from another thread."""
        self._call.deadline = min(self._call.deadline, deadline)

    def expect_slow_work(self) -> None:
        self._call.expect_slow_work()

    def decide(self, action: Action, path: str) -> Decision:
        """Whether the policy lets the caller do that, by the code that decides real calls. Nothing need be there."""
        return deciding.decide(self._call, action, path)

    def find_entry(self, path: str) -> Entry:
        """The folder or file at `path`, with links followed."""
        return self._call.find_entry(path)

    def host_path(self, path: str) -> Path | None:
        """Where a path that this view gave out lies on the disk. Only a caller on this machine, over stdio, is told."""
        root, inside = self._call.tree.split(path)
        if root is None or not self._call.workspace.takes_host_paths:
            return None
        on_disk = root.path / inside
        return next((above for above in on_disk.parents if above.is_file()), on_disk)  # a member's is its container

    def walk(self, top: str, *, depth: float = 1, include_ignored: bool = True) -> Iterator[Entry]:
        """What lies under a folder or in a container that this view gave out, level by level.

        A container that it meets on the way is a file, and is not entered.
        """
        if (members := listing.members(self._call, top, depth)) is not None:
            yield from members
            return
        for path, kind in self._call.visible(top, depth, include_ignored=include_ignored):
            if kind in listing.ENTRY_TYPES:
                yield Entry(path, listing.ENTRY_TYPES[kind])

    def entries(self, folder: str) -> list[Entry]:
        """What a folder that this view gave out holds, by name."""
        return sorted(self.walk(folder))

    def list_folder(self, path: str, depth: int, offset: int, limit: int, *, include_ignored: bool = False) -> Page:
        page = listing.list_folder(self._call, path, depth, offset, limit, include_ignored)
        self.note_listed(entry.path for entry in page.entries[:limit])
        return page

    def open(self, path: str, version: str = "") -> Content:
        """The file as it is, or a version of it that the history keeps."""
        if version:
            return Content(self._call, recalling.open_version(self._call, path, version))
        with self._call.clear(Aim(path)) as location:
            return Content(self._call, self._call.open_at(location))

    def tables(self, request: TableRequest) -> Tables:
        """The tables in a file or in a glob's files, to describe or to query."""
        return Tables(self._call, request)

    def find(self, scope: Scope, offset: int, limit: int, *, newest_first: bool = False) -> Page:
        page = by_name.find(self._call, scope, offset, limit, newest_first=newest_first)
        self.note_listed(entry.path for entry in page.entries[:limit])
        return page

    def search(self, scope: Scope, query: Query, offset: int, limit: int) -> Matches:
        return by_content.search(self._call, scope, query, offset, limit)

    def ask(self, question: str) -> Answer:
        """The passages that answer it best."""
        from foldergate.workspace.search.by_question import answer  # numpy is slow to load

        return answer(self._call, question)

    def note_shown(self, paths: list[str]) -> None:
        """Add to the audit record the files whose content a page of search results shows."""
        self._call.record.note("shown", paths)

    def note_listed(self, paths: Iterable[str]) -> None:
        """The same for names alone. `list_folder` and `find` note their own."""
        self._call.record.note("listed", paths)

    def note_left_out(self, paths: Iterable[str]) -> None:
        """Take back what `open`, `list_folder` or `find` noted, for paths that the answer does not show after all."""
        record = self._call.record
        unlisted = {path for path in paths if record.kinds.pop(path, None) == "listed"}
        record.paths = [path for path in record.paths if path not in unlisted]

    def write(self, path: str, content: str, expected_version: str = "") -> Change:
        return writing.write(self._call, path, content, expected_version)

    def edit(self, path: str, edit: Edit) -> Change:
        return writing.edit(self._call, path, edit)

    def may_write(self, path: str) -> bool:
        """As `decide`, for a page that asks on its own account. The path stays out of the audit record."""
        noted = len(self._call.record.paths)
        decision = self.decide("write", path)
        del self._call.record.paths[noted:]
        return decision.is_allowed

    def check_upload(self, path: str, size: int) -> None:
        uploading.check(self._call, path, size)

    def upload(self, path: str, sent: Upload) -> Change:
        return uploading.upload(self._call, path, sent)

    def original_of(self, file: Content) -> Original:
        return originals.original_of(file)

    def is_document(self, file: Content) -> bool:
        """Whether the file's text was extracted, and so is not what the file itself holds."""
        return isinstance(file.text(), DocumentText)

    def edit_cells(
        self, path: str, values: str, *, cell: str = "", sheet: str = "", formulas: bool, expected_version: str = ""
    ) -> CellChange:
        """Set a block of a workbook's cells, or without `cell` append rows."""
        return cells.edit(
            self._call, path, values, cell=cell, sheet=sheet, formulas=formulas, expected_version=expected_version
        )

    def move(self, source: str, destination: str, *, allow_wider_access: bool = False) -> Change:
        return moving.move(self._call, source, destination, allow_wider_access=allow_wider_access)

    def delete(self, path: str) -> Change:
        return deleting.delete(self._call, path)

    def restore(self, path: str, version: str = "", expected_version: str = "") -> Change:
        return restoring.restore(self._call, path, version, expected_version)

    def copy(self, source: str, destination: str, *, allow_wider_access: bool = False) -> Copy:
        return copying.copy(self._call, source, destination, allow_wider_access=allow_wider_access)

    def create_folder(self, path: str) -> Change:
        return folders.create_folder(self._call, path)

    def versions(self, path: str) -> list[FileVersion]:
        """The versions that the caller may read, newest first. The first is the present one, unless it was deleted."""
        return recalling.versions_of(self._call, path)

    def compare(self, old: Content, new: Content, offset: int, limit: int) -> Comparison:
        return comparing.compare(self._call, old, new, offset, limit)

    def changes(self, directory: str, since: float, user: str = "") -> Events:
        return recent.list_changes(self._call, directory, since, user)

    def undo(self, since: float, directory: str = "", *, dry_run: bool = False) -> Undo:
        """Take back the caller's own changes."""
        undo = undoing.undo(self._call, self.caller.user, since, directory, dry_run=dry_run)
        self.note_listed(step.path for step in undo.steps)
        return undo
