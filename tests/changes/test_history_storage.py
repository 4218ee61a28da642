"""What versions cost, and how they leave the store."""

import random
import time

import pytest
from sqlalchemy import func, select

from foldergate.config.history import HistorySettings
from foldergate.store.tables.history import history, history_pieces, history_usage
from foldergate.workspace.changes.history.pruning import prune
from tests.changes.sandbox import WRITABLE, version_in

MIB = 2**20


def table(size, seed=0):
    """A CSV file that compresses to no less than half."""
    noise = random.Random(seed).randbytes(size // 2).hex()
    return "".join(f"row {start // 100},{noise[start : start + 100]}\n" for start in range(0, size, 100))


def stored_bytes(store):
    with store.read() as connection:
        return connection.scalar(select(func.sum(func.length(history_pieces.c.data)))) or 0


def edit_rows(client, text, count):
    """Edit so many rows of `a`, one at a time. Returns the text that each edit replaced, by its version."""
    replaced = {}
    for row in range(count):
        reply = client.ok("edit_file", file_path="a", old_text=f"row {row * 7},", new_text=f"Row {row * 7},")
        replaced[reply.partition("(was ")[2][:12]] = text
        text = text.replace(f"row {row * 7},", f"Row {row * 7},")
    return replaced


def test_small_edits_of_a_large_file_cost_little(site):
    text = table(10_000_000)
    site.configure(f'[history]\nmax_bytes_per_user = "64MiB"\n{WRITABLE}').write({"a": text})
    client, store = site.serve("--writable").client(), site.store()
    client.ok("edit_file", file_path="a", old_text="row 1,", new_text="Row 1,")
    first = stored_bytes(store)
    replaced = edit_rows(client, text.replace("row 1,", "Row 1,"), 12)
    assert stored_bytes(store) - first < 12 * 5000
    version = list(replaced)[6]
    client.ok("restore_file", file_path="a", version=version)
    assert (site.root / "a").read_text() == replaced[version]


@pytest.mark.both_stores
def test_versions_outlast_the_expiry_and_the_purge_of_any_other(site):
    text = table(100_000)
    client, store = site.configure(WRITABLE).write({"a": text}).serve("--writable").client(), site.store()
    replaced = edit_rows(client, text, 18)
    versions, whole = list(replaced), stored_bytes(store)

    with store.write() as connection:
        long_ago = {"time": time.time() - 31 * 86_400}
        connection.execute(history.update().where(history.c.version.in_(versions[:3])).values(long_ago))
    assert prune(store, HistorySettings()) == 3
    for number in (8, 3, 17):
        assert "Purged 1 version." in site.cli("history", "purge", "a", "--version", versions[number])
    assert stored_bytes(store) < 1.1 * whole

    for number, version in enumerate(versions):
        if number in (0, 1, 2, 3, 8, 17):
            assert "no such version" in client.error("restore_file", file_path="a", version=version)
        else:
            client.ok("restore_file", file_path="a", version=version)
            assert (site.root / "a").read_text() == replaced[version]
    site.cli("history", "purge", ".")
    with store.read() as connection:
        assert (stored_bytes(store), connection.scalar(select(history_usage.c.charged_bytes))) == (0, 0)


def test_a_purge_is_audited_and_leaves_nothing_in_the_state_folder(site):
    secret = random.Random(1).randbytes(2 * MIB)  # it cannot be compressed, so it is stored as it is
    client = site.configure(WRITABLE).write({"sub/a": secret, "subway": "kept"}).serve("--writable").client()
    for name in ("sub/a", "subway"):
        client.ok("delete_file", file_path=name)

    def is_in_state():
        state = b"".join(file.read_bytes() for file in site.state.glob("foldergate.db*"))
        return any(secret[start : start + 32] in state for start in range(0, len(secret), 50_000))

    assert is_in_state()
    assert site.cli("history", "purge", "sub") == "Purged 1 version.\n"
    assert not is_in_state()
    row = site.last_success()
    assert (row["user"], row["operation"], row["paths"]) == ("(operator)", "history purge", ["sub"])
    assert "no earlier version" in client.error("restore_file", file_path="sub/a")
    client.ok("restore_file", file_path="subway")
    assert "has no version of sub" in site.run("history", "purge", "sub").stderr


def test_a_full_quota_blocks_no_restore_and_undoing_to_and_fro_costs_little(site):
    one, two = table(MIB, seed=1), table(MIB, seed=2)
    site.configure(f'[history]\nmax_bytes_per_user = "700KiB"\nmax_bytes = "700KiB"\n{WRITABLE}').write({"a": one})
    client, store = site.serve("--writable").client(), site.store()
    version = version_in(client.ok("read_file", file_path="a"))
    client.ok("write_file", file_path="a", content=two, expected_version=version)
    assert "no room" in client.error("delete_file", file_path="a")

    client.ok("restore_file", file_path="a")
    both = stored_bytes(store)
    for expected in (two, one) * 3:
        client.ok("restore_file", file_path="a")
        assert (site.root / "a").read_text() == expected
    assert stored_bytes(store) - both < 10_000

    with store.write() as connection:
        connection.execute(history_usage.update().values(charged_bytes=257 * MIB))
    assert "no room" in client.error("restore_file", file_path="a")
