"""search: the passages that answer a question. Its signature and result are those that ChatGPT requires."""

from collections.abc import Iterator

from pydantic import Field

from foldergate.catalog.links import link_to
from foldergate.catalog.passage_ids import PassageId
from foldergate.catalog.render import fitted_object
from foldergate.catalog.tool import STRING, Arguments, Structured, object_schema, tool
from foldergate.counts import counted
from foldergate.workspace.paths import show
from foldergate.workspace.results import Finding, Gaps
from foldergate.workspace.view import View

MOST_BYTES = 7900
_OLD_LOOK_SECONDS = 60
_LEAST_TEXT = 200  # characters; with less room for each, the last results are left out
_LONGEST_PLACE = 70
_FAR_COLUMN = 3000  # a passage that starts before this is reached from the start of its line

_RESULT = object_schema({"id": STRING, "title": STRING, "text": STRING, "url": STRING})
_OUTPUT = object_schema({"results": {"type": "array", "items": _RESULT}}, optional={"note": STRING})


class Search(Arguments):
    query: str = Field(
        description='A question or keywords. Optional filters: "a phrase", -word, in:docs/hr, type:pdf, '
        "after:2026-12-01, before:2027"
    )


@tool("Search by question", output=_OUTPUT)
def search(view: View, arguments: Search) -> Structured:
    """Find the passages that best answer a question, in all files and documents. Start here when you do not know where
    something is. Gives up to ten results, best first, each with its best lines and a url to cite. Pass an id to fetch
    to read on. For every match of an exact pattern, use search_files."""
    findings, gaps = view.ask(arguments.query)
    results = [_result(view, finding) for finding in findings]
    notes = list(_notes(gaps))
    max_bytes = min(MOST_BYTES, view.max_result_bytes)

    def page(count: int, length: int) -> Structured:
        shown = [result | {"text": _shortened(result["text"], length)} for result in results[:count]]
        left_out = [f"{counted(len(results) - count, 'more result')} did not fit."] if count < len(results) else []
        return {"results": shown, **({"note": " ".join(notes + left_out)} if notes or left_out else {})}

    count = len(fitted_object(max_bytes, len(results), lambda count: page(count, _LEAST_TEXT))["results"])
    view.note_shown([finding.path for finding in findings[:count]])
    longest = max((len(result["text"]) for result in results), default=0)
    return fitted_object(max_bytes, longest, lambda length: page(count, length))


def _result(view: View, finding: Finding) -> dict[str, str]:
    name = show(finding.path.rpartition("/")[2])
    column = finding.column if finding.column > _FAR_COLUMN else 1
    return {
        "id": str(PassageId(finding.path, finding.first, finding.last, column)),
        "title": f"{name}, {_shortened(finding.place, _LONGEST_PLACE)}" if finding.place else name,
        "text": finding.text or "[found by its name; it has no text that search can read]",
        "url": link_to(view, finding.path, line=finding.line, page=finding.page),
    }


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[:length] + "…"


def _notes(gaps: Gaps) -> Iterator[str]:
    if gaps.pending:
        yield f"{counted(gaps.pending, 'file is', 'files are')} still being read: search again shortly."
    if gaps.awaiting_ocr:
        yield f"Pictures or scanned pages in {counted(gaps.awaiting_ocr, 'file')} are still being read by OCR."
    if gaps.is_unfinished:
        yield "The index is catching up with the folders, so new files may be missing: search again shortly."
    if gaps.seconds_since_look > _OLD_LOOK_SECONDS:
        minutes = counted(round(gaps.seconds_since_look / 60), "minute")
        yield f"The network share was last looked through {minutes} ago, so newer files may be missing."
    if gaps.unreachable:
        yield f"{counted(gaps.unreachable, 'folder')} cannot be opened just now."
    if gaps.start_only:
        yield f"Only the start of {counted(gaps.start_only, 'huge file')} is ranked; search_files covers the rest."
    if gaps.with_scans:
        yield f"Scanned pages in {counted(gaps.with_scans, 'file')} are skipped, since OCR is off."
    if gaps.unreadable:
        yield f"{counted(gaps.unreadable, 'unreadable file is', 'unreadable files are')} found by name only."
    if gaps.without_meaning:
        yield f"{counted(gaps.without_meaning, 'passage is', 'passages are')} ranked by words only, not yet by meaning."
    if gaps.most_words:
        yield f"Only the first {gaps.most_words} words of the query were used."
    if gaps.is_filtered_out:
        yield "The filters skip every file. Check in: with list_directory, or leave them out."
