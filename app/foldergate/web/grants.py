"""Connected clients and tokens, as the account page, the consent page and the console show and revoke them."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Row

from foldergate.auth.clients import Client
from foldergate.auth.events import audited
from foldergate.auth.tokens import grant_name, is_live, newest_grants, revoke_grants
from foldergate.errors import Denied
from foldergate.store.tables.identity import grants
from foldergate.web.context import RequestContext
from foldergate.web.rendering import destination


def revoke(context: RequestContext, *allowed: ColumnElement[bool]) -> None:
    """Revoke the grant that the form names, and say which it was."""
    found = newest_grants(context.store, grants.c.id == context.form.get("grant", ""), *allowed)
    if not found:
        raise Denied("There is no such client or token. Go back and reload the page.", "no such grant")
    grant = found[0]
    context.record.client = grant.client_id
    context.record.details = {"grant": grant.id, "user": grant.user_name}
    with audited(context.store, context.record) as connection:
        revoke_grants(connection, grants.c.id == grant.id)
    whose = "" if grant.user_name == context.name else f" of {grant.user_name}"
    context.tell(f"Revoked {grant_name(grant)}{whose}. Its tokens have stopped working.")


def earlier_grants(context: RequestContext, client: Client) -> Sequence[Row[Any]]:
    """The person's grants to this client. Many clients register anew each time, so a look-alike counts too."""
    places = set(map(destination, client.redirect_uris))
    return [
        grant
        for grant in newest_grants(context.store, grants.c.user_name == context.name, is_live())
        if grant.client_id == client.id
        or (grant.client_name == client.name and set(map(destination, grant.redirect_uris)) == places)
    ]
