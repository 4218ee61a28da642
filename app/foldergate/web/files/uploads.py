"""PUT: the body is gathered on the disk, and only a whole one becomes a change."""

import asyncio
import tempfile
from collections.abc import Awaitable, Callable
from http import HTTPStatus
from typing import IO

from anyio import to_thread
from starlette.responses import JSONResponse, Response

from foldergate.access.caller import Caller
from foldergate.catalog.links import link_to
from foldergate.errors import Cancelled, Exists, Refusal, ServerFault
from foldergate.web.files.calls import FilesCall, over_limit, status_of
from foldergate.workspace.amounts import show_size
from foldergate.workspace.paths import show
from foldergate.workspace.results import Upload
from foldergate.workspace.view import View


async def upload(files: FilesCall, identify: Callable[[], Awaitable[Caller]]) -> Response:
    """`identify` checks the sender's token or session anew, and raises a Refusal if it no longer counts."""
    files.require("write_file")
    headers, record = files.request.headers, files.call.record
    if "content-range" in headers or headers.get("content-encoding", "identity") != "identity":
        raise Refusal("Send the whole file as it is, with no Content-Range or Content-Encoding.", "not a whole file")
    if headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise Refusal("Send the file itself as the body, as `curl -T FILE` does, and not a form.", "not a whole file")
    declared = int(headers.get("content-length", 0))
    await files.run(lambda view: view.check_upload(files.path, declared))
    _make_room(files, declared, declared)
    try:
        content = files.until_sent.enter_context(
            tempfile.TemporaryFile(dir=files.call.access.policy.settings.state_path)  # noqa: SIM115 (the stack closes it)
        )
        await _receive(files, content, declared)
    except OSError as error:
        raise ServerFault(f"The server could not hold the upload: {error.strerror}.", str(error.strerror)) from None
    # The body may have taken hours, in which the sender may have lost their token or their rights.
    files.call.access = files.calls.control.policies.current.access(await identify())
    files.require("write_file")
    # A proxy that compresses a download marks its ETag as weak.
    version = headers.get("if-match", "").removeprefix("W/").strip('"')
    sent = Upload(content, record.bytes_in, version, only_new=headers.get("if-none-match") == "*")

    def store(view: View) -> Response:
        change = view.upload(files.path, sent)
        answer = {"outcome": change.outcome, "path": show(change.path), "size": change.size}
        answer |= {"version": change.version, "url": link_to(view, change.path)}
        return JSONResponse(answer, 201 if change.outcome == "created" else 200)

    return await files.run(store, changes=True)


def as_json(refusal: Refusal) -> Response:
    """A refusal for a program, in the form that the server's other endpoints use."""
    status = status_of(refusal)
    answer = {"error": HTTPStatus(status).name.lower(), "error_description": str(refusal)}
    if isinstance(refusal, Exists):
        advice = f'To replace it, send the header If-Match: "{refusal.version}". What it holds stays in the history.'
        answer |= {"error_description": f"{refusal} {advice}", "existing": str(refusal), "version": refusal.version}
    return JSONResponse(answer, status)


def _make_room(files: FilesCall, total: int, more: int) -> None:
    limit = files.call.access.limits.max_upload_bytes
    if total > limit:
        raise over_limit(f"The file is over the limit max_upload_bytes ({show_size(limit)}).", "max_upload_bytes")
    files.reserve(more)


async def _receive(files: FilesCall, content: IO[bytes], room: int) -> None:
    """A large file takes long, so the time limit is on each pause and not on the whole."""
    record, seconds = files.call.record, files.call.access.policy.settings.limits.body_timeout_seconds
    has_more = True
    while has_more:
        try:
            message = await asyncio.wait_for(files.request.receive(), seconds)
        except TimeoutError:
            too_slow = f"The upload paused for longer than the limit body_timeout_seconds ({seconds:g})."
            raise over_limit(too_slow, "body_timeout_seconds") from None
        if message["type"] == "http.disconnect":
            raise Cancelled("The upload ended early.", "the client hung up")
        piece, has_more = message.get("body", b""), message.get("more_body", False)
        record.bytes_in += len(piece)
        if record.bytes_in > room:  # a chunked body declares no size
            _make_room(files, record.bytes_in, record.bytes_in - room)
            room = record.bytes_in
        await to_thread.run_sync(content.write, piece)
