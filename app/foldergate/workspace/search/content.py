"""A search by content, from the caller's request to the hits for one page."""

from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain, islice

from foldergate.disk.paths import order
from foldergate.disk.walk import Category
from foldergate.errors import TimedOut
from foldergate.index.entries import Task
from foldergate.index.requirements import requirement_of
from foldergate.workspace.search.scan import Findings, Hit, Query
from foldergate.workspace.search.searcher import Skipped
from foldergate.workspace.search.selection import Selection
from foldergate.workspace.view import View

_FIRST_BATCH, _LARGEST_BATCH = 4, 512


@dataclass
class Outcome:
    hits: list[Hit] = field(default_factory=list)  # in the order found, which with `from_end` is backwards
    passed: int = 0  # hits before the offset
    counts: Counter[int] = field(default_factory=Counter)  # by kind; whole only if the search ran to its end
    unreadable: list[str] = field(default_factory=list)
    last_done: str | None = None
    timed_out: bool = False


def search(view: View, selection: Selection, query: Query, start_after: str | None, offset: int, limit: int) -> Outcome:
    """Up to `limit` hits after the first `offset`. At the deadline it gives what it has."""
    pool, searcher, can_read = view.workspace.pool, view.workspace.searcher, view.rights.can_read
    outcome = Outcome()

    def batches() -> Iterator[tuple[list[Task], int, int]]:
        tasks = _in_order(selection.files(requirement_of(query.pattern)), query.from_end, start_after)
        size, sent = _FIRST_BATCH, 0
        # Even with no file to search the first batch is sent, so that a wrong pattern is always refused.
        while (batch := list(islice(tasks, size))) or not sent:
            yield batch, offset - outcome.passed, limit - len(outcome.hits)
            sent += len(batch) or 1
            size = min(size + size // 2, _LARGEST_BATCH)
            if results := outcome.passed + len(outcome.hits):
                # At this rate the page is soon full, and what a batch finds beyond that is work thrown away.
                to_send = outcome.counts.total() * (offset + limit) // results - sent
                size = min(size, max(_FIRST_BATCH, to_send // pool.most_for_a_user))

    # Until the offset is reached, how many hits a batch must pass over depends on the batch before it.
    results = pool.map(lambda batch: _scan(view, query, *batch), batches(), lambda: outcome.passed == offset)
    try:
        with closing(results):
            for found in chain.from_iterable(results):
                searcher.learn(found.learned)
                outcome.hits += (hit for hit in found.hits if can_read(hit.path))
                outcome.passed += found.passed
                outcome.counts.update(
                    {Category.TEXT: found.searched, Category.BINARY: found.binary, Category.GONE: found.gone}
                )
                outcome.unreadable += filter(can_read, found.unreadable)
                outcome.last_done = found.last_done or outcome.last_done
                if len(outcome.hits) >= limit:
                    del outcome.hits[limit:]
                    outcome.counts[Category.GONE] += selection.gone
                    return outcome
                if found.timed_out:
                    raise TimedOut
        outcome.counts += selection.others()
    except TimedOut:
        outcome.timed_out = True
    return outcome


def _scan(view: View, query: Query, tasks: list[Task], skip: int, limit: int) -> list[Findings]:
    """The one place where a search gives files to helpers. They all come from a Selection, which has cleared them."""
    findings = []
    parts = view.workspace.searcher.read(
        "scan:scan", tasks, lambda: (query, skip, limit, view.deadline), view.access.caller.user, lambda: view.deadline
    )
    try:
        for part in parts:
            if not isinstance(part, Skipped):
                found = Findings.from_json(part.details)
            elif part.is_gone:
                found = Findings(gone=1, last_done=part.path)
            else:
                found = Findings(unreadable=[part.path], last_done=part.path)
            findings.append(found)
            skip, limit = skip - found.passed, limit - len(found.hits)
            if found.timed_out or limit <= 0:
                break
    except TimedOut:
        findings.append(Findings(timed_out=True))
    return findings


def _in_order(tasks: Iterator[Task], backwards: bool, start_after: str | None) -> Iterator[Task]:
    if backwards:
        tasks = reversed(list(tasks))
    if start_after is None:
        return tasks
    mark = order(start_after)
    return (task for task in tasks if (order(task[0]) < mark if backwards else order(task[0]) > mark))
