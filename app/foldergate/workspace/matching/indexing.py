"""Makes a segment of the ranked index from a batch of files. This runs in a helper process."""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import islice

from foldergate.config.values import MIB
from foldergate.disk.handles import FolderHandles
from foldergate.errors import Refusal
from foldergate.formats.names import Kind, suffix_of
from foldergate.formats.outline import has_outline, outline
from foldergate.formats.sections import Section
from foldergate.index.ranked.passages import NO_TEXT, Passage, passages_of
from foldergate.index.ranked.segments import Coverage, File, SegmentBuilder
from foldergate.processes.protocol import Reply
from foldergate.workspace.documents import sections_of
from foldergate.workspace.matching.source import Batch, NotExtracted, Source, open_task

# In characters. Nobody asks questions of a log or a data table line by line, and all its words would crowd the index.
_LONGEST_TEXT = 8 * MIB
_LONGEST_DATA = MIB // 2
_START_OF_DATA = 64 * 1024
_MOST_PASSAGES = 50_000
_LONGEST_OUTLINED = 2 * MIB
_DATA = re.compile(r"\.(?:log|out|csv|tsv|tab|psv|dat|json|jsonl|ndjson|geojson|xml|svg|sql|map|lock|min\.js|\d+)$")
_SHEETS = (".xlsx", ".xlsm", ".xltx", ".xlsb", ".xls", ".ods")


def index(handed: int | None, batch: Batch) -> Reply:
    """A file that cannot be read is left out."""
    builder, done = SegmentBuilder(), 0
    with FolderHandles(batch.tree) as handles:
        for task in batch.tasks:
            try:
                with open_task(handles, batch, handed, task) as file:
                    source = Source(batch, handed, file, task, math.inf)
                    coverage, passages = _read(file.path, source)
                    if source.unread_pages and batch.has_ocr:
                        coverage = Coverage.AWAITS_OCR
                    builder.add(
                        File(file.path, source.holder, source.holder_stamp, int(file.modified), coverage), passages
                    )
            except NotExtracted:
                break
            except (OSError, Refusal):
                pass
            done += 1
    details, body = builder.segment().to_bytes()
    return Reply((done, details), body)


def _read(path: str, source: Source) -> tuple[Coverage, list[Passage]]:
    if source.is_binary:
        return Coverage.NO_TEXT, [NO_TEXT] if source.kind in (Kind.PICTURE, Kind.CONTAINER) else []
    is_data = _DATA.search(path.lower()) is not None
    longest = _LONGEST_DATA if is_data else _LONGEST_TEXT
    text = source.start(longest + 1)
    is_cut = len(text) > longest
    if is_cut and not source.document:
        text = text[: _START_OF_DATA if is_data else MIB]
    sections = _sections(path, source, text)
    found = list(islice(passages_of(text, sections), _MOST_PASSAGES + 1))
    passages = found[:_MOST_PASSAGES]
    if suffix_of(path) in _SHEETS and len(text) > _LONGEST_DATA:
        passages = list(_start_of_each_sheet(passages))
    if is_cut or len(passages) < len(found):
        return Coverage.START, passages or [NO_TEXT]
    return Coverage.NO_SCANS if source.unread_pages else Coverage.WHOLE, passages or [NO_TEXT]


def _sections(path: str, source: Source, text: str) -> list[Section]:
    if source.document:
        return sections_of(source.document)
    if has_outline(path) and len(text) <= _LONGEST_OUTLINED:
        return outline(path, text.encode(errors="replace")).sections
    return []


def _start_of_each_sheet(passages: Iterable[Passage]) -> Iterator[Passage]:
    sizes: dict[str, int] = {}
    for passage in passages:
        sheet = passage.label_at(passage.first)
        sizes[sheet] = sizes.get(sheet, 0) + len(passage.text)
        if sizes[sheet] <= _LONGEST_DATA // 2:
            yield passage
