"""Everybody's connected clients and tokens."""

from urllib.parse import urlencode

from starlette.responses import Response

from foldergate.auth.tokens import is_live, newest_grants
from foldergate.store.tables.identity import grants
from foldergate.web.account import NOTICES, revoke
from foldergate.web.console.paging import SIZE, Paging
from foldergate.web.visit import Visit, page, redirect


def _list(visit: Visit) -> Response:
    user, paging = visit.query.get("user", "").strip(), Paging(visit)
    wanted = [is_live(), *([grants.c.user_name == user] if user else [])]
    return visit.render(
        "console/clients.html",
        user=user,
        grants=paging.cut(newest_grants(visit.store, *wanted, offset=paging.offset, most=SIZE + 1)),
        paging=paging,
        notice=NOTICES.get(visit.query.get("done", "")),
    )


def _revoke(visit: Visit) -> Response:
    revoke(visit)
    return redirect("/console/clients?" + urlencode({"user": visit.query.get("user", ""), "done": "revoked"}))


ROUTES = [
    page("GET", "/console/clients", _list, "console", "admin"),
    page("POST", "/console/clients", _revoke, "console/revoke", "admin"),
]
