"""The audit trail, to browse and to export."""

import time
from urllib.parse import urlencode

from starlette.responses import Response, StreamingResponse

from foldergate.access import audit
from foldergate.access.patterns import segments
from foldergate.auth.events import audit_event
from foldergate.config.values import parse_duration
from foldergate.errors import Refusal
from foldergate.web.console.export import FORMATS
from foldergate.web.console.paging import SIZE, whole_number
from foldergate.web.context import RequestContext, page
from foldergate.web.search import search_trail

_FIELDS = ("user", "path", "since", "denied")


def _filter(context: RequestContext, before_id: int | None = None) -> audit.Filter:
    user, path, since, denied = (context.query.get(name, "").strip() for name in _FIELDS)
    try:
        segments(path)
        start = time.time() - parse_duration(since) if since else None
    except ValueError as error:
        raise Refusal(f"{error}.", "invalid filter") from None
    return audit.Filter(user=user or None, path=path or None, since=start, refused=bool(denied), before_id=before_id)


def _browse(context: RequestContext) -> Response:
    found = search_trail(context.store, _filter(context, whole_number(context, "before")), SIZE, seconds=2)
    return context.render("console/trail.html", found=found, filters=_filters_given(context))


def _export(context: RequestContext) -> Response:
    """A failure midway breaks the connection, so that a part cannot pass for the whole."""
    extension = context.request.path_params["format"]
    if extension not in FORMATS:
        raise Refusal(f"The trail can be exported as {' or '.join(FORMATS)}.", "unknown format")
    media_type, write = FORMATS[extension]
    rows = audit.find(context.store, _filter(context), newest_first=True)
    context.record.details = {"format": extension, "filters": urlencode(_filters_given(context), safe="/*")}
    audit_event(context.store, context.record)
    name = time.strftime(f"foldergate-audit-%Y%m%dT%H%M%SZ.{extension}", time.gmtime())
    return StreamingResponse(write(rows), 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def _filters_given(context: RequestContext) -> dict[str, str]:
    return {name: context.query[name] for name in _FIELDS if context.query.get(name)}


ROUTES = [
    page("GET", "/console/audit", _browse, "console", "admin"),
    page("GET", "/console/audit.{format}", _export, "console/export", "admin"),
]
