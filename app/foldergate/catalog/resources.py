"""The resources: three fixed ones, and every readable file."""

import base64
import itertools
import json
import mimetypes
import os
from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import quote, unquote

import mcp_types as types

from foldergate.access.control import Call
from foldergate.catalog.summary import summarise
from foldergate.catalog.tools.list_directory import listing
from foldergate.config.policy import Limits
from foldergate.errors import Refusal
from foldergate.workspace.amounts import show_size
from foldergate.workspace.content import Binary, Content
from foldergate.workspace.paths import show
from foldergate.workspace.results import Entry
from foldergate.workspace.view import View

_FILES = "file:///files/"
_PAGE = 100

TEMPLATE = types.ResourceTemplate(
    uri_template=_FILES + "{+path}",
    name="files",
    title="A file or folder",
    description="A file's content or a folder's listing. For a large file, use the read_file tool.",
)


def _json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False)


def _settings(view: View, call: Call) -> str:
    access, left = call.access, call.bucket.left()
    served = view.settings.roots
    visible = [""] if "" in served else [entry.name for entry in view.entries("")]
    return _json(
        {
            "user": access.caller.user,
            "client": access.caller.client,
            "scopes": sorted(access.caller.scopes),
            "roots": [{"name": name or ".", "writable": served[name].writable} for name in visible],
            "limits": {name: getattr(access.limits, name) for name in Limits.model_fields},
            "remaining": {
                "requests": max(0, int(left.requests) + call.bucket.credit),
                "bytes": max(0, int(left.bytes)),
            },
        }
    )


class _Fixed(NamedTuple):
    name: str
    description: str
    media_type: str
    read: Callable[[View, Call], str]


_FIXED = {
    "file:///project/summary": _Fixed(
        "project_summary",
        "The project's name, version and dependencies",
        "application/json",
        lambda view, _: _json(summarise(view)),
    ),
    "file://project/listing": _Fixed(
        "project_listing", "The top of the served tree", "text/plain", lambda view, _: listing(view, "")
    ),
    "config://app/settings": _Fixed(
        "settings", "Who you are, your roots, your limits and what is left of them", "application/json", _settings
    ),
}


def list_resources(view: View, cursor: str | None) -> types.ListResourcesResult:
    """The fixed resources, then the top-level entries by name. The cursor is the last name of the page before."""
    try:
        after = "" if cursor is None else os.fsdecode(bytes.fromhex(cursor))
    except ValueError:
        raise Refusal("Invalid cursor. List again without one.", "invalid cursor") from None
    entries = sorted(entry for entry in view.walk("", include_ignored=False) if entry.kind in ("file", "folder"))
    page = list(itertools.islice((entry for entry in entries if entry.name > after), _PAGE + 1))
    fixed = [
        types.Resource(uri=uri, name=resource.name, description=resource.description, mime_type=resource.media_type)
        for uri, resource in _FIXED.items()
        if not after
    ]
    view.note_listed(entry.path for entry in page[:_PAGE])
    next_cursor = os.fsencode(page[_PAGE - 1].name).hex() if len(page) > _PAGE else None
    return types.ListResourcesResult(resources=[*fixed, *map(_resource, page[:_PAGE])], next_cursor=next_cursor)


def _resource(entry: Entry) -> types.Resource:
    return types.Resource(uri=_FILES + quote(show(entry.path)), name=name_of(entry))


def name_of(entry: Entry) -> str:
    return f"{show(entry.name)}/" if entry.kind == "folder" else show(entry.name)


def read_resource(view: View, call: Call, uri: str) -> types.TextResourceContents | types.BlobResourceContents:
    if fixed := _FIXED.get(uri):
        call.record.operation = fixed.name
        return _within_cap(view, uri, fixed.read(view, call), fixed.media_type)
    if not (uri + "/").startswith(_FILES):
        raise Refusal(
            f"Unknown resource. There are {', '.join(_FIXED)} and {TEMPLATE.uri_template}.", "unknown resource"
        )
    path = unquote(uri[len(_FILES) :], errors="surrogateescape")
    if view.find_entry(path).kind == "folder":
        return _within_cap(view, uri, listing(view, path), "text/plain")
    with view.open(path) as file:
        if file.is_archive:  # its bytes would hold the members that the caller may not read too
            return _within_cap(view, uri, listing(view, path), "text/plain")
        if file.picture_pages() == 1:
            return _blob(view, uri, file, "")
        try:
            text = file.text()
        except Binary as binary:
            return _blob(view, uri, file, binary.media_type)
        if text.size > 4 * view.max_result_bytes:  # no encoding shrinks by more than that
            raise _too_large(view, text.size)
        return _within_cap(view, uri, "".join(block for _, block in text.blocks()), _text_type(file.path))


def _blob(view: View, uri: str, file: Content, media_type: str) -> types.BlobResourceContents:
    picture = file.picture()
    if not picture and (encoded_size := (file.size + 2) // 3 * 4) > view.max_result_bytes:
        raise _too_large(view, encoded_size)
    content, media_type = picture or (file.original(0, file.size), media_type)
    return types.BlobResourceContents(uri=uri, blob=base64.b64encode(content).decode(), mime_type=media_type)


def _text_type(path: str) -> str:
    guessed = mimetypes.guess_type(path)[0] or ""
    return guessed if guessed.startswith("text/") or guessed.endswith(("/json", "/xml", "+xml")) else "text/plain"


def _within_cap(view: View, uri: str, text: str, media_type: str) -> types.TextResourceContents:
    content = text.encode(errors="backslashreplace")
    if len(content) > view.max_result_bytes:
        raise _too_large(view, len(content))
    return types.TextResourceContents(uri=uri, text=content.decode(), mime_type=media_type)


def _too_large(view: View, size: int) -> Refusal:
    sizes = f"{show_size(size)} is over the limit of {show_size(view.max_result_bytes)} for a resource"
    return Refusal(f"{sizes}. Use the read_file tool, which returns a range of lines.", "result too large")
