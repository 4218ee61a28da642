"""One file's story in an audit trail of 3 million rows, through the console."""

import random
import tempfile
import time
from contextlib import closing

from foldergate.access import audit, path_index
from foldergate.access.record import CallRecord
from tests.support.oauth import Browser
from tests.support.site import Site

ROWS = 3_000_000
BATCH = 10_000
FILES = 20_000


def row_of(kind, *paths, moves=()):
    record = CallRecord("move_file" if moves else "read_file", "alice", "cli", moves=moves)
    record.note(kind, paths)
    return record.row()


def fill(store):
    """A tenth of the calls read one file. Halfway, the folder of all the others is moved."""
    chance = random.Random(1)
    for folder in ("old", "new"):
        reads = [row_of("shown", f"{folder}/{number % 100}/{number}.txt") for number in range(FILES)]
        reads += [row_of("shown", "busy.txt")] * (FILES // 9)
        for _ in range(ROWS // 2 // BATCH):
            with store.write(durable=False) as connection:
                audit.append(store, connection, chance.choices(reads, k=BATCH))
        if folder == "old":
            with store.write() as connection:
                audit.append(store, connection, [row_of("moved", "old", "new", moves=(("old", "new"),))])


def main():
    with tempfile.TemporaryDirectory() as folder, closing(Site(folder)) as site:
        store = site.configure('admins = ["root"]').store()
        fill(store)
        began = time.process_time()
        assert path_index.catch_up(store, 3600)
        print(f"Indexing {ROWS:,} rows from nothing: {time.process_time() - began:.0f} s of processor time")
        with closing(Browser.signed_in(site.serve(), "root")) as admin:
            admin.get("/console/audit")
            for name, query, expected in [
                ("a file whose folder was moved", "file=new/7/7.txt", "new/7/7.txt"),
                ("its move alone", "file=new/7/7.txt&kind=moved", "moved to here"),
                ("a file with 300,000 rows", "file=busy.txt", "Older"),
                ("a file with none", "file=unknown.txt", "No call matches"),
            ]:
                began = time.perf_counter()
                page = admin.get(f"/console/audit?{query}")
                print(f"The story of {name}: {(time.perf_counter() - began) * 1000:.0f} ms")
                assert expected in page.text
