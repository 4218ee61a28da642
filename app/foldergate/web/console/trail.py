"""The audit trail, to browse and to export."""

import time
from urllib.parse import urlencode

from starlette.responses import Response, StreamingResponse

from foldergate.access import audit
from foldergate.access.patterns import segments
from foldergate.auth.trail import record_alone
from foldergate.config.values import parse_duration
from foldergate.errors import Refusal
from foldergate.web.console.export import FORMATS
from foldergate.web.console.paging import SIZE, whole_number
from foldergate.web.search import search_trail
from foldergate.web.visit import Visit, page

_FIELDS = ("user", "path", "since", "denied")


def _filter(visit: Visit, before_id: int | None = None) -> audit.Filter:
    user, path, since, denied = (visit.query.get(name, "").strip() for name in _FIELDS)
    try:
        segments(path)
        start = time.time() - parse_duration(since) if since else None
    except ValueError as error:
        raise Refusal(f"{error}.", "invalid filter") from None
    return audit.Filter(user=user or None, path=path or None, since=start, refused=bool(denied), before_id=before_id)


def _browse(visit: Visit) -> Response:
    found = search_trail(visit.store, _filter(visit, whole_number(visit, "before")), SIZE, seconds=2)
    return visit.render("console/trail.html", found=found, filters=_filters_given(visit))


def _export(visit: Visit) -> Response:
    """A failure midway breaks the connection, so that a part cannot pass for the whole."""
    extension = visit.request.path_params["format"]
    if extension not in FORMATS:
        raise Refusal(f"The trail can be exported as {' or '.join(FORMATS)}.", "unknown format")
    media_type, write = FORMATS[extension]
    rows = audit.find(visit.store, _filter(visit), newest_first=True)
    visit.record.details = {"format": extension, "filters": urlencode(_filters_given(visit), safe="/*")}
    record_alone(visit.store, visit.record)
    name = time.strftime(f"foldergate-audit-%Y%m%dT%H%M%SZ.{extension}", time.gmtime())
    return StreamingResponse(write(rows), 200, {"Content-Disposition": f'attachment; filename="{name}"'}, media_type)


def _filters_given(visit: Visit) -> dict[str, str]:
    return {name: visit.query[name] for name in _FIELDS if visit.query.get(name)}


ROUTES = [
    page("GET", "/console/audit", _browse, "console", "admin"),
    page("GET", "/console/audit.{format}", _export, "console/export", "admin"),
]
