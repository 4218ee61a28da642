"""Everybody who can sign in or call: inviting, disabling and enabling them."""

from collections import defaultdict
from typing import Any
from urllib.parse import urlencode

from sqlalchemy import Row, select
from starlette.responses import Response

from foldergate.access.caller import LOCAL_NAME
from foldergate.access.unknown_users import suggestion, user_names
from foldergate.auth import tickets
from foldergate.auth.disabling import disable_user, enable_user
from foldergate.auth.events import audited
from foldergate.auth.tokens import grant_name, is_live, newest_grants
from foldergate.auth.users import (
    ensure_user,
    find_user,
    find_user_as_typed,
    groups_holding,
    groups_of,
    obstacle,
    way_in,
)
from foldergate.errors import Denied, Refusal
from foldergate.store.tables.identity import grants, users
from foldergate.web.console.paging import SIZE, Paging
from foldergate.web.context import RequestContext, redirect
from foldergate.web.routing import page

_INVITATION_DAYS = 7


def no_such_user(context: RequestContext, name: str) -> str:
    return f"There is no user {name!r}{suggestion(name, user_names(context.store))}."


def _list(context: RequestContext) -> Response:
    return context.render("console/people.html", **_listing(context))


def _listing(context: RequestContext) -> dict[str, Any]:
    wanted, paging, settings = context.query.get("name", "").strip(), Paging(context), context.settings
    query = select(users).where(users.c.name.icontains(wanted, autoescape=True))
    with context.store.read() as connection:
        found = paging.cut(connection.execute(query.order_by(users.c.name).offset(paging.offset).limit(SIZE + 1)).all())
    clients = defaultdict(list)
    for grant in newest_grants(context.store, is_live(), grants.c.user_name.in_([user.name for user in found])):
        clients[grant.user_name].append(grant_name(grant))
    people = [
        {
            "user": user,
            "way_in": way_in(user),
            "groups": groups_holding(settings.groups, user.name, groups_of(user)),
            "obstacle": obstacle(user, settings.auth),
            "clients": clients[user.name],
        }
        for user in found
    ]
    return {"people": people, "paging": paging, "wanted": wanted}


def _invite(context: RequestContext) -> Response:
    name = context.form.get("name", "").strip()
    context.record.details = {"user": name}
    try:
        _check_may_invite(context, name)
    except Refusal as refusal:
        return context.refuse_in_thread(refusal, "console/people.html", **_listing(context))
    with audited(context.store, context.record) as connection:
        ensure_user(context.store, connection, name)
        tickets.sign_out_everywhere(connection, name)  # an earlier invitation may have gone astray
        link = tickets.new_link(connection, context.settings, name, _INVITATION_DAYS * 86_400)
    context.tell(f"Send this link to {name}. It works once, for {_INVITATION_DAYS} days, and is not shown again.", link)
    return redirect("/console/people")


def _check_may_invite(context: RequestContext, name: str) -> None:
    if not context.settings.auth.passwords:
        raise Denied("Passwords are off, so people sign in through the identity provider.", "passwords are off")
    if not LOCAL_NAME.fullmatch(name):
        raise Refusal(f"{name!r} cannot be a user's name. Use letters, digits and . @ + - _", "not a name")
    user = find_user_as_typed(context.store, name)
    # A link to an account in use would let an admin read that person's files.
    if user is not None and (user.name != name or _is_in_use(context, user)):
        message = f"There is a user {user.name} already. Only the command `foldergate user link` can sign them in."
        raise Denied(message, "the user exists")


def _is_in_use(context: RequestContext, user: Row[Any]) -> bool:
    has_grants = newest_grants(context.store, grants.c.user_name == user.name, most=1)
    return bool(user.active_at or user.password_hash or user.disabled or has_grants)


def _named_user(context: RequestContext) -> str:
    name = context.form.get("user", "")
    context.record.details = {"user": name}
    if find_user(context.store, name) is None:
        raise Refusal(no_such_user(context, name), "no such user")
    return name


def _disable(context: RequestContext) -> Response:
    name = _named_user(context)
    if name == context.name:
        raise Denied("You cannot disable yourself. Ask another admin.", "an admin's own user")
    with audited(context.store, context.record) as connection:
        disable_user(connection, name)
    context.tell(f"Disabled {name}. Their sessions, clients and tokens have stopped working.")
    return _back(context)


def _enable(context: RequestContext) -> Response:
    name = _named_user(context)
    with audited(context.store, context.record) as connection:
        enable_user(connection, name)
    context.tell(f"Enabled {name}. They can sign in and connect their clients again.")
    return _back(context)


def _back(context: RequestContext) -> Response:
    return redirect(f"/console/people?{urlencode(context.query.multi_items())}".removesuffix("?"))


ROUTES = [
    page("GET", "/console/people", _list, "console", "admin"),
    # A refused form is shown again at its own address, and the links to further people start from there.
    page("GET", "/console/people/invite", _list, "console", "admin"),
    page("POST", "/console/people/invite", _invite, "console/invite", "admin"),
    page("POST", "/console/people/disable", _disable, "console/disable", "admin"),
    page("POST", "/console/people/enable", _enable, "console/enable", "admin"),
]
