"""Searches a batch of files. This runs in a helper process, which can be ended in the middle of a match."""

import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate, islice, pairwise
from typing import Any, Self

from foldergate.disk.handles import FolderHandles
from foldergate.disk.walk import is_gone
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.outline import enclosing, has_outline
from foldergate.formats.sections import innermost
from foldergate.index.entries import NO_STAMP, Task, encoding_as_json, encoding_from_json
from foldergate.index.prose import Style, style_of
from foldergate.processes.protocol import Reply
from foldergate.workspace.documents import sections_of
from foldergate.workspace.matching.matcher import Line, Matcher
from foldergate.workspace.matching.readings import matching_lines, readings
from foldergate.workspace.matching.source import Batch, NotExtracted, Source, open_task, plain_ascii
from foldergate.workspace.matching.wraps import matcher_for
from foldergate.workspace.results import Hit, Query

LONGEST_SHOWN = 400  # characters; of a longer line, only the stretches around its matches are shown
_BEFORE_END, _AFTER_END = 80, 120
_MOST_STRETCHES = 4


@dataclass
class Findings:
    hits: list[Hit] = field(default_factory=list)
    passed: int = 0  # hits that belong to earlier pages
    passed_files: list[str] = field(default_factory=list)
    searched: int = 0
    binary: int = 0
    gone: int = 0
    scanned_pages: int = 0
    pictures: int = 0  # that OCR has yet to read
    unreadable: list[str] = field(default_factory=list)
    last_done: str | None = None
    timed_out: bool = False
    was_opening: bool = False  # whether the time went on a document's first reading
    learned: list[Task] = field(default_factory=list)

    def as_json(self) -> Any:
        learned = [(path, stamp, encoding_as_json(encoding)) for path, stamp, encoding in self.learned]
        return vars(self) | {"learned": learned}

    @classmethod
    def from_json(cls, fields: Any) -> Self:
        found = cls(**fields)
        found.hits = [Hit(*hit) for hit in fields["hits"]]
        found.learned = [(path, stamp, encoding_from_json(encoding)) for path, stamp, encoding in fields["learned"]]
        return found


def scan(handed: int | None, batch: Batch, query: Query, skip: int, limit: int, deadline: float) -> Reply:
    """The first `limit` hits after the first `skip`."""
    matcher_for(query.pattern, Style.EXACT)  # refuses a wrong pattern
    found = Findings()
    with FolderHandles(batch.tree) as handles:
        for number, task in enumerate(batch.tasks):
            path = task[0]
            try:
                if time.monotonic() > deadline:
                    raise TimedOut
                with open_task(handles, batch, handed, task) as file:
                    matcher = matcher_for(query.pattern, style_of(path, is_document=False))
                    if (content := plain_ascii(file, task)) is not None and not matcher.may_match(content):
                        found.searched += 1  # as most files do, so this way is kept short
                        found.last_done = path
                        continue
                    source = Source(batch, handed, file, task, deadline)
                    if source.stamp not in (task[1], NO_STAMP) and source.encoding and not source.is_archive:
                        found.learned.append((path, source.stamp, source.encoding))
                    if source.is_binary and source.unread_pages:
                        found.pictures += 1
                    elif source.is_binary:
                        found.binary += not source.is_archive  # its members are counted instead
                    else:
                        found.scanned_pages += source.unread_pages
                        matcher = matcher_for(query.pattern, style_of(path, source.document is not None))
                        # The lines of a file without a match need not even be counted.
                        if content is not None or any(map(matcher.may_match, readings(source))):
                            _collect(found, path, source, matcher, query, skip - found.passed, limit - len(found.hits))
                        found.searched += 1
            except NotExtracted:
                return Reply((number, found.as_json()))
            except TimedOut:
                found.timed_out = True
                break
            except (OSError, Refusal) as error:
                if isinstance(error, OSError) and is_gone(error):
                    found.gone += 1
                else:
                    found.unreadable.append(path)
            found.last_done = path
            if len(found.hits) >= limit:
                break
    return Reply((len(batch.tasks), found.as_json()))


def load_parsers(_: None) -> Reply:
    """For a new helper, so that no search waits for a common language's first use."""
    for suffix in ("py", "c", "h", "md", "js", "ts", "go", "rs", "java"):
        enclosing(f"a.{suffix}", b"a\n", [(1, 0)])
    return Reply(None)


def _collect(found: Findings, path: str, source: Source, matcher: Matcher, query: Query, skip: int, limit: int) -> None:
    wanted = 1 if query.files_only else skip + limit
    if query.from_end and not query.files_only:
        matching: Iterator[Line] = reversed(deque(_lines(source, matcher, query.pattern, last=wanted), wanted))
    else:
        matching = islice(_lines(source, matcher, query.pattern), wanted)
    passed = sum(1 for _ in islice(matching, skip))
    lines = list(matching)
    if query.files_only:
        found.hits += [Hit(path) for _ in lines]
    elif lines:
        found.hits += _described(path, source, matcher, lines, query.context_lines)
    found.passed += passed
    if passed:
        found.passed_files.append(path)


def _lines(source: Source, matcher: Matcher, pattern: str, last: int | None = None) -> Iterator[Line]:
    """The matching lines in order: all of them, or only the `last` few of each block."""
    first, previous = 1, ""
    for block in source.blocks():
        first += previous.count("\n")
        previous = block
        if last is None:
            yield from matching_lines(source, matcher, pattern, block, first)
        else:
            yield from reversed(
                list(islice(matching_lines(source, matcher, pattern, block, first, backwards=True), last))
            )


def _described(path: str, source: Source, matcher: Matcher, lines: list[Line], reach: int) -> list[Hit]:
    near = [
        range(line.number - reach, line.number + line.wraps + reach + 1) if reach or line.wraps else range(0)
        for line in lines
    ]
    texts = _texts(source, {number for numbers in near for number in numbers}) if any(near) else {}
    return [
        Hit(path, line.number, _excerpt(matcher, line.text), place, tuple((n, texts[n]) for n in numbers if n in texts))
        for line, place, numbers in zip(lines, _places(path, source, lines), near, strict=True)
    ]


def _places(path: str, source: Source, lines: list[Line]) -> list[str | None]:
    if source.document:
        sections = sections_of(source.document)
        return [section and section.label for section in (innermost(sections, line.number) for line in lines)]
    text = source.whole
    if text is None or not has_outline(path):
        return [None] * len(lines)
    starts = sorted(line.start for line in lines)
    sizes = (b - a if text.isascii() else len(text[a:b].encode()) for a, b in pairwise([0, *starts]))
    offsets = dict(zip(starts, accumulate(sizes), strict=True))
    return enclosing(path, text.encode(), [(line.number, offsets[line.start]) for line in lines])


def _texts(source: Source, numbers: set[int]) -> dict[int, str]:
    texts = {}
    first, last = 1, max(numbers)
    for block in source.blocks():
        after = first + block.count("\n") + (not block.endswith("\n"))
        if here := [number for number in numbers if first <= number < after]:
            lines = block.split("\n", max(here) - first + 1)
            for number in here:
                line = lines[number - first]
                texts[number] = line if len(line) <= LONGEST_SHOWN else line[: _BEFORE_END + _AFTER_END] + "…"
        if (first := after) > last:
            break
    return texts


def _excerpt(matcher: Matcher, line: str) -> str:
    if len(line) <= LONGEST_SHOWN:
        return line
    stretches: list[str] = []
    end: int | None = matcher.match_end(line, 0) or 0
    while end is not None and len(stretches) < _MOST_STRETCHES:
        start, stop = max(0, end - _BEFORE_END), end + _AFTER_END
        stretches.append(f"[column {start + 1}] {'…' * (start > 0)}{line[start:stop]}{'…' * (stop < len(line))}")
        # A match that begins in what was just shown and runs past its end has been seen.
        end = matcher.match_end(line, stop) if stop < len(line) else None
    if end is not None:
        stretches.append(f"[more on this line: read_file(start_column={max(0, end - _BEFORE_END) + 1})]")
    return " ".join(stretches)
