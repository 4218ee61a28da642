"""/files/ for a person with a session."""

from collections.abc import Awaitable, Callable

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from foldergate.access.audit_writer import NotRecorded
from foldergate.access.caller import Caller
from foldergate.auth.users import groups_of
from foldergate.catalog.links import FILES
from foldergate.errors import Denied, Refusal
from foldergate.store.database import StoreError
from foldergate.web.context import RequestContext, redirect
from foldergate.web.files import file_page, folder_page, search_page, versions_page
from foldergate.web.files.calls import FilesCall, FilesCalls, is_missing, status_of
from foldergate.web.files.downloads import download, picture
from foldergate.web.files.excerpts import number_in
from foldergate.web.files.uploads import as_json, upload
from foldergate.web.sign_in import wait_for_sign_in
from foldergate.workspace.view import View


class _SignedOut(Denied):
    pass


class _Files:
    """An app and no `page()`: the limits are those of the person's calls, and a download outlasts its handler."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        operation, handler = _choose(request)
        context = RequestContext(request, operation)

        async def handle(files: FilesCall) -> Response:
            await context.read()
            if request.method == "POST":
                return await context.once(lambda: handler(context, files))
            if request.method == "PUT":
                context.check_not_forged()
            return await handler(context, files)

        def explain(refusal: Refusal) -> Response:
            if request.method == "PUT":
                return as_json(refusal)
            if is_missing(refusal):
                return context.render("files/missing.html", 404)
            return context.render("files/refused.html", status_of(refusal), problem=str(refusal))

        try:
            caller = await _caller(context)
            calls = FilesCalls(context.web.control, context.web.runner)
            async with calls.answered(request, caller, operation, handle, explain) as response:
                await context.finish(response)(scope, receive, send)
        except _SignedOut as signed_out:
            response = as_json(signed_out) if request.method == "PUT" else wait_for_sign_in(context)
            await context.finish(response)(scope, receive, send)
        except (StoreError, NotRecorded):
            await context.finish(context.unavailable())(scope, receive, send)


async def _caller(context: RequestContext) -> Caller:
    await context.find_user()
    if context.user is None:
        raise _SignedOut("You are no longer signed in. Reload the page.", "no session")
    return Caller(context.name, groups=groups_of(context.user))


def _choose(request: Request) -> tuple[str, Callable[[RequestContext, FilesCall], Awaitable[Response]]]:
    """The operation's name in the audit trail, and its handler."""
    query = request.query_params
    if request.method == "PUT":
        return "upload", lambda context, files: upload(files, lambda: _caller(context))
    if request.method == "POST":
        return "files/restore", versions_page.restore
    if query.get("download") == "1":
        return "download", lambda _, files: download(files)
    if query.get("picture"):
        return "files/picture", lambda _, files: picture(files, number_in(query, "page") or 1)
    if query.get("versions"):
        return "files/versions", versions_page.show_versions
    if query.get("q", "").strip():
        return "files/search", _search
    return "files", _page


async def _page(context: RequestContext, files: FilesCall) -> Response:
    def work(view: View) -> Response:
        entry = view.find_entry(files.path)
        if entry.kind == "folder":
            return _folder(context, files, view, entry.path)
        return _file(context, files, view)

    return await files.run(work)


async def _search(context: RequestContext, files: FilesCall) -> Response:
    files.require("search")

    def work(view: View) -> Response:
        folder = view.find_entry(files.path).path
        results = search_page.results_of(view, folder, context.query["q"])
        return context.render("files/search.html", path=folder, results=results)

    return await files.run(work)


def _folder(context: RequestContext, files: FilesCall, view: View, path: str) -> Response:
    files.require("list_directory")
    listing = folder_page.listing_of(view, path, number_in(context.query, "offset"))
    may_upload = folder_page.takes_uploads(view, path, listing.entries)
    limit = files.call.access.limits.max_upload_bytes if may_upload else 0
    return context.render(
        "files/folder.html", path=path, listing=listing, upload_limit=limit, may_search=files.allows("search")
    )


def _file(context: RequestContext, files: FilesCall, view: View) -> Response:
    files.require("read_file")
    with view.open(files.path) as file:
        shown = file_page.shown_of(view, file, context.query, may_list=files.allows("list_directory"))
        return context.render("files/file.html", path=file.path, file=file, shown=shown)


async def _to_top(_: Request) -> Response:
    return redirect(FILES)


ROUTES = [Route("/files", _to_top), Route(FILES + "{path:path}", _Files(), methods=["GET", "PUT", "POST"])]
