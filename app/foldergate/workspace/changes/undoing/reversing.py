"""Reverses one step. What cannot be reversed without harm raises a Refusal, whose message gives the cause."""

from contextlib import suppress

from foldergate.access.policy import Policy
from foldergate.access.readers import Readers, lets_in
from foldergate.access.record import CallRecord
from foldergate.errors import Denied, Refusal
from foldergate.formats.names import is_document, suffix_of
from foldergate.processes.helper import Job
from foldergate.store.tables.history import history
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes import moving, restoring, widening
from foldergate.workspace.changes.history import contents, versions
from foldergate.workspace.changes.history.contents import Version
from foldergate.workspace.changes.history.past import past_of
from foldergate.workspace.changes.history.places import File
from foldergate.workspace.changes.office_locks import check_is_closed
from foldergate.workspace.changes.snapshots import Snapshot
from foldergate.workspace.changes.undoing.stages import NOT_THERE, Disk
from foldergate.workspace.changes.undoing.timeline import Step
from foldergate.workspace.results import Entry, Undone

_WIDER = "that would let people read it whom a rule now keeps out"
_CHANGED = "it was changed since"


class Reverser:
    def __init__(self, call: FileCall, stage: Disk, files: dict[str, File], rules: Policy | None) -> None:
        """An operator's call ignores the rules, so `rules` are the true ones, by which access must not widen."""
        self._call, self._stage, self._files, self._rules = call, stage, files, rules

    def remove(self, step: Step, path: str) -> Undone | None:
        """None, here and below, if things are as they were already."""
        with self._stage.claimed(path, "delete") as (location, present):
            if present is None:
                return None
            if present.kind != step.kind or (step.kind == "file" and present.version != step.after):
                raise Refusal(_CHANGED)
            if step.kind == "folder" and not self._stage.is_empty(location):
                raise Refusal("it is not empty")
            check_is_closed(self._call, location)
            self._stage.remove(location, present)
        return Undone("removed", path, step.kind)

    def restore(self, step: Step, path: str) -> Undone | None:
        with self._stage.claimed(path, "write") as (location, present):
            if present and present.kind == step.kind and (step.kind == "folder" or present.version == step.before):
                return None
            if present and (step.action == "deleted" or present.kind != "file"):
                raise Refusal("something else is at that path now")
            if not present and step.action == "replaced":
                raise Refusal(NOT_THERE)
            chosen = self._kept(step, path, step.before)
            if present:
                check_is_closed(self._call, location)
            if not present or present.version == step.after:
                self._stage.put(location, present, chosen, lambda: restoring.snapshot_of(self._call, chosen))
                return Undone("restored", path, step.kind, chosen.version)
            merged = self._merged(path, chosen, self._kept(step, path, step.after), present)
            if merged.version == present.version:
                return None
            self._stage.put(location, present, chosen, lambda: merged)
            return Undone("merged", path, "file", merged.version)

    def move(self, step: Step, path: str, back: str) -> Undone | None:
        if path == back:
            return None
        if self._rules and self._would_widen(self._rules, Entry(path, step.kind), back):
            raise Refusal(_WIDER)
        try:
            self._stage.move(path, back)
        except Denied as denied:
            if denied.reason == widening.REASON:
                raise Refusal(f"{_WIDER}; see allow_wider_access in move_file") from None
            raise
        return Undone("moved", path, step.kind, destination=back)

    def _would_widen(self, rules: Policy, source: Entry, destination: str) -> bool:
        judge = FileCall(self._call.workspace, rules.access(versions.OPERATOR), CallRecord())
        judge.deadline, inside = self._call.deadline, []
        with judge.folder_handles() as handles:
            for path in (source.path, destination):
                with suppress(OSError):
                    handles.open(path)  # so that denies which follow a folder on the way are found
        with suppress(OSError):  # in a dry run the folder may not be there yet
            inside = list(moving.under(judge, source.path)) if source.kind == "folder" else []
        return widening.Transfer.move(judge, [source, *inside], destination).widens_access()

    def _kept(self, step: Step, path: str, version: str) -> Version:
        """That version of the step's file, if the caller may have it and it may be put at `path`."""
        call = self._call
        files = [self._files[one] for one in step.file_ids if one in self._files] + past_of(call, path).files
        query = versions.of_files(call.workspace.settings.history, files).where(history.c.version == version)
        with call.workspace.store.read() as connection:
            kept = versions.open_to(connection, call.access, files, connection.execute(query).all())
            if not kept:
                raise Refusal(f"the history does not have version {version} of it")
            before = versions.readers_of(connection, kept[0])
        after = Readers.from_json(call.access.readers(path))
        if before and lets_in(before, after, call.access.policy.settings):
            raise Refusal(_WIDER)
        return kept[0]

    def _merged(self, path: str, before: Version, after: Version, present: Snapshot) -> Snapshot:
        call, workspace = self._call, self._call.workspace
        if suffix_of(path) in (".docx", ".docm"):
            function = "word_merging:revert_word"
        elif not is_document(path):
            function = "merging:revert_text"
        else:
            raise Refusal(f"{_CHANGED}, and such a file cannot be merged")
        arguments = contents.load(workspace.store, before), contents.load(workspace.store, after), present.content
        job = Job(f"foldergate.formats.differences.{function}", arguments, workspace.sandboxes.for_parsing())
        return Snapshot.of_file(workspace.pool.run(job, *call.job).body)
