"""A person's own page: what they can reach, which clients act for them, and what those have done."""

import itertools
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from anyio import to_thread
from sqlalchemy import ColumnElement
from starlette.responses import Response

from foldergate.access.caller import Caller
from foldergate.access.policy import ACTIONS
from foldergate.access.record import CallRecord
from foldergate.auth.events import audit_event, audited
from foldergate.auth.passwords import SHORTEST, check_not_reset, set_password
from foldergate.auth.tokens import is_live, newest_grants, revoke_grants
from foldergate.auth.users import groups_of, is_local
from foldergate.errors import Denied, Refusal, TimedOut
from foldergate.store.tables.identity import grants
from foldergate.web.context import RequestContext, page, redirect
from foldergate.web.recent import recent_activity
from foldergate.web.sign_in import start_session
from foldergate.workspace.paths import show
from foldergate.workspace.view import View

_MOST_PLACES = 40
# A rule such as **/*.md makes every folder a candidate, and the page must not keep Revoke waiting.
_PLACES_SECONDS = 1
NOTICES = {
    "revoked": "Revoked. Its tokens have stopped working.",
    "password": "Your password is set. Your clients stay connected; revoke any that you do not know.",
}


class Place(NamedTuple):
    path: str
    is_folder: bool
    actions: list[str]


def revoke(context: RequestContext, *allowed: ColumnElement[bool]) -> None:
    with audited(context.store, context.record) as connection:
        revoked = revoke_grants(connection, grants.c.id == context.form.get("grant", ""), *allowed)
        if not revoked:
            raise Denied("There is no such client or token. Go back and reload the page.", "no such grant")
        context.record.client = revoked[0].client_id
        context.record.details = {"grant": revoked[0].id, "user": revoked[0].user_name}


def groups_holding(context: RequestContext, caller: Caller) -> list[str]:
    groups = context.settings.groups
    return [name for name in groups if caller.user in groups[name] or name in (caller.groups or ())]


def _places(view: View, folder: str = "") -> Iterator[Place]:
    """The highest paths that the person can read, from the same listings that their clients get."""
    view.check_deadline()
    with suppress(OSError):
        for entry in sorted(view.entries(folder), key=lambda entry: entry.kind != "folder"):
            decisions = {action: view.decide(action, show(entry.path)) for action in ACTIONS}
            if actions := [action for action, one in decisions.items() if one.is_allowed and not one.is_only_the_way]:
                yield Place(entry.path, entry.kind == "folder", list(actions))
            elif entry.kind == "folder":
                yield from _places(view, entry.path)


def _account(context: RequestContext) -> Response:
    assert context.user is not None
    caller = Caller(context.name, groups=groups_of(context.user))
    places: list[Place] = []

    def find_places(view: View) -> None:
        view.stop_at(time.monotonic() + _PLACES_SECONDS)
        places.extend(itertools.islice(_places(view), _MOST_PLACES + 1))

    try:
        context.run(caller, CallRecord(), find_places)
        cut = "There is more than is listed here." if len(places) > _MOST_PLACES else None
    except TimedOut:
        cut = "The search for what you can read stopped early. Your assistant may find more."
    except Refusal as refusal:
        cut = str(refusal)
    audit_event(context.store, context.record)  # the page names files
    return context.render(
        "account.html",
        notice=NOTICES.get(context.query.get("done", "")),
        groups=groups_holding(context, caller),
        places=places[:_MOST_PLACES],
        places_cut=cut,
        grants=newest_grants(context.store, grants.c.user_name == context.name, is_live()),
        recent=recent_activity(context.store, context.name, context.user.created_at),
        takes_password=_takes_password(context),
        shortest=SHORTEST,
    )


def _revoke(context: RequestContext) -> Response:
    revoke(context, grants.c.user_name == context.name)
    return redirect("/account?done=revoked")


def _takes_password(context: RequestContext) -> bool:
    return context.settings.auth.passwords and is_local(context.name)


async def _change_password(context: RequestContext) -> Response:
    user, passwords, new = context.user, context.web.passwords, context.form.get("new", "")
    assert user is not None
    if not _takes_password(context):
        raise Denied("Your account does not have a password here.", "passwords are off")
    if new != context.form.get("again"):
        raise Refusal("The two new passwords differ. Go back and type them again.", "passwords differ")
    if user.password_hash:
        await passwords.check(context.name, context.form.get("current", ""), context.record.address)
    password_hash = await passwords.hash(new)

    def save() -> None:
        with audited(context.store, context.record) as connection:
            check_not_reset(connection, user)
            set_password(connection, context.name, password_hash)
            start_session(context, connection, context.name)

    await to_thread.run_sync(save)
    return redirect("/account?done=password")


ROUTES = [
    page("GET", "/account", _account, "account", "user"),
    page("POST", "/account/revoke", _revoke, "account/revoke", "user"),
    page("POST", "/account/password", _change_password, "account/password", "user"),
]
