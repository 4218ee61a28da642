"""The authorization endpoint: a person decides whether a client may act for them."""

from urllib.parse import urlsplit

from anyio import to_thread
from starlette.responses import Response

from foldergate.access.caller import WRITE_SCOPE
from foldergate.auth import redirects
from foldergate.auth.client_documents import is_document_url, load_document
from foldergate.auth.oauth.protocol import OAuthRequest
from foldergate.auth.oauth.server import BadAuthorization, Consent, OAuthServer
from foldergate.auth.trail import log_step
from foldergate.errors import Denied
from foldergate.web.sign_in import wait_for_sign_in
from foldergate.web.visit import Visit, page, redirect


async def _authorize(visit: Visit) -> Response:
    auth, client_id = visit.settings.auth, visit.query.get("client_id", "")
    if is_document_url(client_id, auth):
        if visit.user is None:
            return wait_for_sign_in(visit)
        await load_document(visit.store, visit.web.gatekeeper.meter, auth, client_id, visit.name)
    server = OAuthServer(OAuthRequest(visit.store, visit.settings, visit.record, visit.query))
    try:
        consent = await to_thread.run_sync(server.review, visit.user.name if visit.user else None)
        if consent is None:
            log_step(visit.record, "waiting for a sign-in")
            return wait_for_sign_in(visit)
        if visit.request.method != "POST":
            log_step(visit.record, "waiting for consent")
            return _ask(visit, consent)
        return await _decide(visit, server, consent)
    except BadAuthorization as bad:
        await visit.count(bad, str(bad))
        if bad.location and bad.is_trusted:
            return redirect(bad.location)
        back = bad.location and {"url": bad.location, "host": urlsplit(bad.location).hostname}
        return visit.render("message.html", 400, problem=str(bad), code=bad.reason, back=back)


def _ask(visit: Visit, consent: Consent) -> Response:
    destination = urlsplit(consent.redirect_uri)
    return visit.render(
        "consent.html",
        client=consent.client,
        publisher=urlsplit(consent.client.id).hostname if consent.client.kind == "document" else None,
        destination=destination.netloc if destination.scheme.startswith("http") else f"{destination.scheme}://",
        redirect_uri=consent.redirect_uri,
        on_device=redirects.is_on_device(consent.redirect_uri),
        asks_write=WRITE_SCOPE in consent.scopes,
        is_writable=any(root.writable for root in visit.settings.roots.values()),
    )


async def _decide(visit: Visit, server: OAuthServer, consent: Consent) -> Response:
    scopes = []
    if visit.form.get("decision") == "allow":
        scopes = [scope for scope in consent.scopes if scope != WRITE_SCOPE or "write" in visit.form]
    else:
        await visit.count(Denied("", "declined"))
    return redirect(await to_thread.run_sync(server.decide, consent, scopes))


ROUTES = [
    page("GET", "/authorize", _authorize, "oauth/authorize"),
    page("POST", "/authorize", _authorize, "oauth/consent"),
]
