"""The one place where a bearer token becomes a Caller."""

import asyncio
import time

from foldergate.access.caller import SCOPES, WRITE_SCOPE, Caller
from foldergate.auth import tokens
from foldergate.config.auth import AuthSettings
from foldergate.store.database import Store

# An answer is reused this long, which bounds how long a revocation takes to reach every worker.
_TRUSTED_SECONDS = 0.7
_MOST_REMEMBERED = 10_000


class Verifier:
    def __init__(self, store: Store, auth: AuthSettings) -> None:
        self._store = store
        self._auth = auth
        self._outside = None
        if any(provider.audience for provider in auth.providers.values()):
            # Its libraries are slow to import, and most servers never need them.
            from foldergate.auth.outside import OutsideTokens

            self._outside = OutsideTokens(store, auth)
        self._valid: dict[str, tuple[Caller, float]] = {}
        self._checking: dict[str, asyncio.Task[Caller]] = {}

    async def verify(self, token: str, address: str) -> Caller:
        """Raises InvalidToken; or StoreError, ProviderUnavailable or OverLimit if the token could not be checked."""
        known = self._valid.get(token)
        if known is not None and time.monotonic() < known[1]:
            return known[0]
        # Requests that arrive together share one look-up.
        if token not in self._checking:
            self._checking[token] = asyncio.create_task(self._check(token, address))
        return await asyncio.shield(self._checking[token])

    async def _check(self, token: str, address: str) -> Caller:
        started, now = time.monotonic(), time.time()
        try:
            if self._outside is None or token.startswith(tokens.OWN_PREFIXES):
                caller, expires_at = await asyncio.to_thread(tokens.look_up, self._store, self._auth, token)
            else:
                caller, expires_at = await self._outside.look_up(token, address)
        finally:
            del self._checking[token]
        if WRITE_SCOPE in caller.scopes:
            caller = caller._replace(scopes=frozenset(SCOPES))  # write includes read, which every change needs
        if len(self._valid) >= _MOST_REMEMBERED:
            self._valid.clear()
        self._valid[token] = (caller, started + min(_TRUSTED_SECONDS, expires_at - now))
        return caller
