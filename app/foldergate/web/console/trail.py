"""The audit trail, to browse and to export."""

import time
from urllib.parse import urlencode

from starlette.responses import Response, StreamingResponse

from foldergate.access import trail
from foldergate.access.kinds import LABELS
from foldergate.auth.events import audit_event
from foldergate.config.values import parse_duration
from foldergate.errors import Refusal
from foldergate.web.console.export import FORMATS
from foldergate.web.console.paging import SIZE, whole_number
from foldergate.web.context import RequestContext
from foldergate.web.routing import page
from foldergate.web.search import search_trail

_FIELDS = ("user", "path", "file", "kind", "from", "to", "since", "denied", "calls")
_MOST_PATHS = 30  # a row with more has a page of its own


def _filter(context: RequestContext, before_id: int | None = None) -> trail.Filter:
    given = _filters_given(context)
    starts = []
    try:
        if "since" in given:
            starts.append(time.time() - parse_duration(given["since"]))
        if "from" in given:
            starts.append(trail.start_of(given["from"]))
        until = trail.end_of(given["to"]) if "to" in given else None
    except ValueError as error:
        raise Refusal(f"{error}.", "invalid filter") from None
    return trail.Filter(
        user=given.get("user"),
        path=given.get("path"),
        file=given.get("file"),
        kind=given.get("kind"),
        since=max(starts, default=None),
        until=until,
        refused="denied" in given,
        calls_only="calls" in given,
        before_id=before_id,
    )


def _browse(context: RequestContext) -> Response:
    form = {"filters": _filters_given(context), "kinds": LABELS}
    row_id = None if "before" in context.query else whole_number(context, "row")
    try:
        wanted = _filter(context, row_id + 1 if row_id else whole_number(context, "before"))
    except Refusal as refusal:
        return context.render("console/trail.html", 400, problem=str(refusal), **form)
    found = search_trail(context.store, wanted, 1 if row_id else SIZE, seconds=2)
    return context.render(
        "console/trail.html", 200, found=found, is_one_row=bool(row_id), most_paths=_MOST_PATHS, **form
    )


def _export(context: RequestContext) -> Response:
    """A failure midway breaks the connection, so that a part cannot pass for the whole."""
    extension = context.request.path_params["format"]
    if extension not in FORMATS:
        raise Refusal(f"The trail can be exported as {' or '.join(FORMATS)}.", "unknown format")
    media_type, write = FORMATS[extension]
    rows = trail.find(context.store, _filter(context), newest_first=True)
    context.record.details = {"format": extension, "filters": urlencode(_filters_given(context), safe="/*")}
    audit_event(context.store, context.record)
    name = time.strftime(f"foldergate-audit-%Y%m%dT%H%M%SZ.{extension}", time.gmtime())
    return StreamingResponse(write(rows), 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def _filters_given(context: RequestContext) -> dict[str, str]:
    given = {name: context.query.get(name, "") for name in _FIELDS}
    # A file's name may start or end with a space.
    return {name: text if name == "file" else text.strip() for name, text in given.items() if text.strip()}


ROUTES = [
    page("GET", "/console/audit", _browse, "console", "admin"),
    page("GET", "/console/audit.{format}", _export, "console/export", "admin"),
]
