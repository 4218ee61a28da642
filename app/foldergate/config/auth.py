"""The settings of sign-in and of outside token issuers."""

import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, PositiveInt, SecretStr, model_validator

from foldergate.config.values import Section, is_loopback, parse_duration

_DAY = 86_400
GOOGLE = "https://accounts.google.com"
# Anybody in the world can have an account at these.
_PUBLIC_ISSUER = re.compile(
    r"https://(accounts\.google\.com|gitlab\.com|appleid\.apple\.com|slack\.com|www\.linkedin\.com/oauth"
    r"|login\.microsoftonline\.com/(common|consumers|organizations|9188040d-6c67-4c5b-b112-36a304b66dad)/v2\.0)/?"
)

# Only those with a public key: with a shared secret, whoever can check a token can also make one.
Algorithm = Literal["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "Ed25519", "EdDSA"]


def secure_url(url: str) -> str:
    parts = urlsplit(url)
    if not parts.hostname or not (parts.scheme == "https" or (parts.scheme == "http" and is_loopback(parts.hostname))):
        raise ValueError(f"{url!r} must be an https:// URL")
    return url


def _seconds(value: Any) -> Any:
    return parse_duration(value) if isinstance(value, str) and not value.isdigit() else value


def _app_uri(uri: str) -> str:
    if urlsplit(uri).scheme in ("", "http", "https", "javascript", "vbscript", "data", "blob", "file", "about"):
        raise ValueError(f"{uri!r} must have an application's own scheme, such as myapp://callback")
    return uri


SecureUrl = Annotated[str, AfterValidator(secure_url)]
Seconds = Annotated[float, BeforeValidator(_seconds), Field(ge=0, le=36_500 * _DAY)]
Lifetime = Annotated[Seconds, Field(ge=1)]
LowerCase = Annotated[str, AfterValidator(str.lower)]


class ProviderSettings(Section):
    """An identity provider. `client_id` lets people sign in through it; `audience` accepts its access tokens."""

    issuer: SecureUrl
    title: str | None = None
    algorithms: tuple[Algorithm, ...] = Field(default=("RS256", "PS256", "ES256"), min_length=1)
    jwks_url: SecureUrl | None = None
    name_claim: str | None = None
    groups_claim: str = "groups"
    omits_empty_groups: bool = False

    allowed_users: tuple[str, ...] = ()
    allowed_domains: tuple[LowerCase, ...] = ()
    allowed_groups: tuple[str, ...] = ()
    allow_everyone: bool = False
    required_claims: dict[str, str | bool] = Field(default_factory=dict)

    client_id: str | None = None
    client_secret: SecretStr | None = None
    scopes: tuple[str, ...] = ("openid", "email", "profile")
    reauthenticate_after: Lifetime = 7 * _DAY

    audience: Annotated[tuple[str, ...], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)] = ()
    scope_claim: str = "scope"
    scope_prefix: str = ""
    client_claim: str | None = None
    user_id_claim: str | None = None
    introspection_client_id: str | None = None
    introspection_secret: SecretStr | None = None
    introspection_url: SecureUrl | None = None
    introspection_cache: Seconds = 30

    def admits(self, name: str, email_domain: str | None, groups: frozenset[str] | None) -> bool:
        return (
            self.allow_everyone
            or name in self.allowed_users
            or email_domain in self.allowed_domains
            or not (groups or frozenset()).isdisjoint(self.allowed_groups)
        )

    @model_validator(mode="after")
    def _is_safe(self) -> Self:
        if not (self.client_id or self.audience):
            raise ValueError("give `client_id` for people to sign in, or `audience` to accept this issuer's tokens")
        if not (self.allowed_users or self.allowed_domains or self.allowed_groups or self.allow_everyone):
            raise ValueError(
                "say who gets in, with `allowed_domains`, `allowed_groups` or `allowed_users`; "
                "or set `allow_everyone = true` if only your own people have accounts there"
            )
        if self.allow_everyone and _PUBLIC_ISSUER.fullmatch(self.issuer):
            raise ValueError(f"anyone can have an account at {self.issuer}; use `allowed_domains` or `allowed_users`")
        if self.client_id in self.audience:
            raise ValueError("`audience` must not hold `client_id`, or ID tokens would pass for access tokens")
        if self.client_id and "openid" not in self.scopes:
            raise ValueError('`scopes` must hold "openid"')
        if (self.introspection_client_id or self.introspection_secret or self.introspection_url) and not (
            self.introspection_client_id and self.introspection_secret and self.audience
        ):
            raise ValueError("introspection needs `introspection_client_id`, `introspection_secret` and `audience`")
        return self


class AuthSettings(Section):
    oauth_server: bool = True
    passwords: bool = True
    personal_tokens: bool = True
    session_lifetime: Lifetime = _DAY / 2
    access_token_lifetime: Lifetime = 3600
    refresh_token_lifetime: Lifetime = 30 * _DAY
    grant_lifetime: Lifetime = 365 * _DAY
    refresh_grace: Seconds = 60

    dynamic_registration: bool = True
    registrations_per_minute: PositiveInt = 30
    client_documents: bool = True
    private_document_hosts: tuple[LowerCase, ...] = ()
    redirect_hosts: tuple[LowerCase, ...] = ()
    app_redirect_uris: tuple[Annotated[str, AfterValidator(_app_uri)], ...] = (
        "cursor://anysphere.cursor-mcp/oauth/callback",
    )

    providers: dict[str, ProviderSettings] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _providers_agree(self) -> Self:
        providers = self.providers.values()
        for name in self.providers:
            if not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name) or name in ("client", "group"):
                raise ValueError(f"providers.{name}: use lower-case letters, digits, - and _, and not client or group")
        if len({provider.issuer for provider in providers}) < len(providers):
            raise ValueError("two providers have the same issuer; one can have both `client_id` and `audience`")
        if sum(bool(provider.introspection_client_id) for provider in providers) > 1:
            raise ValueError("only one provider can use introspection, or each would be shown the other's tokens")
        if not self.oauth_server and not any(provider.audience for provider in providers):
            raise ValueError("`oauth_server = false` needs a provider with `audience`, for clients to sign in at")
        return self
