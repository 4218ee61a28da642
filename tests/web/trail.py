"""Fills the audit trail with calls of any age, quicker than making them would."""

from foldergate.access import audit


def add_to_trail(site, records):
    store = site.store()
    with store.write() as connection:
        audit.append(store, connection, [record.row() for record in records])
