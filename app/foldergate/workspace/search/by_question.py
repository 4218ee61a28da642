"""Ranks the passages for a question, and checks the best against their files."""

import numpy as np

from foldergate.index.ranked import query as queries
from foldergate.index.ranked.excerpts import excerpt
from foldergate.index.ranked.ranking import Ranked, best
from foldergate.index.ranked.scoring import score
from foldergate.index.ranked.segments import Coverage
from foldergate.workspace.call import FileCall
from foldergate.workspace.results import Answer, Finding, Gaps
from foldergate.workspace.search.current_files import CurrentFiles

# The bytes of each result's text, best first.
_SIZES = (1000, 800, 600, 500, 400, 400, 400, 300, 300, 300)


def answer(call: FileCall, question: str) -> Answer:
    query, library = queries.parse(question), call.workspace.library()
    with call.folder_handles() as handles:
        current = CurrentFiles(call, library, handles)
        while True:
            with library.scoring:
                call.check_deadline()
                collection, readable, pending = current.files()
                files = collection.filtered(readable, query)
                scored = score(collection, files, query)
                scores, without_meaning = scored.scores, 0
                if library.index.meaning and query.words:
                    scores, without_meaning = library.index.meaning.fuse(collection, scored, query.text)
                ranked = best(collection, scores, scored.features)
            if current.confirm({one.file for one in ranked}):
                break
    coverages = np.bincount(collection.coverages[files], minlength=len(Coverage)).tolist()
    # A root that is unavailable concerns all who may enter it, even if only for one folder inside.
    roots = [name for name in call.tree.roots if not name or call.rights.can_enter(name)]
    unreachable = [path for path in current.unreachable if path in roots or call.rights.can_read(path)]
    gaps = Gaps(
        pending=pending,
        start_only=coverages[Coverage.START],
        with_scans=coverages[Coverage.NO_SCANS],
        awaiting_ocr=coverages[Coverage.AWAITS_OCR],
        unreadable=coverages[Coverage.UNREADABLE],
        unreachable=len(unreachable),
        without_meaning=without_meaning,
        is_unfinished=current.is_unfinished,
        seconds_since_look=library.index.age() if current.is_polled else 0,
        most_words=queries.MOST_WORDS if query.is_cut else 0,
        is_filtered_out=bool(readable.any() and not files.any()),
    )
    return Answer(list(map(_finding, ranked, _SIZES)), gaps)


def _finding(ranked: Ranked, size: int) -> Finding:
    passage = ranked.passage
    text, line = excerpt(passage, ranked.hits, size)
    place = passage.label_at(line)
    return Finding(ranked.file.path, passage.first, passage.last, passage.column, line, passage.page, place, text)
