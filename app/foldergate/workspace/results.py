"""The plain data that a View takes and gives."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import IO, Literal, NamedTuple

from foldergate.formats.tables.model import TABLE_SUFFIXES as TABLE_SUFFIXES
from foldergate.formats.tables.model import Column as Column
from foldergate.formats.tables.model import Rows as Rows
from foldergate.formats.tables.model import Table

EntryType = Literal["folder", "file", "link", "special"]
MOST_CHANGED_LINES = 30


class Decision(NamedTuple):
    is_allowed: bool
    reason: str  # for operators only: it may name rules and files that the caller cannot see
    is_only_the_way: bool = False  # a folder that can be listed only because a grant lies under it


class Entry(NamedTuple):
    path: str
    kind: EntryType
    size: int | None = None  # a file's, in a page of a listing
    modified: float | None = None  # likewise. A folder has none: its time would tell of hidden files in it

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]


@dataclass
class Skipped:
    """What a listing or a search passed over. It counts only what the caller can see."""

    binary: int = 0
    ignored: int = 0
    links: int = 0
    special: int = 0
    unreadable_folders: int = 0
    gone: int = 0  # moved or deleted during the call
    unreadable: list[str] = field(default_factory=list)
    # What OCR has not read, and whether it is going to.
    scanned_pages: int = 0
    pictures: int = 0
    has_ocr: bool = False


class Page(NamedTuple):
    """Part of a listing, or of the files that have a name. It may hold one entry more than was asked for."""

    entries: list[Entry]
    skipped: Skipped
    stopped_at: str | None = None  # the last path that was looked at, if the deadline passed
    passed: int = 0  # entries before the offset


class Window(NamedTuple):
    lines: list[str]
    first: int
    column: int  # where in the first line it starts
    total: int | None  # None if a huge file was not counted
    has_more: bool


class PageWindow(NamedTuple):
    """Lines of one page or slide."""

    window: Window
    name: str  # "page" or "slide"
    version: str
    # None while a long PDF is being read for the first time. The lines then count from the page's start.
    last_page: int | None = None


class Picture(NamedTuple):
    content: bytes
    media_type: str


class Scope(NamedTuple):
    """The files that a search covers."""

    directory: str = ""
    glob: str = ""
    include_ignored: bool = False
    start_after: str = ""  # in path order, as named by a search that ran out of time
    ignore_case: bool = False  # in the glob


class Query(NamedTuple):
    pattern: str
    literal: bool = False
    ignore_case: bool = False
    context_lines: int = 0
    files_only: bool = False
    from_end: bool = False


class Hit(NamedTuple):
    path: str
    number: int = 0
    text: str = ""
    place: str | None = None  # the enclosing symbol or page
    context: tuple[tuple[int, str], ...] = ()


@dataclass
class Matches:
    hits: list[Hit] = field(default_factory=list)  # in the order found, which with `from_end` is backwards
    passed: int = 0  # hits before the offset
    passed_files: list[str] = field(default_factory=list)
    # These two are whole only if the search ran to its end.
    searched: int = 0
    skipped: Skipped = field(default_factory=Skipped)
    last_done: str | None = None
    timed_out: bool = False
    # If it ran out of time: the documents that have never been opened, and whether there may be more of them.
    unopened: int = 0
    may_be_more_unopened: bool = False


class Edit(NamedTuple):
    old: str
    new: str
    replace_all: bool = False
    dry_run: bool = False
    expected_version: str = ""
    encoding: str = ""  # of a text file
    track_changes: bool = True  # in a Word document, as is the comment
    comment: str = ""


class Original(NamedTuple):
    version: str  # empty if the file is too large to be replaced
    blocks: Iterator[bytes]  # it needs the file open, and raises OSError if the file changes under it


class Upload(NamedTuple):
    content: IO[bytes]
    size: int
    expected_version: str = ""
    only_new: bool = False  # without a version, even the caller's own file is left alone


class Change(NamedTuple):
    outcome: Literal["created", "replaced", "previewed", "unchanged", "moved", "deleted"]
    path: str
    version: str
    old_version: str = ""
    kind: EntryType = "file"
    size: int = 0
    source: str = ""  # where a move began
    restored_from: float = 0  # the time until which a restored version had been the file's content
    replacements: int = 0
    lines: Sequence[tuple[int, str]] = ()  # the changed lines with their numbers, up to one more than are shown
    remarks: Sequence[str] = ()  # on how a document was changed or made
    has_other_names: bool = False
    guessed_encoding: str = ""  # set if new accents were stored in it
    kept_form: bool = False  # the text was sent with other line ends or another mark than the file keeps


class Finding(NamedTuple):
    """A passage that may answer a question."""

    path: str
    first: int
    last: int
    column: int  # at which it starts in its first line
    line: int  # the one that matches best
    page: int | None
    place: str  # the page, heading or definition that holds that line
    text: str  # its best lines


class Gaps(NamedTuple):
    """What an answer does not cover. It counts only what the caller may read."""

    pending: int  # files that are still being read
    start_only: int
    with_scans: int  # which stay unread, since OCR is off
    awaiting_ocr: int
    unreadable: int
    unreachable: int  # folders
    without_meaning: int  # passages that the embedding model has yet to read
    is_unfinished: bool  # there was no time to look at all that may have changed
    seconds_since_look: float  # at a network share that is polled
    most_words: int  # set if the question had more
    is_filtered_out: bool  # the filters leave no file


class Answer(NamedTuple):
    findings: list[Finding]
    gaps: Gaps


class CellChange(NamedTuple):
    """The lists hold the first few cells of each kind, as read_file would show them."""

    change: Change
    sheet: str
    area: str
    replaced: list[str]  # as they were
    replaced_count: int
    calculated: list[str]
    calculated_count: int
    uncalculated: list[str]  # only their addresses
    uncalculated_count: int
    notes: list[str]


class Copy(NamedTuple):
    source: str
    path: str
    kind: EntryType
    version: str
    files: int
    size: int
    left_out: int  # links and special files


class FileVersion(NamedTuple):
    version: str
    author: str  # "" for another program
    size: int
    # When, by whom and with which tool it was replaced or deleted. The present version has none of these.
    until: float | None = None
    replaced_by: str = ""
    operation: str = ""


class Difference(NamedTuple):
    place: str  # the clause, page, cell or definition; "" if there is none
    old_line: int
    new_line: int
    pieces: list[tuple[Literal["same", "removed", "added"], str]]  # together, one line of text


class Comparison(NamedTuple):
    old_version: str
    new_version: str
    differences: list[Difference]  # those that were asked for
    total: int


class Event(NamedTuple):
    time: float
    action: Literal["created", "replaced", "moved", "deleted", "modified"]  # the last is known only by a file's time
    path: str
    kind: EntryType = "file"
    user: str = ""
    operation: str = ""
    source: str = ""  # where a move began, if the caller may know
    version: str = ""
    old_version: str = ""
    now_at: str = ""  # set if it has been moved since


class Events(NamedTuple):
    events: list[Event]
    is_whole: bool


class Undone(NamedTuple):
    outcome: Literal["removed", "restored", "merged", "moved", "left"]
    path: str
    kind: EntryType
    version: str = ""
    destination: str = ""
    was: str = ""  # the action that was left, and why
    cause: str = ""


@dataclass
class Undo:
    began: float
    steps: list[Undone] = field(default_factory=list)
    unreadable: int = 0  # changes that were left since the caller may no longer read their paths
    is_whole: bool = True


class TableRequest(NamedTuple):
    """Each path may be a glob. `sheet` and `header_row` are for `path` alone."""

    path: str
    join_path: str = ""
    sheet: str | None = None
    header_row: int | None = None
    day_first: bool | None = None
    decimal_comma: bool | None = None


class NamedTable(NamedTuple):
    name: str  # in SQL
    path: str  # of the first of its files
    files: int
    rows: int
    table: Table
