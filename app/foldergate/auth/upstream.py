"""Signing in through an OpenID Connect provider: the authorization code flow with PKCE."""

from typing import Any

from authlib.common.urls import add_params_to_uri
from authlib.oauth2.rfc7636 import create_s256_code_challenge
from authlib.oidc.core import CodeIDToken
from joserfc.errors import JoseError

from foldergate.auth.identities import NotAdmitted, as_list
from foldergate.auth.provider import Provider, basic_authorization
from foldergate.auth.tokens import InvalidToken
from foldergate.config.auth import GOOGLE

_CLOCK_SKEW_SECONDS = 60


async def sign_in_url(
    provider: Provider, callback: str, state: str, nonce: str, verifier: str, *, ask_who: bool
) -> str:
    parameters = {
        "response_type": "code",
        "client_id": provider.settings.client_id or "",
        "redirect_uri": callback,
        "scope": " ".join(provider.settings.scopes),
        "state": state,
        "nonce": nonce,
        "code_challenge": create_s256_code_challenge(verifier),
        "code_challenge_method": "S256",
    }
    if ask_who:
        # Every provider knows "login", except Google. Where there is a list of accounts, that is quicker.
        prompts = as_list((await provider.metadata()).get("prompt_values_supported"))
        has_list = "select_account" in prompts or provider.settings.issuer == GOOGLE
        parameters["prompt"] = "select_account" if has_list else "login"
    return add_params_to_uri(await provider.endpoint("authorization_endpoint"), list(parameters.items()))


async def redeem(provider: Provider, callback: str, code: str, nonce: str, verifier: str) -> dict[str, Any]:
    """What the provider says about the person who came back with `code`."""
    metadata, settings = await provider.metadata(), provider.settings
    client_id, secret = settings.client_id or "", settings.client_secret and settings.client_secret.get_secret_value()
    form = {"grant_type": "authorization_code", "code": code, "redirect_uri": callback, "code_verifier": verifier}
    headers = {}
    if secret and "client_secret_basic" in metadata.get("token_endpoint_auth_methods_supported", "client_secret_basic"):
        headers = basic_authorization(client_id, secret)
    else:
        form |= {"client_id": client_id, **({"client_secret": secret} if secret else {})}
    tokens = await provider.ask("POST", await provider.endpoint("token_endpoint"), data=form, headers=headers)
    claims = await _checked(provider, tokens, nonce)

    # Several providers put only the subject into the ID token.
    wanted = [settings.name_claim or "email", settings.groups_claim, *settings.required_claims]
    if settings.name_claim in (None, "email") or settings.allowed_domains:
        wanted.append("email_verified")
    if "userinfo_endpoint" in metadata and any(name and name not in claims for name in wanted):
        bearer = {"Authorization": f"Bearer {tokens.get('access_token')}"}
        more = await provider.ask("GET", await provider.endpoint("userinfo_endpoint"), headers=bearer)
        if more.get("sub") != claims["sub"]:
            raise provider.unavailable("its user info is about another subject than its ID token")
        if more.get("email") != claims.get("email", more.get("email")):
            more.pop("email_verified", None)  # it vouches for another address
        claims = more | claims
    return claims


async def _checked(provider: Provider, tokens: dict[str, Any], nonce: str) -> dict[str, Any]:
    settings = provider.settings
    expected = {"nonce": nonce, "client_id": settings.client_id, "access_token": tokens.get("access_token")}
    try:
        token = await provider.decode(str(tokens.get("id_token")))
        claims = CodeIDToken(
            token.claims, token.header, {"iss": {"essential": True, "value": settings.issuer}}, expected
        )
        claims.validate(leeway=_CLOCK_SKEW_SECONDS)
    except (InvalidToken, JoseError) as error:
        problem = error.reason if isinstance(error, InvalidToken) else str(error)
        raise NotAdmitted(f"The ID token from {provider.title} is not valid: {problem}.", "invalid ID token") from None
    return dict(claims)
