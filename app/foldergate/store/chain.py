"""The keyed chain that runs through the audit trail.

A row's `mac` covers the row and the link before it. Only the key turns a `mac` into the next link, so
somebody who cuts rows off the end cannot move the chain's end back to match.
"""

import hashlib
from collections.abc import Sequence

import orjson
from sqlalchemy import Connection, select

from foldergate.store.key import Key
from foldergate.store.tables.audit import audit_ends


class Chain:
    def __init__(self, key: Key) -> None:
        self._keyed = hashlib.blake2s(key=key.derive("audit chain"))

    def _sign(self, message: bytes) -> bytes:
        state = self._keyed.copy()
        state.update(message)
        return state.digest()

    def mac(self, link: bytes, values: Sequence[object]) -> bytes:
        return self._sign(b"row" + link + orjson.dumps(values, default=repr))

    def link_after(self, mac: bytes) -> bytes:
        return self._sign(b"link" + mac)

    def seal(self, row_id: int, link: bytes) -> bytes:
        """Vouches that pruning, and nothing else, removed the rows up to `row_id`."""
        return self._sign(b"start%d:" % row_id + link)

    def begin(self, connection: Connection) -> None:
        """Start the chain of a new database. Never done again, or an emptied trail would pass for a new one."""
        link = self.link_after(b"")
        start = {"name": "start", "row_id": 0, "link": link, "seal": self.seal(0, link)}
        end, key = start | {"name": "end", "seal": None}, start | {"name": "key", "seal": self._sign(b"key")}
        connection.execute(audit_ends.insert(), [start, end, key])

    def began_with_another_key(self, connection: Connection) -> bool:
        seal = connection.scalar(select(audit_ends.c.seal).where(audit_ends.c.name == "key"))
        return seal is not None and seal != self._sign(b"key")
