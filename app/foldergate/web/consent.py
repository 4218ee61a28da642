"""The authorization endpoint: a person decides whether a client may act for them."""

from urllib.parse import urlsplit

from anyio import to_thread
from starlette.responses import Response

from foldergate.access.caller import WRITE_SCOPE
from foldergate.access.record import CallRecord
from foldergate.auth import redirects
from foldergate.auth.client_documents import is_document_url, load_document
from foldergate.auth.events import audited, log_step
from foldergate.auth.oauth.protocol import OAuthRequest
from foldergate.auth.oauth.server import BadAuthorization, Consent, OAuthServer
from foldergate.auth.tokens import revoke_grants
from foldergate.errors import Denied
from foldergate.store.tables.identity import grants
from foldergate.web.context import RequestContext, redirect
from foldergate.web.grants import earlier_grants
from foldergate.web.routing import page
from foldergate.web.sign_in import wait_for_sign_in


async def _authorize(context: RequestContext) -> Response:
    auth, client_id = context.settings.auth, context.query.get("client_id", "")
    if is_document_url(client_id, auth):
        if context.user is None:
            return wait_for_sign_in(context)
        await load_document(context.store, context.web.control.counter, auth, client_id, context.name)
    server = OAuthServer(OAuthRequest(context.store, context.settings, context.record, context.query))
    try:
        consent = await to_thread.run_sync(server.review, context.user.name if context.user else None)
        if consent is None:
            log_step(context.record, "waiting for a sign-in")
            return wait_for_sign_in(context)
        if context.request.method != "POST":
            log_step(context.record, "waiting for consent")
            return await to_thread.run_sync(_ask, context, consent)
        return await _decide(context, server, consent)
    except BadAuthorization as bad:
        await context.count(bad, str(bad))
        if bad.location and bad.is_trusted:
            return redirect(bad.location)
        back = bad.location and {"url": bad.location, "host": urlsplit(bad.location).hostname}
        return context.render("message.html", 400, problem=str(bad), code=bad.reason, back=back)


def _ask(context: RequestContext, consent: Consent) -> Response:
    destination = urlsplit(consent.redirect_uri)
    return context.render(
        "consent.html",
        client=consent.client,
        publisher=urlsplit(consent.client.id).hostname if consent.client.kind == "document" else None,
        destination=destination.netloc if destination.scheme.startswith("http") else f"{destination.scheme}://",
        redirect_uri=consent.redirect_uri,
        on_device=redirects.is_on_device(consent.redirect_uri),
        earlier=earlier_grants(context, consent.client),
        asks_write=WRITE_SCOPE in consent.scopes,
        is_writable=any(root.writable for root in context.settings.roots.values()),
    )


async def _decide(context: RequestContext, server: OAuthServer, consent: Consent) -> Response:
    scopes = []
    if context.form.get("decision") == "allow":
        scopes = [scope for scope in consent.scopes if scope != WRITE_SCOPE or "write" in context.form]
    else:
        await context.count(Denied("", "declined"))
    location = await to_thread.run_sync(server.decide, consent, scopes)
    if scopes:
        await to_thread.run_sync(_replace_earlier, context, consent)
    return redirect(location)


def _replace_earlier(context: RequestContext, consent: Consent) -> None:
    for grant in earlier_grants(context, consent.client):
        if grant.id in context.form.getlist("replace"):
            record = CallRecord("account/revoke", context.name, grant.client_id, context.record.address)
            record.reason, record.details = "replaced by a new grant", {"grant": grant.id, "user": context.name}
            with audited(context.store, record) as connection:
                revoke_grants(connection, grants.c.id == grant.id)


ROUTES = [
    page("GET", "/authorize", _authorize, "oauth/authorize"),
    page("POST", "/authorize", _authorize, "oauth/consent"),
]
