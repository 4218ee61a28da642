"""SQL reaches the tables that the View opened, and nothing else."""

import socket

import pytest

from tests.support.site import NO_LIMITS

POLICY = """
[[rules]]
who = ["*"]
allow = ["read"]
paths = ["open/**"]
[[rules]]
who = ["*"]
deny = ["read"]
paths = ["open/pay.csv"]
"""


@pytest.fixture(scope="module")
def client(shared_site):
    shared_site.write(
        {"open/a.csv": "n\n1\n", "open/b.csv": "n\n2\n", "open/pay.csv": "n\n4000\n", "b.csv": "n\n4000\n"}
    )
    (shared_site.root / "open/link.csv").symlink_to("../b.csv")
    return shared_site.configure(NO_LIMITS + POLICY).serve().client()


@pytest.mark.parametrize(
    "sql",
    [
        "FROM '{root}/b.csv'",
        "FROM '{root}/open/b.csv'",
        "FROM read_text('{root}/b.csv')",
        "FROM glob('{root}/*')",
        "FROM query('FROM read_csv(''{root}/b.csv'')')",
        "SELECT (SELECT n FROM read_csv('{root}/b.csv')) FROM t",
        "COPY t TO '{root}/new.csv'",
        "WITH x AS (COPY t TO '{root}/new.csv') SELECT 1",
        "SELECT 1; COPY t TO '{root}/new.csv'",
        "ATTACH '{root}/new.csv' AS other",
        "EXPORT DATABASE '{root}/new.csv'",
        "SET enable_external_access = true",
        "PRAGMA database_list",
        "LOAD httpfs",
        "CREATE TABLE x AS FROM t",
    ],
)
def test_sql_reads_and_writes_no_file_and_changes_nothing(shared_site, client, sql):
    error = client.error("query_table", file_path="open/a.csv", sql=sql.format(root=shared_site.root))
    assert "4000" not in error and str(shared_site.folder) not in error
    assert not (shared_site.root / "new.csv").exists()


def test_sql_makes_no_connection(client):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        for sql in (f"FROM '{url}/a.csv'", f"FROM read_csv('{url}/a.csv')", f"INSTALL httpfs FROM '{url}'"):
            client.error("query_table", file_path="open/a.csv", sql=sql)
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_the_settings_are_locked_and_hold_no_host_path(shared_site, client, query):
    names = "enable_external_access", "lock_configuration", "autoload_known_extensions"
    sql = f"SELECT {', '.join(f'current_setting({name!r})' for name in names)}"
    assert query("open/a.csv", sql).row == ["false", "true", "false"]
    settings = client.ok(
        "query_table", file_path="open/a.csv", sql="SELECT setting FROM pg_settings WHERE setting LIKE '%/%'"
    )
    assert "python/3" in settings
    assert not [line for line in settings.split("\n") if line.startswith("/") or "'/" in line or "[/" in line]


def test_a_table_of_an_earlier_call_is_gone(client, query):
    assert query("open/a.csv", "FROM u", join_path="open/b.csv").row == ["2"]
    for sql in ("FROM u", "FROM 'given://2'"):
        client.error("query_table", file_path="open/a.csv", sql=sql)


def test_a_glob_takes_only_what_the_policy_allows_and_each_file_is_in_the_trail(shared_site, query):
    answer = query("*.csv", "SELECT sum(t.n) FROM t, u", join_path="open/b.csv")
    assert answer.row == ["3"]
    assert "pay" not in answer.notes
    assert {"open/a.csv", "open/b.csv"} <= set(shared_site.last_success()["paths"])
    assert "open/pay.csv" not in shared_site.last_success()["paths"]


@pytest.mark.parametrize("path", ["open/pay.csv", "open/link.csv", "b.csv", "open/pa?.csv"])
def test_a_file_that_may_not_be_read_is_missing(client, path):
    assert "No such file" in client.error("query_table", file_path=path)
    assert "No such file" in client.error("query_table", file_path="open/a.csv", join_path=path, sql="FROM u")


def test_a_query_that_needs_too_much_memory_is_refused(client, query):
    sql = "SELECT len(list(repeat('x', 1000) || n)) FROM range(10000000) r(n)"
    assert "MiB of memory" in client.error("query_table", file_path="open/a.csv", sql=sql)
    assert query("open/a.csv", "FROM t").row == ["1"]


def test_an_endless_query_ends_at_the_deadline(site):
    site.configure("[limits]\ncall_timeout_seconds = 5\n" + POLICY).write({"open/a.csv": "n\n1\n"})
    sql = "SELECT sum(hash(n)) FROM range(1000000000000000) r(n)"
    error = site.serve().client().error("query_table", file_path="open/a.csv", sql=sql)
    assert "ran out of time" in error or "still being opened" in error
