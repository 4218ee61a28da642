"""Signing in, by password, single-use link or identity provider; and signing out."""

import re
from typing import Any
from urllib.parse import quote, unquote

from anyio import to_thread
from sqlalchemy import Connection, Row
from starlette.responses import Response

from foldergate.access.record import Details
from foldergate.access.usage import Budget
from foldergate.auth import tickets, upstream
from foldergate.auth.events import audited
from foldergate.auth.identities import NotAdmitted, admit
from foldergate.auth.passwords import check_not_reset
from foldergate.auth.provider import Provider
from foldergate.auth.throttle import Throttle, network_of
from foldergate.auth.tokens import new_secret
from foldergate.errors import Denied, Refusal
from foldergate.web.context import RequestContext, redirect
from foldergate.web.routing import page

# Bounded, because a stranger's is stored while they are at a provider.
_OWN_PAGE = re.compile(r"/((authorize|account|console|files)([/?][!-~]{0,8000})?)?")
_STARTS = Throttle("sign-ins started in a minute", Budget(120))
_SIGNED_OUT_SECONDS = 30 * 86_400


def wait_for_sign_in(context: RequestContext) -> Response:
    """Go to the sign-in page and then back here, even if the person signs in by a link in another tab."""
    context.set_cookie("waiting", quote(context.here, safe=""), tickets.LINK_SECONDS)
    return context.to_sign_in(context.here)


def start_session(context: RequestContext, connection: Connection, user: str) -> None:
    seconds, secret = context.settings.auth.session_lifetime, new_secret()
    tickets.spend(connection, "session", context.browser)
    tickets.keep(connection, "session", secret, seconds, user)
    context.become(secret, seconds)
    context.record.user = user


def _destination(wanted: str | None) -> str:
    return wanted if wanted and _OWN_PAGE.fullmatch(wanted) else "/account"


def _signed_in(context: RequestContext, user: Row[Any], how: Details, then: str | None) -> Response:
    context.record.details = how
    with audited(context.store, context.record) as connection:
        check_not_reset(connection, user)
        start_session(context, connection, user.name)
    context.set_cookie("waiting", "", 0)
    context.set_cookie("signed-out", "", 0)
    return redirect(_destination(then))


async def _show(context: RequestContext) -> Response:
    then = _destination(context.query.get("next"))
    return redirect(then) if context.user else context.render("sign_in.html", then=then)


async def _by_password(context: RequestContext) -> Response:
    name, then = context.form.get("username", "").strip(), _destination(context.query.get("next"))
    context.record.user = ""
    if not context.settings.auth.passwords:
        raise Denied("This server does not take passwords.", "passwords are off")
    try:
        user = await context.web.passwords.check(name, context.form.get("password", ""), context.record.address)
    except Refusal as refusal:
        return await context.refuse(refusal, "sign_in.html", then=then)
    return await to_thread.run_sync(_signed_in, context, user, Details(method="password"), then)


def _show_link(context: RequestContext) -> Response:
    """Only a post spends the link, because chat programs and mail scanners open whatever they see."""
    user = tickets.holder(context.store, context.settings.auth, "link", context.query.get("token", ""))
    if user is None:
        return _spent_link(context)
    return context.render("link.html", name=user.name)


def _by_link(context: RequestContext) -> Response:
    secret = context.query.get("token", "")
    user = tickets.holder(context.store, context.settings.auth, "link", secret)
    if user is not None:
        with context.store.write() as connection:
            is_first = tickets.spend(connection, "link", secret) is not None
        if is_first:
            # Whoever has just started a server wants to connect a client. Others need a password first.
            start = "/account" if context.settings.config_file else "/"
            return _signed_in(context, user, Details(method="link"), unquote(context.cookie("waiting")) or start)
    return _spent_link(context)


def _spent_link(context: RequestContext) -> Response:
    refusal = Denied("This sign-in link has expired or was used already.", "spent or unknown link")
    # The command names folders of the server's machine, so only somebody at that machine is shown it.
    command = tickets.link_command(context.settings) if context.settings.is_local else None
    return context.refuse_in_thread(refusal, "spent_link.html", command=command)


def _provider(context: RequestContext) -> tuple[Provider, str]:
    """Each provider has its own callback, so that one cannot answer for another."""
    provider = context.web.providers.get(context.request.path_params["provider"])
    if provider is None:
        raise Refusal("There is no such identity provider.", "unknown provider")
    return provider, f"{context.settings.base_url}/sign-in/with/{provider.name}/callback"


async def _to_provider(context: RequestContext) -> Response:
    provider, callback = _provider(context)
    await to_thread.run_sync(_STARTS.take, context.web.control.counter, network_of(context.record.address))
    state, nonce, verifier = new_secret(), new_secret(), new_secret()
    secret, then = _attempt(context, provider, state), _destination(context.query.get("next"))
    # The provider still has its own session, and would sign the same person in again without a word.
    ask_who = bool(context.cookie("signed-out"))
    try:
        url = await upstream.sign_in_url(provider, callback, state, nonce, verifier, ask_who=ask_who)
    except Refusal as refusal:
        return await context.refuse(refusal, "sign_in.html", then=then)

    def keep() -> None:
        with context.store.write(durable=False) as connection:
            tickets.keep(connection, "provider", secret, tickets.LINK_SECONDS, nonce=nonce, pkce=verifier, then=then)

    await to_thread.run_sync(keep)
    return redirect(url)


def _attempt(context: RequestContext, provider: Provider, state: str) -> str:
    """Only the browser that set out can come back with this state."""
    return f"{provider.name} {state} {context.browser}"


async def _from_provider(context: RequestContext) -> Response:
    provider, callback = _provider(context)
    context.record.user = ""

    def spend() -> dict[str, str]:
        with context.store.write(durable=False) as connection:
            ticket = tickets.spend(connection, "provider", _attempt(context, provider, context.query.get("state", "")))
        if ticket is None:
            raise Denied("This sign-in has expired or began in another browser. Start again.", "unknown state")
        return dict(ticket.data)

    attempt = await to_thread.run_sync(spend)
    try:
        if context.query.get("iss", provider.settings.issuer) != provider.settings.issuer:
            raise NotAdmitted(f"The answer did not come from {provider.title}.", "wrong issuer")
        if "code" not in context.query:
            why = context.query.get("error_description") or context.query.get("error", "no code")
            raise NotAdmitted(f"{provider.title} did not sign you in: {why[:300]}", "refused by the provider")
        claims = await upstream.redeem(provider, callback, context.query["code"], attempt["nonce"], attempt["pkce"])
        user = await to_thread.run_sync(lambda: admit(context.store, provider, claims, signing_in=True))
    except Refusal as refusal:
        if isinstance(refusal, NotAdmitted):
            context.set_cookie("signed-out", "yes", _SIGNED_OUT_SECONDS)  # so that they can try another account
        return await context.refuse(refusal, "sign_in.html", then=attempt["then"])
    how = Details(method="provider", provider=provider.name)
    return await to_thread.run_sync(_signed_in, context, user, how, attempt["then"])


def _sign_out(context: RequestContext) -> Response:
    with audited(context.store, context.record) as connection:
        tickets.spend(connection, "session", context.browser)
    context.become("", 0)
    context.set_cookie("signed-out", "yes", _SIGNED_OUT_SECONDS)
    then = context.form.get("next")
    return redirect(_destination(then) if then else "/")


ROUTES = [
    page("GET", "/sign-in", _show, "sign-in"),
    page("POST", "/sign-in", _by_password, "sign-in"),
    page("GET", tickets.LINK_PATH, _show_link, "sign-in"),
    page("POST", tickets.LINK_PATH, _by_link, "sign-in"),
    page("GET", "/sign-in/with/{provider}", _to_provider, "sign-in"),
    page("GET", "/sign-in/with/{provider}/callback", _from_provider, "sign-in"),
    page("POST", "/sign-out", _sign_out, "sign-out", "user"),
]
