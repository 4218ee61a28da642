"""Makes a form take effect once, however often it is sent.

After a double click the browser drops the first answer, together with any new session that it held. So the answer is
kept for a short while, and whichever worker gets the second request gives it again.
"""

import hmac
import time
from typing import Any, NamedTuple

import anyio
import orjson
from anyio import to_thread
from sqlalchemy import select

from foldergate.auth.tokens import hashed
from foldergate.store.database import Store
from foldergate.store.tables.identity import tickets
from foldergate.web.sealing import seal, unseal

_KEPT_SECONDS = 30
_POLL_SECONDS = 0.1

Cookies = dict[str, tuple[str, float | None]]


class Answer(NamedTuple):
    location: str
    cookies: Cookies
    browsers: list[str]  # the secret of the browser that sent the form, before and after


class Submission:
    """One showing of a form, with what was filled in. Each showing has a forgery token of its own."""

    def __init__(self, store: Store, address: str, fields: list[tuple[str, str]]) -> None:
        self._store = store
        # Keyed, since the fields may hold a password.
        self._secret = hmac.digest(store.key.derive("submissions"), orjson.dumps([address, fields]), "sha256").hex()
        self._is_this = tickets.c.hash == hashed(self._secret)

    async def earlier_answer(self, browser: str) -> Answer | None:
        """What this browser was answered when it sent the same before. Waits while that is being worked on."""
        while (data := await to_thread.run_sync(self._read)) is not None:
            if data:
                answer = Answer(*unseal(self._store, self._secret, data["answer"]))
                return answer if browser in answer.browsers else None
            await anyio.sleep(_POLL_SECONDS)
        return None

    def claim(self) -> bool:
        """Whether this request is the one to do the work."""
        now = time.time()
        values = {"hash": hashed(self._secret), "purpose": "form", "data": {}, "expires_at": now + _KEPT_SECONDS}
        with self._store.write(durable=False) as connection:
            connection.execute(tickets.delete().where(self._is_this, tickets.c.expires_at <= now))
            insert = self._store.insert(tickets).values(values).on_conflict_do_nothing()
            return connection.execute(insert.returning(tickets.c.hash)).first() is not None

    def settle(self, answer: Answer | None) -> None:
        """Without an answer to keep, the form can be sent afresh."""
        with self._store.write(durable=False) as connection:
            if answer is None:
                connection.execute(tickets.delete().where(self._is_this))
                return
            data = {"answer": seal(self._store, self._secret, list(answer))}
            expires_at = time.time() + _KEPT_SECONDS
            connection.execute(tickets.update().where(self._is_this).values(data=data, expires_at=expires_at))

    def _read(self) -> dict[str, Any] | None:
        query = select(tickets.c.data).where(self._is_this, tickets.c.expires_at > time.time())
        with self._store.read() as connection:
            data: dict[str, Any] | None = connection.scalar(query)
        return data
