"""Access tokens of outside issuers: JWTs by the issuer's keys, opaque ones by introspection."""

import asyncio
import base64
import time
from collections import Counter
from typing import Any

import orjson

from foldergate.access.caller import SCOPES, Caller
from foldergate.access.limiter import OverLimit
from foldergate.auth.identities import (
    Claims,
    NotAdmitted,
    admit,
    as_list,
    check_required,
    claim,
    is_name,
    reported_groups,
)
from foldergate.auth.last_use import note_user
from foldergate.auth.provider import Provider, basic_authorization
from foldergate.auth.throttle import network_of
from foldergate.auth.tokens import InvalidToken
from foldergate.auth.users import add_user, find_user
from foldergate.config.auth import AuthSettings, ProviderSettings
from foldergate.store.database import Store

_LONGEST_TOKEN = 32 * 1024
_CLOCK_SKEW_SECONDS = 60
_MOST_REMEMBERED = 10_000
_MISSES_A_MINUTE = 60
_CLIENT_CLAIMS = ("client_id", "azp", "cid", "appid")


class OutsideTokens:
    def __init__(self, store: Store, auth: AuthSettings) -> None:
        self._store = store
        providers = [Provider(name, settings) for name, settings in auth.providers.items() if settings.audience]
        self._by_issuer = {provider.settings.issuer: provider for provider in providers}
        self._introspection = next((_Introspection(p) for p in providers if p.settings.introspection_client_id), None)

    async def look_up(self, token: str, address: str) -> tuple[Caller, float]:
        """Whose token this is, and when it expires. Raises InvalidToken, ProviderUnavailable or OverLimit."""
        if len(token) > _LONGEST_TOKEN or not token.isascii():
            raise InvalidToken("malformed token")
        if (issuer := _claimed_issuer(token)) is not None:
            if (provider := self._by_issuer.get(issuer)) is None:
                raise InvalidToken("wrong issuer")
            decoded = await provider.decode(token)
            claims: Claims = decoded.claims
            kind = str(decoded.header.get("typ", "jwt")).lower().removeprefix("application/")
            if kind not in ("jwt", "at+jwt"):
                raise InvalidToken("not an access token")
        elif self._introspection is not None:
            provider, claims = self._introspection.provider, await self._introspection.claims(token, address)
        else:
            raise InvalidToken("unknown token")
        _check(provider.settings, claims)
        try:
            return await asyncio.to_thread(self._caller, provider, claims), claims["exp"]
        except NotAdmitted as refusal:
            raise InvalidToken(refusal.reason, refusal.user) from None

    def _caller(self, provider: Provider, claims: Claims) -> Caller:
        settings = provider.settings
        granted = claim(claims, settings.scope_claim)
        granted = granted.split() if isinstance(granted, str) else as_list(granted)
        scopes = frozenset(scope for scope in SCOPES if settings.scope_prefix + scope in granted)
        sources = [settings.client_claim] if settings.client_claim else _CLIENT_CLAIMS
        client_id = next(filter(is_name, (claim(claims, source) for source in sources)), "")
        # Under the provider's name, so that none of its clients can pass for one of ours.
        client = f"{provider.name}:{client_id}"
        if not (client_id and _is_a_service(claims, client_id)):
            user = admit(self._store, provider, _as_at_sign_in(settings, claims), signing_in=False)
            note_user(self._store, user)
            return Caller(user.name, client, scopes, reported_groups(settings, claims))
        check_required(settings, claims)
        name = f"client:{client}"
        if (service := find_user(self._store, name)) is None:
            # So that `user list` shows it and `user disable` can stop it.
            with self._store.write() as connection:
                add_user(self._store, connection, name)
        elif service.disabled:
            raise InvalidToken("disabled user", name)
        else:
            note_user(self._store, service)
        return Caller(name, client, scopes)


class _Introspection:
    """RFC 7662."""

    def __init__(self, provider: Provider) -> None:
        self.provider = provider
        self._active: dict[str, tuple[Claims, float]] = {}
        self._misses: Counter[str] = Counter()
        self._minute = 0

    async def claims(self, token: str, address: str) -> Claims:
        settings, now, sender = self.provider.settings, time.monotonic(), network_of(address)
        known = self._active.get(token)
        if known is not None and now < known[1]:
            return known[0]
        # Every made-up token would cost the provider a request, so a sender may offer only so many.
        if self._minute != (minute := int(now // 60)):
            self._minute, self._misses = minute, Counter()
        if known is None and self._misses[sender] >= _MISSES_A_MINUTE:
            raise OverLimit("unknown tokens in a minute", _MISSES_A_MINUTE, 60 - now % 60)
        misses = self._misses
        misses[sender] += 1

        assert settings.introspection_client_id and settings.introspection_secret
        headers = basic_authorization(
            settings.introspection_client_id, settings.introspection_secret.get_secret_value()
        )
        url = settings.introspection_url or await self.provider.endpoint("introspection_endpoint")
        form = {"token": token, "token_type_hint": "access_token"}
        answer = await self.provider.ask("POST", url, data=form, headers=headers)
        if answer.get("active") is not True:
            self._active.pop(token, None)
            raise InvalidToken("inactive token")
        misses[sender] -= 1
        if len(self._active) >= _MOST_REMEMBERED:
            self._active.clear()
        # The answer came from the issuer's own endpoint, so it need not name the issuer.
        claims = {"iss": settings.issuer, **answer}
        self._active[token] = claims, now + settings.introspection_cache
        return claims


def _claimed_issuer(token: str) -> str | None:
    """Who a JWT says issued it, which only picks the keys to check it with. None for any other token."""
    try:
        _, payload, _ = token.split(".")
        return str(orjson.loads(base64.urlsafe_b64decode(payload + "==")).get("iss"))
    except (ValueError, AttributeError):
        return None


def _check(settings: ProviderSettings, claims: Claims) -> None:
    now, expires_at, starts_at = time.time(), claims.get("exp"), claims.get("nbf", 0)
    if claims.get("iss") != settings.issuer:
        raise InvalidToken("wrong issuer")
    if not any(audience in settings.audience for audience in as_list(claims.get("aud"))):
        raise InvalidToken("wrong audience")
    if not _is_time(expires_at) or not _is_time(starts_at):
        raise InvalidToken("no expiry")
    if claims["exp"] <= now:
        raise InvalidToken("expired token")
    if starts_at > now + _CLOCK_SKEW_SECONDS:
        raise InvalidToken("token not valid yet")
    # Each provider has its own way to say what kind of token this is.
    kinds = {str(claims[name]).lower() for name in ("typ", "token_use", "token_type") if name in claims}
    if kinds - {"bearer", "access", "access_token"} or "at_hash" in claims or "c_hash" in claims:
        raise InvalidToken("not an access token")
    if claim(claims, settings.scope_claim) is None:
        raise InvalidToken(f"not an access token: no {settings.scope_claim} claim")
    if "cnf" in claims:
        raise InvalidToken("token bound to a key")


def _as_at_sign_in(settings: ProviderSettings, claims: Claims) -> Claims:
    """Okta's access tokens have the person's login as `sub`, where its ID tokens have their permanent ID."""
    if not settings.user_id_claim:
        return claims
    return {"preferred_username": claims.get("sub"), **claims, "sub": claim(claims, settings.user_id_claim)}


def _is_time(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < 1e12


def _is_a_service(claims: Claims, client_id: str) -> bool:
    """Whether the client acts for itself. If so, `*` in a rule must not match it."""
    return (
        claims.get("sub") in (client_id, f"{client_id}@clients")  # RFC 9068, Okta, Cognito; Auth0
        or (claims.get("sub") is None and not claims.get("username"))  # RFC 7662
        or claims.get("idtyp") == "app"  # Entra ID
        or "clientHost" in claims  # Keycloak
    )
