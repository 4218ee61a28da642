"""Local users' passwords: hashed with Argon2id, and guessed only slowly."""

import asyncio
import functools
import unicodedata
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from anyio import to_thread
from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from sqlalchemy import Connection, Row, select

from foldergate.access.limiter import OverLimit
from foldergate.access.patterns import folded
from foldergate.access.record import printable
from foldergate.access.usage import Budget, UsageCounter
from foldergate.auth.throttle import Throttle, network_of
from foldergate.auth.tickets import sign_out_everywhere
from foldergate.auth.tokens import new_secret
from foldergate.auth.users import find_user_as_typed
from foldergate.errors import Outcome, Refusal
from foldergate.store.database import Store
from foldergate.store.tables.identity import users

SHORTEST = 12
_MOST_WAITING = 32

_BY_ADDRESS = Throttle("wrong passwords from one address", Budget(50, period=900))
_BY_PAIR = Throttle("wrong passwords for one name from one address", Budget(8, period=900))
# Wider than one address can fill, so that a stranger cannot lock a person out from a single machine.
_BY_NAME = Throttle("wrong passwords for one name", Budget(100, period=3600))

_hasher = PasswordHasher()
T = TypeVar("T")


class WrongPassword(Refusal):
    outcome = Outcome.UNAUTHORIZED

    def __init__(self, reason: str, user: str = "") -> None:
        super().__init__("The name or the password is not right.", reason)
        self.user = user


def hash_password(password: str) -> str:
    if len(password) < SHORTEST:
        raise Refusal(f"A password needs at least {SHORTEST} characters.", "password too short")
    if printable(password) != password:
        raise Refusal("A password must be UTF-8 text without control characters.", "password cannot be typed")
    return _hasher.hash(_as_typed_anywhere(password))


def set_password(connection: Connection, name: str, password_hash: str) -> None:
    connection.execute(users.update().where(users.c.name == name).values(password_hash=password_hash))
    sign_out_everywhere(connection, name)


def check_not_reset(connection: Connection, user: Row[Any]) -> None:
    """Hashing is slow, so the password may have been set anew since `user` was read. That must win."""
    current = select(users.c.password_hash).where(users.c.name == user.name).with_for_update(key_share=True)
    if connection.scalar(current) != user.password_hash:
        raise WrongPassword("password changed meanwhile", user.name)


class Passwords:
    """Hashes on one thread of its own, so that a flood of sign-ins takes one core and holds up no other call."""

    def __init__(self, store: Store, counter: UsageCounter) -> None:
        self._store = store
        self._counter = counter
        self._thread = ThreadPoolExecutor(1, "passwords")
        self._waiting = 0

    async def check(self, name: str, password: str, address: str) -> Row[Any]:
        """The user. Raises WrongPassword or OverLimit, and neither those nor their timing say whether one exists."""
        network, any_case = network_of(address), folded(name)
        attempts = {_BY_ADDRESS: network, _BY_PAIR: f"{network} {any_case}", _BY_NAME: any_case}
        user = await to_thread.run_sync(self._admit, name, attempts)
        matches = await self._in_turn(_matches, user and user.password_hash, password)
        if user is None:
            raise WrongPassword("unknown user")
        if not matches or user.disabled:
            raise WrongPassword("disabled user" if user.disabled else "wrong password", user.name)
        await to_thread.run_sync(self._forgive, attempts)
        return user

    async def hash(self, password: str) -> str:
        return await self._in_turn(hash_password, password)

    def _admit(self, name: str, attempts: dict[Throttle, str]) -> Row[Any] | None:
        # Charged beforehand, or many guesses sent at once would all pass.
        for throttle, who in attempts.items():
            throttle.take(self._counter, who)
        return find_user_as_typed(self._store, name)

    def _forgive(self, attempts: dict[Throttle, str]) -> None:
        with self._store.write(durable=False) as connection:
            for throttle, who in attempts.items():
                self._counter.add(connection, throttle.key(who), throttle.budget, requests=-1)

    async def _in_turn(self, work: Callable[..., T], *arguments: Any) -> T:
        if self._waiting >= _MOST_WAITING:
            raise OverLimit("sign-ins at once", _MOST_WAITING, 5)
        self._waiting += 1
        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, *arguments)
        finally:
            self._waiting -= 1


def _matches(password_hash: str | None, password: str) -> bool:
    decoy = _decoy()
    try:
        return _hasher.verify(password_hash or decoy, _as_typed_anywhere(password))
    except VerificationError:
        return False


@functools.cache
def _decoy() -> str:
    return _hasher.hash(new_secret())


def _as_typed_anywhere(password: str) -> str:
    """Keyboards differ in how they encode an accent."""
    return unicodedata.normalize("NFKC", password)
