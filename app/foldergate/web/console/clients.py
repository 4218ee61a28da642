"""Everybody's connected clients and tokens."""

from urllib.parse import urlencode

from starlette.responses import Response

from foldergate.auth.tokens import is_live, newest_grants
from foldergate.auth.users import find_user
from foldergate.store.tables.identity import grants
from foldergate.web.console.paging import SIZE, Paging
from foldergate.web.console.people import no_such_user
from foldergate.web.context import RequestContext, redirect
from foldergate.web.grants import revoke
from foldergate.web.routing import page


def _list(context: RequestContext) -> Response:
    user, paging = context.query.get("user", "").strip(), Paging(context)
    wanted = [is_live(), *([grants.c.user_name == user] if user else [])]
    person = find_user(context.store, user) if user else None
    return context.render(
        "console/clients.html",
        user=user,
        grants=paging.cut(newest_grants(context.store, *wanted, offset=paging.offset, most=SIZE + 1)),
        paging=paging,
        person=person,
        unknown=no_such_user(context, user) if user and person is None else None,
    )


def _revoke(context: RequestContext) -> Response:
    revoke(context)
    return redirect("/console/clients?" + urlencode({"user": context.query.get("user", "")}))


ROUTES = [
    page("GET", "/console/clients", _list, "console", "admin"),
    page("POST", "/console/clients", _revoke, "console/revoke", "admin"),
]
