"""Takes back one user's changes since a time, newest first.

`timeline` turns the journal into steps and follows each to the present, `reversing` reverses one, and `stages` are
what it acts on. Each reversal is a change like any other, with its own policy check, lock, history and audit row.
"""

import time

from foldergate.access.policy import Policy
from foldergate.disk.paths import is_within
from foldergate.errors import Refusal, TimedOut
from foldergate.workspace.call import FileCall
from foldergate.workspace.changes.history.journal import Journal, can_read
from foldergate.workspace.changes.recent import find_top
from foldergate.workspace.changes.undoing.reversing import Reverser
from foldergate.workspace.changes.undoing.stages import NOT_THERE, Disk, Rehearsal, exists
from foldergate.workspace.changes.undoing.timeline import Step, Timeline, Whereabouts
from foldergate.workspace.results import Undo, Undone


def undo(
    call: FileCall, user: str, since: float, directory: str, *, dry_run: bool, rules: Policy | None = None
) -> Undo:
    call.expect_slow_work()
    top, missing = find_top(call, directory)
    call.rights.may_make_deck = True
    result = Undo(began=time.time())
    undoing = _Undoing(call, Journal(call, since), user, Rehearsal(call) if dry_run else Disk(call), rules)
    record = call.record
    paths, has_changed_files = list(record.paths), False
    try:
        for number, step in undoing.steps:
            call.check_deadline()
            # Each intent row in the audit trail names its own step alone.
            record.paths, record.version_before, record.version_after = [], "", ""
            undoing.take_back(number, step, top, result)
            paths += record.paths
            has_changed_files |= record.has_changed_files
    except TimedOut:
        if not result.steps:
            raise
        result.is_whole = False
    finally:
        record.paths, record.version_before, record.version_after = paths + record.paths, "", ""
        record.has_changed_files |= has_changed_files
    if missing and not result.steps and not result.unreadable:
        raise missing
    return result


class _Undoing:
    def __init__(self, call: FileCall, journal: Journal, user: str, stage: Disk, rules: Policy | None) -> None:
        self._call, self._user = call, user
        self._timeline = Timeline(journal.rows, user)
        self._files = journal.files(row for row in journal.rows if row.user_name == user)
        self._reverser = Reverser(call, stage, self._files, rules)
        self._end = self._timeline.end
        self.steps = [(number, step) for number, step in reversed(self._timeline.steps.items()) if step.user == user]
        self._strays = {number: self._stray(number, step) for number, step in self.steps}

    def take_back(self, number: int, step: Step, top: str, result: Undo) -> None:
        now = self._whereabouts(number, step)
        back = self._timeline.follow(step.source, number, is_vacant=True).path if step.source else ""
        is_served = all(one in self._files for one in step.file_ids[-1:])
        # What has gone where the caller cannot read must look like what is gone.
        is_there = is_served and self._can_read(now.path) and (step.action == "deleted" or not now.is_gone)
        if back and not self._can_read(back):
            is_there, back = False, ""
        path = now.path if is_there else step.path
        if not is_within(path, top) and not (back and is_within(back, top)):
            return
        if not self._can_read(path):
            result.unreadable += bool(step.file_ids)
            return
        try:
            if not is_there:
                if step.action == "created":
                    return
                raise Refusal(NOT_THERE)
            if now.is_moved_by_others and step.action in ("created", "moved"):
                raise Refusal("somebody else has moved or restored it since")
            if done := self._reverse(step, path, back):
                result.steps.append(done)
        except TimedOut:
            raise
        except (Refusal, OSError) as error:
            cause = error.strerror if isinstance(error, OSError) else str(error)
            if step.file_ids:  # a folder that was only made on the way may well stay
                result.steps.append(Undone("left", path, step.kind, was=step.action, cause=cause or ""))

    def _reverse(self, step: Step, path: str, back: str) -> Undone | None:
        if step.action == "moved":
            done = self._reverser.move(step, path, back)
            reverse = Step(self._user, "moved", back, step.kind, source=path)
        elif step.action == "created":
            done = self._reverser.remove(step, path)
            reverse = Step(self._user, "deleted", path, step.kind, before=step.after)
        else:
            done = self._reverser.restore(step, path)
            reverse = Step(self._user, "created", path, step.kind, after=step.before)
        if done:
            self._timeline.add(reverse)
        return done

    def _whereabouts(self, number: int, step: Step) -> Whereabouts:
        is_vacant = step.action == "deleted"
        if stray := self._strays.get(number):
            found = self._timeline.follow(stray.path, self._end, is_vacant=is_vacant)
            return found._replace(is_moved_by_others=stray.is_moved_by_others)
        return self._timeline.follow(step.path, number, is_vacant=is_vacant)

    def _stray(self, number: int, step: Step) -> Whereabouts | None:
        """Where the step's file is before the undo begins, if another program has moved it."""
        self._call.check_deadline()
        file = self._files.get(step.file_ids[-1]) if step.file_ids else None
        expected = self._timeline.follow(step.path, number, is_vacant=step.action == "deleted")
        if file is None or file.is_lost or expected.is_gone or file.path == expected.path:
            return None
        has_its_folder = exists(self._call, expected.path.rpartition("/")[0])
        if step.action == "deleted" and has_its_folder:
            return None
        return Whereabouts(file.path, is_moved_by_others=has_its_folder or step.action == "moved")

    def _can_read(self, path: str) -> bool:
        with self._call.folder_handles() as handles:
            return can_read(self._call, handles, path)
