"""The store in surroundings that it did not choose: PostgreSQL's settings, URLs and network, and an old SQLite."""

import os
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import psutil
import psycopg
import pytest

from tests.support.postgres import Postgres
from tests.support.proxy import make_certificate
from tests.support.site import ALLOW_ALL, FOLDERGATE, NO_LIMITS, Site
from tests.support.tools import PROJECT, free_port, unavailable, wait_for

on_postgresql = pytest.mark.parametrize("database_url", ["postgresql"], indirect=True)

READ = {"name": "read_file", "arguments": {"file_path": "a.txt"}}


@pytest.fixture
def site(site):
    return site.write({"a.txt": "hello\n"}).configure(ALLOW_ALL + NO_LIMITS)


def sql(url, statement):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def set_defaults(url, **settings):
    for name, value in settings.items():
        sql(url, f"ALTER DATABASE {url.rpartition('/')[2]} SET {name} = '{value}'")


def site_on(folder, url):
    return closing(Site(folder, url))


class Cable:
    """Relays connections to PostgreSQL. From the first message that holds `cut_at`, all stay open and carry nothing."""

    def __init__(self, port):
        self.cut_at, self.is_cut = None, threading.Event()
        self._sockets = ExitStack()
        listener = self._keep(socket.create_server(("127.0.0.1", 0)))
        self.port = listener.getsockname()[1]
        threading.Thread(target=self._accept, args=[listener, port], daemon=True).start()

    def _keep(self, end):
        self._sockets.enter_context(end)
        self._sockets.callback(_shut_down, end)
        return end

    def _accept(self, listener, port):
        with suppress(OSError):
            while True:
                ends = self._keep(listener.accept()[0]), self._keep(socket.create_connection(("127.0.0.1", port)))
                for direction in (ends, ends[::-1]):
                    threading.Thread(target=self._carry, args=direction, daemon=True).start()

    def _carry(self, source, target):
        with suppress(OSError):
            while (data := source.recv(65536)) and not self.is_cut.is_set():
                if self.cut_at and self.cut_at in data:
                    self.is_cut.set()
                target.sendall(data)

    def close(self):
        self._sockets.close()


def _shut_down(end):
    with suppress(OSError):
        end.shutdown(socket.SHUT_RDWR)


@on_postgresql
@pytest.mark.parametrize("last_words", [b"FOR UPDATE", b"INSERT INTO audit "])
def test_a_replica_that_goes_silent_with_the_trail_locked_stops_the_others_only_briefly(
    site, postgres, database_url, last_words
):
    other = site.serve()
    client = other.client("alice")
    with closing(Cable(postgres.port)) as cable, ThreadPoolExecutor() as pool:
        silent = site.serve(
            env={"FOLDERGATE_DATABASE_URL": database_url.replace(f":{postgres.port}", f":{cable.port}")}
        )
        try:
            cable.cut_at = last_words
            pool.submit(silent.client(token=client.token).post, "tools/call", READ)
            assert cable.is_cut.wait(30)
            assert other.http.get("/readyz").status_code == 503
            wait_for(lambda: client.post("tools/call", READ).status_code == 200, what="service to resume")
            wait_for(lambda: other.http.get("/readyz").status_code == 200, what="readiness")
        finally:
            silent.kill()
    assert site.cli("audit", "verify").startswith("OK")


@on_postgresql
def test_a_slow_change_keeps_its_path_locked_past_the_limit_on_idle_sessions(site, database_url):
    # The intent's row takes 12 s to write, and meanwhile the connection that holds the path's lock is idle.
    set_defaults(database_url, idle_in_transaction_session_timeout="2s")
    client = site.serve("--writable").client("alice")
    sql(
        database_url,
        """
        CREATE TABLE seen (locks bigint);
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            PERFORM pg_sleep(12);
            INSERT INTO seen SELECT count(*) FROM pg_locks JOIN pg_database ON database = pg_database.oid
                WHERE locktype = 'advisory' AND pid != pg_backend_pid() AND datname = current_database();
            RETURN NEW;
        END $$;
        CREATE TRIGGER slow BEFORE INSERT ON audit FOR EACH ROW WHEN (NEW.outcome = 'intent') EXECUTE FUNCTION dawdle();
        """,
    )
    client.ok("edit_file", file_path="a.txt", old_text="hello", new_text="goodbye")
    assert sql(database_url, "SELECT locks > 0 FROM seen") == [(True,)]


@on_postgresql
def test_the_session_defaults_of_a_database_change_no_result(site, database_url):
    set_defaults(
        database_url,
        extra_float_digits=0,
        client_encoding="LATIN1",
        default_transaction_isolation="serializable",
        bytea_output="escape",
        standard_conforming_strings="off",
        DateStyle="German",
        TimeZone="Asia/Kathmandu",
    )
    names = [f"予算 {number}.txt" for number in range(24)]
    client = site.write(dict.fromkeys(names, "old\n")).serve("--writable").client("alice")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: client.ok("delete_file", file_path=name), names))
    client.ok("restore_file", file_path=names[0])
    assert (site.root / names[0]).read_text() == "old\n"
    assert {path for row in site.audit() for path in row["paths"]} == set(names)
    assert site.cli("audit", "verify").startswith("OK")


@on_postgresql
@pytest.mark.parametrize(("default", "used"), [("off", "on"), ("remote_apply", "remote_apply")])
def test_commits_wait_for_the_disk_and_a_stricter_setting_is_kept(site, database_url, default, used):
    set_defaults(database_url, synchronous_commit=default)
    site.token("alice")
    sql(database_url, "ALTER TABLE users ADD committed_with text DEFAULT current_setting('synchronous_commit')")
    site.token("bob")
    assert sql(database_url, "SELECT committed_with FROM users WHERE name = 'bob'") == [(used,)]


def test_a_command_without_the_servers_database_url_does_not_act_on_sqlite(site, postgres):
    site.token("alice")
    site.env |= {
        "FOLDERGATE_DATABASE_URL": postgres.new_database(),
        "FOLDERGATE_SECRET_KEY_FILE": str(site.state / "secret.key"),
    }
    site.token("alice")
    del site.env["FOLDERGATE_DATABASE_URL"]
    for command in (["user", "disable", "alice"], ["audit", "verify"], ["backup", str(site.folder / "backup")]):
        result = site.run(*command)
        assert (result.exit_code, "FOLDERGATE_DATABASE_URL" in result.stderr) == (1, True)


@pytest.fixture(scope="module")
def second_postgres():
    with closing(Postgres(tls=True)) as server:
        yield server


def test_of_several_hosts_the_one_that_takes_writes_is_used(tmp_path, postgres, second_postgres):
    url = postgres.new_database()
    name = url.rpartition("/")[2]
    read_only = f"postgresql://test@127.0.0.1:{second_postgres.port}"
    sql(f"{read_only}/postgres", f"CREATE DATABASE {name}")
    set_defaults(f"{read_only}/{name}", default_transaction_read_only="on")
    hosts = f"127.0.0.1:{free_port()},localhost:{second_postgres.port},127.0.0.1:{postgres.port}"
    with site_on(tmp_path, f"postgresql://test:a,b%40c@{hosts}/{name}?application_name=files") as site:
        site.token("alice")
    assert sql(url, "SELECT name FROM users") == [("alice",)]


@pytest.mark.parametrize("encoding", ["LATIN1", "SQL_ASCII"])
def test_a_database_that_is_not_utf8_is_refused_and_left_empty(tmp_path, postgres, encoding):
    url = postgres.new_database(f"ENCODING '{encoding}' LOCALE 'C' TEMPLATE template0")
    with site_on(tmp_path, url) as site:
        result = site.run("token", "create", "alice")
    assert result.exit_code == 1
    assert f"encoding is {encoding}" in result.stderr and "createdb --encoding=UTF8" in result.stderr
    assert sql(url, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == [(0,)]


def test_the_manuals_tls_recipe_connects_only_to_the_right_server(tmp_path, second_postgres):
    recipe = re.search(r"^postgresql://.*verify-full.*", (PROJECT / "docs/deployment.md").read_text(), re.MULTILINE)[0]
    name = second_postgres.new_database().rpartition("/")[2]

    def create_token(host, authority):
        url = recipe.replace("USER:PASSWORD@HOST/foldergate", f"test:secret@{host}:{second_postgres.port}/{name}")
        with site_on(tmp_path, url.replace("/etc/foldergate/database-ca.pem", str(authority))) as site:
            return site.run("token", "create", "alice")

    assert "does not match host name" in create_token("127.0.0.1", second_postgres.certificate).stderr
    assert "certificate verify failed" in create_token("localhost", make_certificate(tmp_path / "other.pem")).stderr
    assert create_token("localhost", second_postgres.certificate).exit_code == 0


@pytest.mark.skipif(not psutil.LINUX, reason="the old library is loaded in a way that only Linux has")
def test_an_old_sqlite_is_refused_with_the_remedy(site):
    old = PROJECT / ".cache/old-sqlite/lib/libsqlite3.so.0"
    if not old.exists():
        unavailable("SQLite 3.34")
    # Python's module also links to functions that 3.34 lacks. Nothing calls them, and the usual library has them.
    usual = [part.path for part in psutil.Process().memory_maps() if "libsqlite3" in part.path]
    if not usual:
        pytest.skip("this Python has its SQLite built in")
    command = [FOLDERGATE, "serve", *site.folders, *site.flags, "--port", "0"]
    env = os.environ | {"LD_PRELOAD": f"{old} {usual[0]}"}
    result = subprocess.run(command, env=env, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "uses SQLite 3.34.0" in result.stderr and "uv python install" in result.stderr
