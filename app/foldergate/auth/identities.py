"""Turns what a provider says about a person into one of our users, if they are to be let in."""

import time
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Row, select

from foldergate.auth.provider import Provider
from foldergate.auth.users import add_user, groups_of, identity_of
from foldergate.config.auth import GOOGLE, ProviderSettings
from foldergate.errors import Denied
from foldergate.store.database import Store
from foldergate.store.tables.identity import users

Claims = Mapping[str, Any]


class NotAdmitted(Denied):
    def __init__(self, message: str, reason: str, user: str = "") -> None:
        super().__init__(message, reason)
        self.user = user


def claim(claims: Claims, path: str) -> Any:
    """A claim by its name, which may hold dots, or else by a dotted path such as realm_access.roles."""
    if path in claims:
        return claims[path]
    value: Any = claims
    for part in path.split("."):
        value = value.get(part) if isinstance(value, Mapping) else None
    return value


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def is_name(value: Any) -> bool:
    return isinstance(value, str) and 0 < len(value) <= 255 and value.isprintable() and value == value.strip()


def reported_groups(settings: ProviderSettings, claims: Claims) -> frozenset[str] | None:
    """None where the provider did not say, as Entra ID does not for a person with many groups."""
    if not settings.groups_claim:
        return frozenset()
    value = claim(claims, settings.groups_claim)
    # `_claim_names` lists the claims that were too large to send.
    is_elsewhere = claim(claims, f"_claim_names.{settings.groups_claim}") is not None
    if value is None and settings.omits_empty_groups and not is_elsewhere:
        return frozenset()
    return frozenset(as_list(value)) if all(map(is_name, as_list(value))) else None


def check_required(settings: ProviderSettings, claims: Claims) -> None:
    for name, wanted in settings.required_claims.items():
        if wanted not in as_list(claim(claims, name)):
            raise NotAdmitted("Your account is not one that this server lets in.", f"required claim {name} differs")


def admit(store: Store, provider: Provider, claims: Claims, *, signing_in: bool) -> Row[Any]:
    """The person's user, made on first sight. It is found by issuer and subject, and keeps its first name."""
    settings, groups = provider.settings, reported_groups(provider.settings, claims)
    if not is_name(claims.get("sub")):
        raise NotAdmitted(f"{provider.title} did not say who you are.", "no subject")
    identity = identity_of(provider.name, settings.issuer, claims["sub"])
    domain = _email_domain(settings, claims)
    this_person = users.c.identity == identity
    with store.read() as connection:
        user = connection.execute(select(users).where(this_person)).first()
    name = user.name if user is not None else f"{provider.name}:{_name(provider, claims)}"
    try:
        check_required(settings, claims)
        if not settings.admits(name.partition(":")[2], domain, groups):
            message = f"{name} is not among the people whom this server lets in. Ask whoever runs it."
            raise NotAdmitted(message, "not among the allowed users, domains or groups")
    except NotAdmitted as refusal:
        refusal.user = name
        if signing_in and user is not None:
            # They were let in before, so their connected clients stop now rather than at the next sign-in.
            with store.write() as connection:
                connection.execute(users.update().where(this_person).values(signed_in_at=None))
        raise

    # An access token often says less than a sign-in does, so it does not overwrite what a sign-in said.
    if user is None or signing_in or (user.signed_in_at is None and groups_of(user) != groups):
        changes: dict[str, Any] = {"groups": None if groups is None else sorted(groups)}
        if signing_in:
            changes |= {"signed_in_at": time.time(), "email_domain": domain}
        with store.write() as connection:
            add_user(store, connection, name, identity)
            user = connection.execute(users.update().where(this_person).values(changes).returning(users)).first()
    if user is None:
        message = f"The name {name} belongs to another account at {provider.title}. Ask whoever runs this server."
        raise NotAdmitted(message, f"another subject already has the name {name}")
    if user.disabled:
        raise NotAdmitted(f"The user {name} is disabled.", "disabled user", name)
    return user


def _name(provider: Provider, claims: Claims) -> str:
    settings = provider.settings
    source = settings.name_claim or ("email" if settings.client_id else "sub")
    name = _verified_email(claims) if source == "email" else claim(claims, source)
    if not is_name(name):
        what = "verified email" if source == "email" else source
        message = f"{provider.title} sent no {what} claim to name you by. The setting name_claim chooses another."
        raise NotAdmitted(message, f"no {what} claim")
    return str(name).lower() if source in ("email", "preferred_username", "upn") else str(name)


def _verified_email(claims: Claims) -> str | None:
    """At many providers a person can type in any address."""
    email = claims.get("email")
    return email.lower() if isinstance(email, str) and claims.get("email_verified") in (True, "true") else None


def _email_domain(settings: ProviderSettings, claims: Claims) -> str | None:
    # A private Google account can have a company address, and keeps it after its owner leaves; only `hd` is proof.
    if settings.issuer == GOOGLE and not claims.get("hd"):
        return None
    _, at, domain = (_verified_email(claims) or "").rpartition("@")
    return domain if at and is_name(domain) else None
