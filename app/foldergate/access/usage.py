"""Usage against limits, counted in the store so that it holds across workers and replicas."""

from typing import NamedTuple

from sqlalchemy import Column, ColumnElement, Connection, Double, bindparam, case, literal, literal_column

from foldergate.store.database import Store
from foldergate.store.prepared import Prepared
from foldergate.store.tables.usage import usage


class Budget(NamedTuple):
    """What may be used at once. It refills evenly: requests over `period` seconds, bytes over an hour."""

    requests: int
    bytes: int = 1
    period: float = 60

    @property
    def request_rate(self) -> float:
        return self.requests / self.period

    @property
    def byte_rate(self) -> float:
        return self.bytes / 3600


class Used(NamedTuple):
    requests: float
    bytes: float


class UsageCounter:
    def __init__(self, store: Store) -> None:
        self._store = store
        # The database's clock, because those of replicas differ.
        clock = "(julianday('now') - 2440587.5) * 86400" if store.is_sqlite else "date_part('epoch', clock_timestamp())"
        self._now: ColumnElement[float] = literal_column(f"({clock})", Double)
        insert = store.insert(usage).values(
            key=bindparam("name"), requests=bindparam("add_requests"), bytes=bindparam("add_bytes"), at=self._now
        )

        def drained(column: Column[float], rate: str) -> ColumnElement[float]:
            elapsed = insert.excluded.at - usage.c.at
            left = column - case((elapsed > 0, elapsed), else_=0.0) * bindparam(rate, type_=Double)
            return case((left > 0, left), else_=0.0) + insert.excluded[column.name]

        add = insert.on_conflict_do_update(
            index_elements=[usage.c.key],
            set_={
                "requests": drained(usage.c.requests, "request_rate"),
                "bytes": drained(usage.c.bytes, "byte_rate"),
                "at": insert.excluded.at,
            },
        )
        self._add = Prepared(add.returning(usage.c.requests, usage.c.bytes))

    def add(self, connection: Connection, key: str, budget: Budget, requests: int = 0, size: int = 0) -> Used:
        """Count usage, whether or not it fits the budget, and return the new totals."""
        values = {
            "name": key,
            "add_requests": float(requests),
            "add_bytes": float(size),
            "request_rate": budget.request_rate,
            "byte_rate": budget.byte_rate,
        }
        return Used(*map(float, self._add.run(connection, **values)))

    def take(self, key: str, budget: Budget, wanted: int = 1) -> tuple[int, Used]:
        """Take up to `wanted` requests out of the budget. Returns how many it had, and the new totals."""
        with self._store.write_quickly() as connection:
            used = self.add(connection, key, budget, wanted)
            room = int(budget.requests - used.requests + wanted + 1e-6) if used.bytes < budget.bytes else 0
            granted = max(0, min(wanted, room))
            if granted < wanted:
                used = self.add(connection, key, budget, granted - wanted)
        return granted, used

    def forget_idle(self) -> None:
        with self._store.write(durable=False) as connection:
            connection.execute(usage.delete().where(usage.c.at < self._now - literal(86_400)))
