"""A person's own page: what they can reach, which clients act for them, and what those have done."""

import itertools
import time
from dataclasses import replace
from typing import Any

from anyio import to_thread
from starlette.responses import Response

from foldergate.access.caller import Caller
from foldergate.access.record import CallRecord
from foldergate.auth.events import audit_event, audited
from foldergate.auth.passwords import SHORTEST, WrongPassword, check_not_reset, set_password
from foldergate.auth.tokens import is_live, newest_grants
from foldergate.auth.users import groups_holding, groups_of, is_local
from foldergate.errors import Denied, Refusal, TimedOut
from foldergate.store.tables.identity import grants
from foldergate.web import script_tokens
from foldergate.web.console.paging import SIZE, Paging
from foldergate.web.context import RequestContext, redirect
from foldergate.web.grants import revoke
from foldergate.web.places import Place, Places
from foldergate.web.recent import recent_activity
from foldergate.web.routing import page
from foldergate.web.sign_in import start_session
from foldergate.workspace.view import View

# A rule such as **/*.md makes every folder a candidate, and the page must not keep Revoke waiting.
_PLACES_SECONDS = 1


def _account(context: RequestContext) -> Response:
    return context.render("account.html", **_contents(context))


def _contents(context: RequestContext) -> dict[str, Any]:
    assert context.user is not None
    caller, paging = Caller(context.name, groups=groups_of(context.user)), Paging(context)
    places, cut = _places(context, caller, paging.offset)
    audit_event(context.store, replace(context.record, operation="account"))  # the page names files
    return {
        "groups": groups_holding(context.settings.groups, caller.user, caller.groups),
        "places": sorted(paging.cut(places)),
        "places_cut": cut,
        "paging": paging,
        "grants": newest_grants(context.store, grants.c.user_name == context.name, is_live()),
        "recent": recent_activity(context.store, context.name, context.user.created_at),
        "takes_password": _takes_password(context),
        "shortest": SHORTEST,
        "lifetime_days": script_tokens.LIFETIME_DAYS,
        "longest_label": script_tokens.LONGEST_LABEL,
    }


def _places(context: RequestContext, caller: Caller, offset: int) -> tuple[list[Place], str | None]:
    """A page of places and one more, and why the search ended early if it did."""
    places: list[Place] = []

    def find(view: View) -> None:
        view.stop_at(time.monotonic() + _PLACES_SECONDS)
        places.extend(itertools.islice(Places(context.settings, caller).find(view), offset, offset + SIZE + 1))

    try:
        context.run(caller, CallRecord(), find)
    except TimedOut:
        return places, "The search for what you can read stopped early. Your assistant may find more."
    except Refusal as refusal:
        return places, str(refusal)
    return places, None


def _revoke(context: RequestContext) -> Response:
    revoke(context, grants.c.user_name == context.name)
    return redirect("/account")


def _takes_password(context: RequestContext) -> bool:
    return context.settings.auth.passwords and is_local(context.name)


async def _change_password(context: RequestContext) -> Response:
    user, passwords, new = context.user, context.web.passwords, context.form.get("new", "")
    assert user is not None
    if not _takes_password(context):
        raise Denied("Your account does not have a password here.", "passwords are off")
    try:
        if new != context.form.get("again"):
            raise Refusal("The two new passwords differ. Type them again.", "passwords differ")
        if user.password_hash:
            await passwords.check(context.name, context.form.get("current", ""), context.record.address)
        password_hash = await passwords.hash(new)
    except Refusal as refusal:
        contents = await to_thread.run_sync(_contents, context)
        return await context.refuse(refusal, "account.html", is_wrong=isinstance(refusal, WrongPassword), **contents)

    def save() -> None:
        with audited(context.store, context.record) as connection:
            check_not_reset(connection, user)
            set_password(connection, context.name, password_hash)
            start_session(context, connection, context.name)

    await to_thread.run_sync(save)
    context.tell("Your password is set. Your clients stay connected; revoke any that you do not know.")
    return redirect("/account")


ROUTES = [
    page("GET", "/account", _account, "account", "user"),
    page("POST", "/account/revoke", _revoke, "account/revoke", "user"),
    # A refused form is shown again at its own address, and the links to further places start from there.
    page("GET", "/account/password", _account, "account", "user"),
    page("POST", "/account/password", _change_password, "account/password", "user"),
]
