"""/files/ for programs, which download and upload with a bearer token. People get the pages, through a session."""

from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from foldergate.access.audit_writer import NotRecorded
from foldergate.access.caller import READ_SCOPE, SCOPES, Caller
from foldergate.auth.verifier import Verifier
from foldergate.errors import Denied, Refusal
from foldergate.http.bearer import BearerAuth, challenge
from foldergate.http.messages import client_address, unavailable
from foldergate.store.database import StoreError
from foldergate.web.files.calls import FilesCall, FilesCalls
from foldergate.web.files.downloads import INERT, download
from foldergate.web.files.uploads import as_json, upload


class Files:
    def __init__(self, calls: FilesCalls, verifier: Verifier, pages: ASGIApp) -> None:
        self._calls = calls
        self._verifier = verifier
        self._for_programs = BearerAuth(self._serve, verifier, calls.control)
        self._pages = pages

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._for_programs if _is_from_program(Request(scope)) else self._pages
        await app(scope, receive, send)

    async def _serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        needed = SCOPES if request.method == "PUT" else (READ_SCOPE,)
        lacking = " ".join(name for name in needed if name not in scope["user"].scopes)

        async def identify() -> Caller:
            return await self._verifier.verify(
                request.headers["authorization"].partition(" ")[2].strip(), client_address(scope)
            )

        async def handle(files: FilesCall) -> Response:
            if lacking:
                raise Denied(f"The token lacks the scope {lacking}.", f"the token lacks the scope {lacking}")
            if not _is_transfer(request):
                raise Refusal("With a token, add ?download=1 to get a file, or PUT one. The pages need a sign-in.")
            return await (upload(files, identify) if request.method == "PUT" else download(files))

        def explain(refusal: Refusal) -> Response:
            if lacking and isinstance(refusal, Denied):
                settings = self._calls.control.policies.current.settings
                return challenge(settings, scope, "insufficient_scope", str(refusal), needed)
            return as_json(refusal)

        operation = "upload" if request.method == "PUT" else "download"
        try:
            async with self._calls.answered(request, scope["user"], operation, handle, explain) as response:
                response.headers.update(INERT)
                await response(scope, receive, send)
        except (StoreError, NotRecorded):
            await unavailable()(scope, receive, send)


def _is_transfer(request: Request) -> bool:
    return request.method == "PUT" or (request.method != "POST" and request.query_params.get("download") == "1")


def _is_from_program(request: Request) -> bool:
    """One that has forgotten its token is told so. It would otherwise save the sign-in page as the file."""
    headers = request.headers
    if headers.get("authorization", "").lower().startswith("bearer"):
        return True
    return _is_transfer(request) and "cookie" not in headers and "text/html" not in headers.get("accept", "")
