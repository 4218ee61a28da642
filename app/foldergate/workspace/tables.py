"""Finds and loads the tables that a call names, and has a helper run SQL over those and nothing else."""

import json
import re
from contextlib import ExitStack
from typing import Self

from foldergate.counts import counted
from foldergate.disk.files import OpenFile
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.names import is_document, is_lock_file, suffix_of
from foldergate.formats.tables.model import SUFFIXES_OF_WORKBOOKS, TABLE_SUFFIXES, Options, Source, Table, main_table
from foldergate.formats.tables.words import identifier, listed
from foldergate.globs import Glob
from foldergate.processes.helper import Job
from foldergate.processes.protocol import MOST_HANDLES, Unreadable
from foldergate.workspace.call import NOT_FOUND, Aim, FileCall
from foldergate.workspace.documents import TABLES_JOB
from foldergate.workspace.documents.cache import Stored
from foldergate.workspace.paths import show
from foldergate.workspace.results import NamedTable, Rows, Scope, TableRequest
from foldergate.workspace.search import by_name

_WILDCARD = re.compile(r"[*?\[{]")
MOST_FILES = MOST_HANDLES // 2  # for each of the two globs that a call may have


class Tables:
    """The tables of one call, by the names that its SQL may use. It keeps files open, so use it in a `with`."""

    def __init__(self, call: FileCall, request: TableRequest) -> None:
        self._call = call
        self._handles: list[int] = []
        self._stored: list[Stored] = []  # each closes its handle when it is dropped
        self._named: dict[str, list[Source]] = {}
        self.notes: list[str] = []  # on the files of globs
        self._sheet_notes: dict[str, str] = {}
        call.expect_slow_work()
        options = Options(request.sheet, request.header_row, request.day_first, request.decimal_comma)
        with ExitStack() as self._open:
            sheets = [self._add("t", request.path, options)]
            if request.join_path:
                sheets.append(self._add("u", request.join_path, options._replace(sheet=None, header_row=None)))
            self._open = self._open.pop_all()
        for each in sheets:
            for name, sources in each.items():
                if name.lower() not in map(str.lower, self._named):
                    self._named[name] = sources

    def described(self) -> list[NamedTable]:
        """Each table once, under the first of its names. Stacked files are described by the first of them."""
        found: dict[int, NamedTable] = {}
        for name, sources in self._named.items():
            rows = sum(source.table.rows for source in sources)
            first = sources[0]
            found.setdefault(id(first.table), NamedTable(name, first.path, len(sources), rows, first.table))
        return list(found.values())

    def query(self, sql: str) -> Rows:
        workspace, access = self._call.workspace, self._call.access
        arguments = self._named, self._sheet_notes, sql, int(access.limits.max_result_bytes)
        sandbox, seconds = workspace.sandboxes.for_parsing(), access.limits.call_timeout_seconds
        job = Job("foldergate.formats.tables.query:run", arguments, sandbox, self._handles, seconds + 1)
        try:
            return Rows(*workspace.pool.run(job, access.caller.user, lambda: self._call.deadline).details)
        except TimedOut:
            raise TimedOut("The query ran out of time. Filter or group its rows before a join or a sort.") from None
        except Unreadable as cause:
            reason = str(cause).removesuffix(" to open").replace("it is damaged, or ", "")
            raise Refusal(f"The query failed: {reason}. Ask for fewer rows or groups.", "query too large") from None

    def _add(self, name: str, path: str, options: Options) -> dict[str, list[Source]]:
        """Names the main table of a file, or those of a glob's files. Gives the sheets that all those files have."""
        files = [self._load(file, options) for file in self._files(name, path)]
        self._named[name] = [main for main, _ in files]
        for main, sheets in files if options.sheet is None else ():
            if others := [other for other, sheet in sheets.items() if sheet is not main and sheet.table.rows]:
                where = f" of {main.path}" if len(files) > 1 else ""
                chosen = f"{name} is sheet {identifier(main.table.name)}{where}"
                self._sheet_notes[name] = f"{chosen}; there is also {listed(others, 5)}"
                break
        sheets = files[0][1]
        common = [sheet for sheet in sheets if sheet and all(sheet in own for _, own in files)]
        return {sheet: [own[sheet] for _, own in files] for sheet in common}

    def _files(self, name: str, path: str) -> list[OpenFile]:
        try:
            return [self._opened(path)]
        except Refusal:
            # A name such as "Budget [final].xlsx" is tried as it is first.
            if not _WILDCARD.search(path) or not (paths := self._matching(path)):
                raise
        files: dict[str, OpenFile] = {}  # by where their paths lead, so that a link does not make a file count twice
        for each in map(show, paths):
            try:
                file = self._opened(each)
            except Refusal:
                self.notes.append(f"Left out, as it leads to no file that you can read: {each}")
            else:
                files.setdefault(file.path, file)
        if not files:
            raise Refusal(f"No file that you can read matches {path}.", NOT_FOUND)
        self.notes.insert(0, f"{name} stacks {counted(len(files), 'file')}: {listed(list(map(show, files)), 4)}")
        return list(files.values())

    def _opened(self, path: str) -> OpenFile:
        with self._call.clear(Aim(path)) as location:
            self._call.record.note("shown", [location.path])
            return self._open.enter_context(self._call.open_at(location))

    def _matching(self, glob: str) -> list[str]:
        # Only a search that starts in an archive looks into it.
        folder = _WILDCARD.split(glob)[0].rpartition("/")[0]
        scope = Scope(folder, glob, include_ignored=True)
        page = by_name.find(self._call, scope, 0, 10 * MOST_FILES, newest_first=False)
        if page.stopped_at is not None:
            raise TimedOut("The call ran out of time while it looked for the glob's files. Start it with a folder.")
        # A search also tries the glob from its folder on. Office and macOS keep files of their own beside a workbook.
        matches = Glob(glob).matches
        entries = (entry for entry in page.entries if not is_lock_file(entry.name) and not entry.name.startswith("._"))
        paths = [entry.path for entry in entries if matches(entry.path)]
        tables = [path for path in paths if suffix_of(path) in TABLE_SUFFIXES or suffix_of(path) == suffix_of(glob)]
        if len(tables) > MOST_FILES or len(page.entries) > 10 * MOST_FILES:
            raise Refusal(f"The glob matches more than {MOST_FILES} files. Narrow it.", "too many files")
        if others := [show(path) for path in paths if path not in tables]:
            self.notes.append(f"Left out, as not tables: {listed(others, 3)}")
        skipped = page.skipped
        for count, noun in (
            (skipped.links, "link"),
            (skipped.unreadable_folders, "unreadable folder"),
            (skipped.gone, "moved file"),
        ):
            if count:
                self.notes.append(f"The glob passed over {counted(count, noun)}")
        return tables

    def _load(self, file: OpenFile, options: Options) -> tuple[Source, dict[str, Source]]:
        """The file's main table, and all its tables by their sheets' names."""
        if is_document(file.path) and suffix_of(file.path) not in TABLE_SUFFIXES:
            raise Refusal(f"{show(file.path)} is not a spreadsheet or a data file. Use read_file.", "no table")
        # Only header_row depends on the sheet, so that one load serves the queries of all of them.
        is_workbook = suffix_of(file.path) in SUFFIXES_OF_WORKBOOKS
        stored = self._loaded(
            file, options._replace(sheet=None, header_row=None if is_workbook else options.header_row)
        )
        tables = _tables_in(stored)
        main = main_table(tables, options.sheet if any(table.name for table in tables) else None)
        if main is None:
            sheets = listed([table.name for table in tables], 30)
            raise Refusal(
                f"{show(file.path)} has no sheet {identifier(options.sheet or '')}. It has {sheets}.", "no such sheet"
            )
        if is_workbook and options.header_row is not None:
            stored = self._loaded(file, options._replace(sheet=main.name))
            tables = _tables_in(stored)
        self._stored.append(stored)
        self._handles.append(stored.handle if main.place else file.handle)
        sources = {}
        for table in tables:
            offset, length = table.place or (0, file.size)
            sources[table.name] = Source(show(file.path), table, len(self._handles) - 1, offset, length)
        return sources[main.name], sources

    def _loaded(self, file: OpenFile, options: Options) -> Stored:
        job = TABLES_JOB, suffix_of(file.path), json.dumps(options)
        return self._call.workspace.documents.result(job, file, *self._call.job)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()


def _tables_in(stored: Stored) -> list[Table]:
    return [Table.from_json(fields) for fields in stored.details()]
