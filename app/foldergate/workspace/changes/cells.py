"""Setting cells of a workbook."""

from foldergate.workspace.call import Aim, FileCall
from foldergate.workspace.changes.rewriting import replace_document, run_job, take_document
from foldergate.workspace.changes.targets import claimed
from foldergate.workspace.results import CellChange, Change

_JOB = "sheet_edits.editing:edit"


def edit(
    call: FileCall, file_path: str, values: str, *, cell: str, sheet: str, formulas: bool, expected_version: str
) -> CellChange:
    with claimed(call, Aim(file_path, "write")) as (location,):
        old = take_document(call, location, expected_version)
        reply = run_job(call, location, _JOB, old.content, values, cell, sheet, "on" if formulas else "")
        if reply.body == old.content:
            return CellChange(Change("unchanged", location.path, old.version), **reply.details)
        return CellChange(replace_document(call, location, old, reply.body), **reply.details)
