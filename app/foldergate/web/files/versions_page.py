"""A file's versions, what changed from one to the next, and the Restore button."""

import itertools
from typing import NamedTuple

from starlette.responses import Response

from foldergate.catalog.links import address_of
from foldergate.errors import Refusal
from foldergate.web.context import RequestContext, redirect
from foldergate.web.files.calls import FilesCall
from foldergate.web.files.excerpts import number_in
from foldergate.workspace.content import Binary
from foldergate.workspace.results import Comparison, FileVersion
from foldergate.workspace.view import View

VERSIONS_A_PAGE = 20
DIFFERENCES_A_PAGE = 100
_NEEDS_CONSENT = ("would discard the work of others", "version changed")


class Discarding(NamedTuple):
    """What a person is told before a restore discards the work of others."""

    version: str
    authors: list[str]


async def show_versions(context: RequestContext, files: FilesCall) -> Response:
    files.require("read_file")
    return await files.run(lambda view: _page(context, files, view))


async def restore(context: RequestContext, files: FilesCall) -> Response:
    """The form names the version to restore, so sending it twice changes nothing more."""
    files.require("restore_file")
    version = context.form.get("version", "")
    if not version:
        raise Refusal("The form names no version. Go back and reload the page.", "no such version")

    def work(view: View) -> Response:
        try:
            change = view.restore(files.path, version, context.form.get("expected_version", ""))
        except Refusal as refusal:
            if refusal.reason not in _NEEDS_CONSENT or not files.allows("read_file"):
                raise
            files.call.record.refuse(refusal)
            return _page(context, files, view, refused=version)
        return redirect(address_of(change.path, versions=1, restored=change.version))

    return await files.run(work, changes=True)


def _page(context: RequestContext, files: FilesCall, view: View, refused: str = "") -> Response:
    query, versions = context.query, view.versions(files.path)
    if not versions:
        raise Refusal("That was a folder or a link, which has no versions to show.", "no version")
    with view.open(files.path, versions[0].version) as latest:
        path = latest.path
    view.note_left_out([path])  # only a comparison shows content
    names = [one.version for one in versions]
    # A restore makes a version appear twice, so it takes both names to tell which change is meant.
    steps = list(zip(names, [*names[1:], ""], strict=True))
    wanted = query.get("new", ""), query.get("old", "")
    chosen = steps.index(wanted) if wanted in steps else 0
    comparison, problem = None, ""
    if not files.allows("compare_files"):
        problem = "You may not compare versions."
    elif steps[chosen][1]:
        comparison, problem = _compared(view, files.path, *steps[chosen], number_in(query, "offset"))
    return context.render(
        "files/versions.html",
        409 if refused else 200,
        path=path,
        versions=versions,
        steps=steps,
        chosen=chosen,
        first=chosen - chosen % VERSIONS_A_PAGE,
        most=VERSIONS_A_PAGE,
        comparison=comparison,
        offset=number_in(query, "offset"),
        problem=problem,
        may_restore=files.allows("restore_file") and view.may_write(files.path),
        discarding=_discarding(versions, refused, context.name) if refused else None,
    )


def _compared(view: View, path: str, new: str, old: str, offset: int) -> tuple[Comparison | None, str]:
    try:
        with view.open(path, old) as before, view.open(path, new) as after:
            return view.compare(before, after, offset, DIFFERENCES_A_PAGE), ""
    except Binary:
        return None, "This kind of file has no text to compare. Download a version to see it."
    except Refusal as refusal:  # the versions can be restored all the same
        return None, str(refusal)


def _discarding(versions: list[FileVersion], version: str, user: str) -> Discarding:
    later = itertools.takewhile(lambda one: one.version != version, versions)
    return Discarding(version, list(dict.fromkeys(one.author for one in later if one.author != user)))
