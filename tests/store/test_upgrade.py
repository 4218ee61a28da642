"""State that release 0.1.0 wrote opens whole. released/make.py says what is in it."""

import json
import os
import re
import sqlite3
import stat
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from tests.store.released.make import CONFIGURATION, DELETED, DRAFTS, HERE, local_values
from tests.support.oauth import App, Browser

pytestmark = pytest.mark.both_stores

READ = {"name": "read_file", "arguments": {"file_path": "plan.txt"}}


@pytest.fixture
def released(site, database_url):
    """Gives `site` the release's state and files. Returns the secrets that it gave out, and what it reported."""
    name = "postgresql" if database_url else "sqlite"
    notes = json.loads((HERE / f"{name}.json").read_text())
    dump = (HERE / f"{name}.sql").read_text()
    for placeholder, value in local_values(site).items():
        dump = dump.replace(placeholder, value)
    site.configure(CONFIGURATION).write({"plan.txt": DRAFTS[-1]})
    (site.root / "hr").mkdir()
    site.state.mkdir(mode=0o700)
    Path(site.env.get("FOLDERGATE_SECRET_KEY_FILE", site.state / "secret.key")).write_text(notes["key"])
    if database_url:
        with psycopg.connect(database_url) as connection:
            connection.execute(dump)
    else:
        with closing(sqlite3.connect(site.state / "foldergate.db")) as connection:
            connection.executescript(dump)
    return notes


def versions(lines):
    """The path and the version on each line of `history list`, oldest first."""
    return [found.groups() for line in reversed(lines) if (found := re.match(r"(.*?) +([0-9a-f]{12}) ", line))]


def assert_every_version_restores(site, released, restore):
    kept = versions(released["history"])
    assert len(kept) == 8
    for (path, version), draft in zip(kept[:2], DRAFTS[:2], strict=True):
        restore(path, version)
        assert (site.root / "plan.txt").read_text() == draft
    for path, version in kept[2:]:
        restore(path, version)
    assert {path: (site.root / path).read_text() for path in DELETED} == DELETED
    assert os.readlink(site.root / "latest") == "plan.txt"
    assert (site.root / "private").is_dir()
    assert [stat.S_IMODE((site.root / path).stat().st_mode) for path in ("run.sh", "private")] == [0o750, 0o700]
    assert site.cli("audit", "verify").startswith("OK")


def test_the_operator_has_the_same_trail_and_every_version(site, released):
    digest = re.search(r"digest (\w+)", released["verify"])[1]
    assert re.match(rf"OK.*{digest}", site.cli("audit", "verify"))
    assert sorted(versions(site.cli("history", "list").splitlines())) == sorted(versions(released["history"]))
    assert_every_version_restores(
        site, released, lambda path, version: site.cli("history", "restore", path, "--version", version)
    )


def test_a_files_story_holds_the_releases_rows_and_the_later_ones(site, released):
    site.cli("history", "restore", "plan.txt")
    story = [(row["user"], row["operation"], row["access"]) for row in site.audit("--file", "plan.txt")]
    assert story[:2] == [("alice", "edit_file", ["changed"]), ("bob", "edit_file", ["changed"])]
    assert story[-1] == ("(operator)", "history restore", ["changed"])
    assert "ok (password)" in site.cli("audit", "list")
    assert site.cli("audit", "verify").startswith("OK")


def test_users_keep_their_passwords_tokens_and_versions(site, released):
    server = site.serve("--writable")
    clients = {name: server.client(token=token) for name, token in released["tokens"].items()}
    statuses = {name: client.post("tools/call", READ).status_code for name, client in clients.items()}
    assert statuses == {"alice": 200, "bob": 200, "read-only": 200, "connected": 200, "leaver": 401, "revoked": 401}
    delete = {"name": "delete_file", "arguments": {"file_path": "plan.txt"}}
    assert clients["read-only"].post("tools/call", delete).status_code == 403

    with closing(Browser(server.base_url)) as browser:
        app, service = App(browser, released["client_id"]), App(browser, "indexer", released["service_secret"])
        for answer in (
            app.refresh(released["refresh_token"]).json(),
            app.connect("alice"),  # signs in with her password
            service.post("/token", grant_type="client_credentials").json(),
        ):
            assert "draft three" in server.client(token=answer["access_token"]).ok("read_file", file_path="plan.txt")

    alice, bob = clients["alice"], clients["bob"]
    bob.error("restore_file", file_path="hr/Gehälter 予算.csv")
    assert "changes by bob" in alice.error("restore_file", file_path="plan.txt")

    def restore(path, version):
        arguments = {"file_path": path, "version": version}
        if path == "plan.txt":  # two people have edited it
            arguments["expected_version"] = re.search(r"version=(\w+)", alice.ok("read_file", file_path=path))[1]
        alice.ok("restore_file", **arguments)

    assert_every_version_restores(site, released, restore)
