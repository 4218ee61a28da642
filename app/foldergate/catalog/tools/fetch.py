"""fetch: the text behind a search result. Its signature and result are those that ChatGPT requires."""

from datetime import UTC, datetime

from pydantic import Field

from foldergate.catalog.links import link_to
from foldergate.catalog.passage_ids import PassageId
from foldergate.catalog.render import as_json, fits, fitted_object, next_call
from foldergate.catalog.tool import STRING, Arguments, Structured, object_schema, tool
from foldergate.errors import Refusal
from foldergate.workspace.content import Binary, Content
from foldergate.workspace.paths import show
from foldergate.workspace.results import Window
from foldergate.workspace.view import View

_MOST_LINES_BEFORE = 60

_METADATA = object_schema(
    {"path": STRING, "lines": STRING, "modified": STRING},
    optional={"total_lines": {"type": "integer"}, "next": STRING},
)
_OUTPUT = object_schema({"id": STRING, "title": STRING, "text": STRING, "url": STRING, "metadata": _METADATA})


class Fetch(Arguments):
    id: str = Field(description="An id from search or from metadata.next, or a file's path")


@tool("Fetch a search result", output=_OUTPUT)
def fetch(view: View, arguments: Fetch) -> Structured:
    """Get the text behind a search result, with a url to cite: the whole file if it fits, else the part around the
    passage. To read on, fetch metadata.next. For numbered lines or a picture, use read_file."""
    wanted, file = _open(view, arguments.id)
    with file:
        try:
            file.text()
        except Binary as binary:
            instead = f"This is a picture. {next_call('read_file', file_path=show(file.path))} shows it."
            window = Window([instead if file.is_picture else str(binary)], 1, 1, None, has_more=False)
            return _Page(view, file, arguments.id, PassageId(file.path)).of(window)
        page = _Page(view, file, arguments.id, wanted)
        if wanted.last is None:
            return page.of(file.lines(start_line=wanted.first, start_column=wanted.column))
        if file.text().size <= view.max_result_bytes and "next" not in (whole := page.of(file.lines()))["metadata"]:
            return whole
        return page.of(_around(file, wanted, view.max_result_bytes // 5))


def _open(view: View, text: str) -> tuple[PassageId, Content]:
    wanted = PassageId.parse(text)
    try:
        return wanted, view.open(wanted.path)
    except Refusal as refusal:
        if wanted.path == text:
            raise
        try:
            return PassageId(text), view.open(text)  # a file whose name only looks like an id
        except Refusal:
            raise refusal from None


def _around(file: Content, passage: PassageId, bytes_before: int) -> Window:
    window = file.lines(start_line=passage.first, start_column=passage.column)
    if passage.column > 1 or passage.first == 1:
        return window
    count = min(_MOST_LINES_BEFORE, passage.first - 1)
    before = file.lines(start_line=passage.first - count, max_lines=count).lines
    if len(before) < count:  # they are so long that they fill a result by themselves
        return window
    while not fits("\n".join(before), bytes_before):
        del before[0]
    return window._replace(lines=before + window.lines, first=passage.first - len(before))


class _Page:
    def __init__(self, view: View, file: Content, given_id: str, wanted: PassageId) -> None:
        self._path, self._max_bytes = file.path, view.max_result_bytes
        is_placed = wanted.first > 1 or wanted.last is not None
        page = file.page_at(wanted.first) if is_placed else None
        name = show(file.path.rpartition("/")[2])
        self._id, self._title = given_id, f"{name}, page {page}" if page else name
        self._url = link_to(view, file.path, line=wanted.first if is_placed else None, page=page)
        self._modified = datetime.fromtimestamp(file.modified, UTC).isoformat(timespec="seconds")

    def of(self, window: Window) -> Structured:
        """As many whole lines as fit. Only a first line that does not fit is cut."""

        def with_lines(count: int) -> Structured:
            has_more = window.has_more or count < len(window.lines)
            following = PassageId(self._path, window.first + count) if has_more else None
            return self._result(window, window.lines[:count], following)

        def with_characters(count: int) -> Structured:
            following = PassageId(self._path, window.first, column=window.column + count)
            return self._result(window, [window.lines[0][:count]], following)

        result = fitted_object(self._max_bytes, len(window.lines), with_lines)
        if fits(as_json(result), self._max_bytes) or not window.lines or len(window.lines[0]) < 2:
            return result
        return fitted_object(self._max_bytes, len(window.lines[0]) - 1, with_characters)

    def _result(self, window: Window, lines: list[str], following: PassageId | None) -> Structured:
        span = f"{window.first}-{window.first + len(lines) - 1}" if lines else "0-0"
        metadata: Structured = {"path": show(self._path), "lines": span, "modified": self._modified}
        if window.total is not None:
            metadata["total_lines"] = window.total
        if following:
            metadata["next"] = str(following)
        return {"id": self._id, "title": self._title, "text": "\n".join(lines), "url": self._url, "metadata": metadata}
