"""A search by content, from the caller's request to the hits for one page."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain, islice

from foldergate.errors import TimedOut
from foldergate.index.entries import Task
from foldergate.index.requirements import requirement_of
from foldergate.index.syntax import escaped
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents import StillOpening
from foldergate.workspace.matching.scan import Findings
from foldergate.workspace.matching.searcher import Unread
from foldergate.workspace.paths import show
from foldergate.workspace.results import Matches, Query, Scope, Skipped
from foldergate.workspace.search.backlog import count_unopened
from foldergate.workspace.search.selection import Selection

_FIRST_BATCH, _LARGEST_BATCH = 4, 512
_MOST_COUNTED_FILES = 5000


def search(call: FileCall, scope: Scope, query: Query, offset: int, limit: int) -> Matches:
    """Up to `limit` hits after the first `offset`. At the deadline it gives what it has."""
    pattern = escaped(query.pattern) if query.literal else query.pattern
    query = query._replace(pattern=f"(?i){pattern}" if query.ignore_case else pattern)
    outcome = Matches(skipped=Skipped(has_ocr=call.workspace.recogniser.is_on))
    with call.folder_handles() as handles:
        selection = Selection(call, handles, scope, outcome.skipped)
        try:
            _fill(outcome, call, selection, query, offset, limit)
        except TimedOut as late:
            outcome.timed_out = True
            rest = scope._replace(start_after=show(outcome.last_done)) if outcome.last_done else scope
            count, is_whole = count_unopened(call, rest, requirement_of(query.pattern), backwards=query.from_end)
            # The one that held the search up may lie in a container, or have been finished meanwhile.
            outcome.unopened = max(count, int(isinstance(late, StillOpening)))
            outcome.may_be_more_unopened = not is_whole or count < outcome.unopened
    if not outcome.hits:  # the number of matches tells of their content too
        call.record.note("counted", outcome.passed_files[:_MOST_COUNTED_FILES])
    return outcome


def _fill(outcome: Matches, call: FileCall, selection: Selection, query: Query, offset: int, limit: int) -> None:
    pool, searcher, can_read = call.workspace.pool, call.workspace.searcher, call.rights.can_read
    skipped = outcome.skipped

    def batches() -> Iterator[tuple[list[Task], int, int]]:
        tasks = selection.files(requirement_of(query.pattern), backwards=query.from_end)
        size, sent = _FIRST_BATCH, 0
        # Even with no file to search the first batch is sent, so that a wrong pattern is always refused.
        while (batch := list(islice(tasks, size))) or not sent:
            yield batch, offset - outcome.passed, limit - len(outcome.hits)
            sent += len(batch) or 1
            size = min(size + size // 2, _LARGEST_BATCH)
            if results := outcome.passed + len(outcome.hits):
                # At this rate the page is soon full, and what a batch finds beyond that is work thrown away.
                to_send = (outcome.searched + skipped.binary) * (offset + limit) // results - sent
                size = min(size, max(_FIRST_BATCH, to_send // pool.most_for_a_user))

    # Until the offset is reached, how many hits a batch must pass over depends on the batch before it.
    results = pool.map(lambda batch: _scan(call, selection, query, *batch), batches(), lambda: outcome.passed == offset)
    with closing(results):
        for found in chain.from_iterable(results):
            searcher.learn(found.learned)
            outcome.hits += (hit for hit in found.hits if can_read(hit.path))
            outcome.passed += found.passed
            outcome.passed_files += found.passed_files
            outcome.searched += found.searched
            outcome.last_done = found.last_done or outcome.last_done
            skipped.binary += found.binary
            skipped.gone += found.gone
            skipped.scanned_pages += found.scanned_pages
            skipped.pictures += found.pictures
            skipped.unreadable += filter(can_read, found.unreadable)
            if len(outcome.hits) >= limit:
                del outcome.hits[limit:]
                return
            if found.timed_out:
                raise StillOpening if found.was_opening else TimedOut
    outcome.searched += selection.count_the_rest()


def _scan(
    call: FileCall, selection: Selection, query: Query, tasks: list[Task], skip: int, limit: int
) -> list[Findings]:
    """The one place where a search gives files to helpers. They all come from a Selection, which has cleared them."""
    findings = []
    parts = call.workspace.searcher.read(
        "scan:scan",
        tasks,
        lambda: (query, skip, limit, call.deadline),
        *call.job,
        selection.covers,
        backwards=query.from_end,
    )
    try:
        for part in parts:
            if not isinstance(part, Unread):
                found = Findings.from_json(part.details)
            elif part.is_gone:
                found = Findings(gone=1, last_done=part.path)
            else:
                found = Findings(unreadable=[part.path], last_done=part.path)
            findings.append(found)
            skip, limit = skip - found.passed, limit - len(found.hits)
            if found.timed_out or limit <= 0:
                break
    except TimedOut as late:
        findings.append(Findings(timed_out=True, was_opening=isinstance(late, StillOpening)))
    return findings
