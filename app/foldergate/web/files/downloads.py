"""A file's original bytes, and its picture. Neither is ever something that a browser would run."""

import asyncio
import re
from contextlib import suppress
from urllib.parse import quote

from anyio import to_thread
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from foldergate.access.limiter import Bucket
from foldergate.errors import Refusal
from foldergate.web.files.calls import FilesCall
from foldergate.workspace.content import Content
from foldergate.workspace.paths import show
from foldergate.workspace.results import Original
from foldergate.workspace.view import View

_STALLED_SECONDS = 60
INERT = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


async def download(files: FilesCall) -> Response:
    files.require("read_file")

    def open_file(view: View) -> tuple[Content, Original]:
        version = files.request.query_params.get("version", "")
        if not version and view.find_entry(files.path).kind == "folder":
            raise Refusal("That is a folder. Download its files one by one.", "a folder")
        file = files.until_sent.enter_context(view.open(files.path, version))
        return file, view.original_of(file)

    file, original = await files.run(open_file)
    if files.request.method != "HEAD":
        files.reserve(file.size)
    return _Attachment(file, original, files.call.bucket)


class _Attachment(Response):
    def __init__(self, file: Content, original: Original, bucket: Bucket) -> None:
        name = show(file.path.rpartition("/")[2])
        ascii_name = re.sub(r"[^A-Za-z0-9 ._()-]", "_", name)
        headers = INERT | {
            "Content-Length": str(file.size),
            "Content-Disposition": f"attachment; filename=\"{ascii_name}\"; filename*=UTF-8''{quote(name)}",
        }
        if original.version:
            headers["ETag"] = f'"{original.version}"'
        super().__init__(headers=headers, media_type="application/octet-stream")
        self._blocks, self._bucket = original.blocks, bucket

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._bucket.running += 1  # it counts among the caller's concurrent calls for as long as the file is open
        try:
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            if scope["method"] == "HEAD":
                await send({"type": "http.response.body"})
            else:
                await self._send_blocks(Request(scope, receive), send)
        finally:
            self._bucket.running -= 1

    async def _send_blocks(self, request: Request, send: Send) -> None:
        """If this stops early, the connection is closed, which tells the client that the file is not whole."""
        with suppress(OSError):  # which a timeout is too
            while not await request.is_disconnected():
                block = await to_thread.run_sync(next, self._blocks, b"")
                async with asyncio.timeout(_STALLED_SECONDS):
                    await send({"type": "http.response.body", "body": block, "more_body": bool(block)})
                if not block:
                    break


async def picture(files: FilesCall, page: int) -> Response:
    """An image, or a page of a PDF."""
    files.require("read_file")

    def draw(view: View) -> Response:
        with view.open(files.path) as file:
            if not (file.is_picture or file.is_pdf):
                raise Refusal("Only an image or a PDF can be shown as a picture.", "no picture")
            drawn = file.page_picture(page)
        return Response(drawn.content, headers=INERT, media_type=drawn.media_type)

    return await files.run(draw)
