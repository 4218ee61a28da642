"""An identity provider's published settings and keys."""

import asyncio
import base64
import math
import time
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import orjson
import structlog
from joserfc import jwk, jws, jwt
from joserfc.errors import JoseError

from foldergate.auth.fetching import FetchFailed, fetch
from foldergate.auth.tokens import InvalidToken, ProviderUnavailable
from foldergate.config.auth import ProviderSettings, secure_url

log = structlog.get_logger()

_LARGEST_ANSWER = 512 * 1024
_FRESH_SECONDS = 600
# How long keys are still believed while the provider cannot be reached.
_OUTAGE_SECONDS = 6 * 3600
# Tokens that name made-up keys must not turn into a flood of requests to the provider.
_RETRY_SECONDS = 2


class Provider:
    def __init__(self, name: str, settings: ProviderSettings) -> None:
        self.name = name
        self.settings = settings
        self.title = settings.title or name
        self._registry = jws.JWSRegistry(algorithms=settings.algorithms, strict_check_header=False)
        self._registry.max_header_length = 8192  # a header may carry a certificate chain
        self._metadata: dict[str, Any] = {}
        self._keys: list[jwk.Key] = []
        self._described_at = self._keys_at = self._tried_at = -math.inf
        self._loading: asyncio.Task[None] | None = None

    async def metadata(self) -> dict[str, Any]:
        if time.monotonic() - self._described_at > _FRESH_SECONDS:
            issuer = self.settings.issuer
            try:
                metadata = await self.ask("GET", f"{issuer.rstrip('/')}/.well-known/openid-configuration")
                if metadata.get("issuer") != issuer:
                    raise self.unavailable(f"it calls itself {metadata.get('issuer')!r}; set `issuer` to exactly that")
                self._metadata = metadata
            except ProviderUnavailable:
                if not self._metadata:
                    raise
            self._described_at = time.monotonic()
        return self._metadata

    async def endpoint(self, name: str) -> str:
        try:
            return secure_url(str((await self.metadata()).get(name, "")))
        except ValueError:
            raise self.unavailable(f"it publishes no https:// {name}") from None

    async def ask(self, method: str, url: str, **options: Any) -> dict[str, Any]:
        try:
            answer = orjson.loads(await fetch(method, url, _LARGEST_ANSWER, **options))
        except (FetchFailed, ValueError) as problem:
            raise self.unavailable(f"{url}: {problem}") from None
        if not isinstance(answer, dict):
            raise self.unavailable(f"{url}: the answer is not a JSON object")
        return answer

    def unavailable(self, problem: str) -> ProviderUnavailable:
        log.warning("identity provider failed", provider=self.name, problem=problem)
        message = f"{self.title} did not answer as expected. Try again; the server's log has the details."
        return ProviderUnavailable(message, "identity provider failed")

    async def decode(self, token: str) -> jwt.Token:
        """The token, if one of the provider's keys signed it with an allowed algorithm. No claim is checked."""
        try:
            header = jws.extract_compact(token.encode(), registry=self._registry).headers()
            if header.get("alg") not in self.settings.algorithms:
                raise InvalidToken("algorithm not allowed")
        except (JoseError, ValueError, TypeError, RecursionError):
            raise InvalidToken("malformed token") from None
        for key in await self._keys_named(header.get("kid")):
            with suppress(JoseError, ValueError, TypeError):
                return jwt.decode(token, key, registry=self._registry)
        raise InvalidToken("bad signature or unknown key")

    async def _keys_named(self, key_id: object) -> list[jwk.Key]:
        def named() -> list[jwk.Key]:
            is_usable = time.monotonic() - self._keys_at < _OUTAGE_SECONDS
            return [key for key in self._keys if is_usable and key_id in (None, key.kid)]

        now, keys = time.monotonic(), named()
        if self._loading is None and (not keys or now - self._keys_at > _FRESH_SECONDS):
            pause = self._tried_at + _RETRY_SECONDS - now
            self._loading = asyncio.create_task(self._load_keys(max(0, pause)))
        # Keys that are merely old are renewed in the background, so an outage slows no call.
        if not keys and self._loading is not None:
            await asyncio.shield(self._loading)
            keys = named()
            if not keys and self._keys_at < self._tried_at:
                raise ProviderUnavailable("The token's issuer cannot be reached.", "identity provider failed")
        return keys

    async def _load_keys(self, pause: float) -> None:
        try:
            await asyncio.sleep(pause)
            self._tried_at = time.monotonic()
            answer = await self.ask("GET", self.settings.jwks_url or await self.endpoint("jwks_uri"))
            if not isinstance(answer.get("keys"), list):
                raise self.unavailable("its key set has no keys")
            self._keys = [key for entry in answer["keys"] if (key := _signing_key(entry))]
            self._keys_at = time.monotonic()
        except ProviderUnavailable:
            pass  # it has been logged, and the keys that we have stay in use
        finally:
            self._loading = None


def basic_authorization(client_id: str, secret: str) -> dict[str, str]:
    pair = f"{quote(client_id, safe='')}:{quote(secret, safe='')}"
    return {"Authorization": f"Basic {base64.b64encode(pair.encode()).decode()}"}


def _signing_key(entry: Any) -> jwk.Key | None:
    """A key set may also hold encryption keys, and kinds that the library does not know."""
    with suppress(JoseError, ValueError, TypeError, KeyError, AttributeError):
        if entry.get("use", "sig") == "sig" and entry["kty"] != "oct":
            return jwk.import_key(entry)
    return None
