"""Has the code of release 0.1.0 write a state on each database, and dumps both into this folder.

Run `python -m tests.store.released.make` with that release's dependencies. The keys and tokens open nothing else.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.oauth import App, Browser, add_user
from tests.support.postgres import Postgres
from tests.support.site import ALLOW_ALL, Server, Site
from tests.support.tools import PROJECT, free_port, program

RELEASE = "efc6bd7"
HERE = Path(__file__).parent

# Everything lasts a century, so that the dumps do not expire.
CONFIGURATION = f"""
audit_retention_days = 36500
[history]
retention_days = 36500
[auth]
access_token_lifetime = "36500d"
refresh_token_lifetime = "36500d"
grant_lifetime = "36500d"
[[rules]]
who = ["*"]
unless = ["alice"]
deny = ["read"]
paths = ["hr/**"]
[[rules]]
who = ["client:indexer"]
allow = ["read"]
paths = ["plan.txt"]
{ALLOW_ALL}"""
# The release kept a version in pieces of 1 MiB.
LARGE = "first\n" + "." * 2**20 + "\nlast\n"
DRAFTS = ["draft one\n", "draft two\n", "draft three\n"]
DELETED = {"large.txt": LARGE, "hr/Gehälter 予算.csv": "bob,100\n", "empty.txt": "", "run.sh": "echo\n"}


def local_values(site):
    """What a dump holds of the machine that it is on, by the placeholder that stands for it in the file."""
    return {"<root>": os.fsencode(site.root).hex(), "<ids>": f'"owner": {os.geteuid()}, "group": {os.getegid()}'}


class ReleasedSite(Site):
    program = (sys.executable, "-c", "from app.cli.main import run; run()")

    def cli(self, *arguments, input=None):
        command = [*self.program, *arguments, *self.flags, "--dir", self.root]
        options = {"env": os.environ | self.env, "cwd": self.folder, "text": True}
        return subprocess.check_output(command, input=input, **options)

    def serve(self):
        command = [*self.program, "serve", *self.folders, *self.flags, "--writable", "--port", str(free_port())]
        server = Server(self, command, self.folder / "server", {}, self.folder)
        self.cleanup.callback(server.kill)
        return server.wait_until_ready()


def use(site):
    """Use the release as a team would. Returns the secrets that it gave out, and what it then reports."""
    site.configure(CONFIGURATION).write({"plan.txt": DRAFTS[0], **DELETED})
    (site.root / "run.sh").chmod(0o750)
    (site.root / "private").mkdir(mode=0o700)
    (site.root / "latest").symlink_to("plan.txt")
    add_user(site, "alice")
    tokens = {user: site.token(user, "--expires", "36500d") for user in ("alice", "bob", "leaver")}
    tokens["read-only"] = site.token("bob", "--expires", "36500d", "--scope", "files:read")
    site.cli("user", "disable", "leaver")
    service = site.cli("client", "add", "indexer", "--scope", "files:read")

    server = site.serve()
    with closing(Browser(server.base_url)) as browser:
        app = App(browser)
        connected, revoked = app.connect("alice"), app.connect("alice")
        app.post("/revoke", token=revoked["refresh_token"]).raise_for_status()
    tokens |= {"connected": connected["access_token"], "revoked": revoked["access_token"]}
    alice, bob = server.client(token=tokens["alice"]), server.client(token=tokens["bob"])
    alice.ok("edit_file", file_path="plan.txt", old_text="one", new_text="two")
    bob.ok("edit_file", file_path="plan.txt", old_text="two", new_text="three")
    for path in (*DELETED, "latest", "private"):
        alice.ok("delete_file", file_path=path)
    server.stop()
    return {
        "tokens": tokens,
        "client_id": app.id,
        "refresh_token": connected["refresh_token"],
        "service_secret": next(word for word in service.split() if word.startswith("fgs_")),
        "key": Path(site.env.get("FOLDERGATE_SECRET_KEY_FILE", site.state / "secret.key")).read_text(),
        "verify": site.cli("audit", "verify"),
        "history": site.cli("history", "list").splitlines()[1:],
    }


def dump(site, url):
    if url is None:
        with closing(sqlite3.connect(site.state / "foldergate.db")) as connection:
            return "\n".join(connection.iterdump())
    text = subprocess.check_output([program("pg_dump"), "--inserts", "--no-owner", url], text=True)
    return "\n".join(line for line in text.splitlines() if line and not line.startswith(("--", "\\")))


def make(name, url):
    with tempfile.TemporaryDirectory() as folder, closing(ReleasedSite(folder, url)) as site:
        source = subprocess.check_output(["git", "archive", RELEASE, "app"], cwd=PROJECT)
        subprocess.run(["tar", "-x", "-C", folder], input=source, check=True)
        site.env["PYTHONPATH"] = folder
        (HERE / f"{name}.json").write_text(json.dumps(use(site), indent=2, ensure_ascii=False) + "\n")
        text = dump(site, url)
        for placeholder, value in local_values(site).items():
            text = text.replace(value, placeholder).replace(value.upper(), placeholder)
        (HERE / f"{name}.sql").write_text(text + "\n")


if __name__ == "__main__":
    make("sqlite", None)
    with closing(Postgres()) as postgres:
        make("postgresql", postgres.new_database())
