"""edit_cells: sets a block of a workbook's cells, or appends rows."""

from pydantic import Field

from foldergate.catalog.changes import versions
from foldergate.catalog.render import fitted
from foldergate.catalog.tool import Arguments, tool
from foldergate.counts import counted
from foldergate.workspace.paths import show
from foldergate.workspace.results import CellChange
from foldergate.workspace.view import View


class EditCells(Arguments):
    file_path: str = Field(description="An XLSX or XLSM file")
    values: str = Field(description="Tabs between cells, a line a row. An empty cell is cleared")
    cell: str = Field(default="", description="Top left cell, such as B7. Without it, rows are appended")
    sheet: str = Field(default="", description="By default the first")
    formulas: bool = Field(default=False, description="Take =... as a formula")
    expected_version: str = Field(default="", description="Refuse if the file is no longer at this version")


@tool("Edit cells", needs=("write",), destructive=True, idempotent=False)
def edit_cells(view: View, arguments: EditCells) -> str:
    """Set cells of an Excel workbook or append rows, keeping its formats, charts and macros. Plain numbers (1234.5)
    and ISO dates get their types; all else is text. The reply shows recalculated formulas."""
    done = view.edit_cells(
        arguments.file_path,
        arguments.values,
        cell=arguments.cell,
        sheet=arguments.sheet,
        formulas=arguments.formulas,
        expected_version=arguments.expected_version,
    )
    verb = "Set" if arguments.cell else "Appended"
    headline = f"{verb} {done.area} of sheet {done.sheet} in {show(done.change.path)}. {versions(done.change)}"
    longest = max(map(len, (done.replaced, done.calculated, done.uncalculated)))
    return fitted(view.max_result_bytes, longest, lambda count: "\n".join([headline, *_details(done, count)]))


def _details(done: CellChange, count: int) -> list[str]:
    def listed(cells: list[str], total: int) -> str:
        rest = total - len(cells[:count])
        return " | ".join(cells[:count] + ([f"and {rest:,} more"] if rest else []))

    lines = []
    if done.replaced:
        lines.append(f"Was: {listed(done.replaced, done.replaced_count)}")
    if done.calculated:
        lines.append(f"Recalculated: {listed(done.calculated, done.calculated_count)}")
    if done.uncalculated:
        lines.append(
            "[not calculated here, so without a value until Excel opens the file: "
            f"{counted(done.uncalculated_count, 'formula')}, in {listed(done.uncalculated, done.uncalculated_count)}]"
        )
    lines += [f"[{note}]" for note in done.notes]
    if done.change.has_other_names:
        lines.append("[the file has other hard links, which show the change too]")
    return lines
