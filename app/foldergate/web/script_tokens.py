"""A person makes a token for a script of their own."""

import time

from starlette.responses import Response

from foldergate.access.caller import READ_SCOPE, SCOPES
from foldergate.access.record import printable
from foldergate.auth import tokens
from foldergate.auth.events import audited
from foldergate.errors import Denied, Refusal
from foldergate.store.tables.identity import grants
from foldergate.web.context import RequestContext, redirect
from foldergate.web.routing import page

LIFETIME_DAYS = (1, 7, 30, 90, 365)
LONGEST_LABEL = 60
_MOST_TOKENS = 50


def _create(context: RequestContext) -> Response:
    auth, form = context.settings.auth, context.form
    if not auth.personal_tokens:
        raise Denied("On this server, only its operator makes tokens.", "personal tokens are off")
    label, days = form.get("label", "").strip(), form.get("days", "")
    if len(label) > LONGEST_LABEL or days not in map(str, LIFETIME_DAYS):
        message = f"Give a name of at most {LONGEST_LABEL} characters, and one of the lifetimes on offer."
        raise Refusal(message, "unreadable form")
    own = grants.c.user_name == context.name, grants.c.client_id == tokens.COMMAND_LINE, tokens.is_live()
    if len(tokens.newest_grants(context.store, *own, most=_MOST_TOKENS)) == _MOST_TOKENS:
        raise Refusal(f"You have {_MOST_TOKENS} tokens already. Revoke one first.", "too many tokens")
    scopes = SCOPES if "write" in form else (READ_SCOPE,)
    expires_at = time.time() + min(int(days) * 86_400, auth.grant_lifetime)
    with audited(context.store, context.record) as connection:
        grant_id = tokens.create_grant(
            connection, context.name, tokens.COMMAND_LINE, scopes, expires_at, printable(label) or None
        )
        token = tokens.issue_token(connection, grant_id, expires_at)
        context.record.details = {"grant": grant_id, "scopes": " ".join(scopes)}
    context.tell(
        "Copy your token now; it is not shown again. Your script sends it as Authorization: Bearer TOKEN.", token
    )
    return redirect("/account")


ROUTES = [page("POST", "/account/token", _create, "account/token", "user")]
