"""Changes to who may get in, recorded in the transaction that makes them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Unpack

import structlog
from sqlalchemy import Connection

from foldergate.access import audit
from foldergate.access.record import CallRecord, Details
from foldergate.store.database import Store

log = structlog.get_logger()

_COMMAND_LINE = "command line"


@contextmanager
def audited(store: Store, record: CallRecord) -> Iterator[Connection]:
    """A transaction that ends by adding `record`, as it then stands, to the audit trail."""
    with store.write() as connection:
        yield connection
        audit.append(store, connection, [record.row()])
    if record.address != _COMMAND_LINE:
        log_step(record)


def audit_event(store: Store, record: CallRecord) -> None:
    """Record a step that changes nothing."""
    with audited(store, record):
        pass


def log_step(record: CallRecord, message: str = "") -> None:
    row = record.row() | {"user": record.user, "message": message}
    fields = ("operation", "outcome", "user", "client", "address", "reason", "details", "message")
    log.info("auth", **{field: row[field] for field in fields if row[field]})


def by_operator(operation: str, **details: Unpack[Details]) -> CallRecord:
    """The record of an administration command. Whoever runs one is not a user of ours."""
    return CallRecord(f"admin/{operation}", address=_COMMAND_LINE, details=details)
