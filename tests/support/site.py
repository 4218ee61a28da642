"""A folder to serve, its configuration and state, and real servers on them."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import httpx2
import psutil
from click.testing import CliRunner

from foldergate.cli.main import main
from foldergate.config.loading import Launch
from foldergate.store.database import Store
from tests.support.client import MODERN, TIMEOUT, Client
from tests.support.tools import pause, wait_for

FOLDERGATE = str(Path(sys.executable).with_name("foldergate"))

ALLOW_ALL = """
[[rules]]
who = ["*"]
allow = ["read", "write", "delete"]
paths = ["**"]
"""
NO_LIMITS = """
[limits]
requests_per_minute = 100_000_000
bytes_per_hour = "100TiB"
concurrent_calls = 256
"""
# To follow NO_LIMITS, where calls must queue or compute for longer than a busy machine can promise.
PATIENT = "call_timeout_seconds = 140\n"


class Site:
    """`root` is served as the top of the tree, unless the configuration has [roots]."""

    def __init__(self, folder, database_url=None):
        self.folder = Path(folder)
        self.root = self.folder / "files"
        self.root.mkdir(exist_ok=True)
        self.state = self.folder / "state"
        self.config = None
        self.env = {"XDG_STATE_HOME": str(self.folder / "home")}
        self.cleanup = ExitStack()
        self._servers = 0
        if database_url:
            key = self.folder / "key"
            key.write_text(os.urandom(32).hex())
            self.env |= {"FOLDERGATE_DATABASE_URL": database_url, "FOLDERGATE_SECRET_KEY_FILE": str(key)}

    def write(self, files):
        """Make files under the root from {path: text or bytes}."""
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def configure(self, toml):
        """Use a configuration file. Without one, the only user with access is `owner`."""
        self.config = self.folder / "foldergate.toml"
        draft = self.config.with_suffix(".draft")  # a running server must never see the file empty
        draft.write_text(toml)
        draft.replace(self.config)
        return self

    @property
    def folders(self):
        return [] if self.config and "[roots" in self.config.read_text() else [str(self.root)]

    @property
    def flags(self):
        return ["--state-dir", str(self.state), *(["--config", str(self.config)] if self.config else [])]

    def run(self, *arguments, input=None):
        """Run an administration command in this process; the result has exit_code, stdout and stderr."""
        folders = [word for folder in self.folders for word in ("--dir", folder)]
        return CliRunner().invoke(
            main, [*arguments, *self.flags, *folders], input=input, env=self.env, catch_exceptions=False
        )

    def cli(self, *arguments, input=None):
        """The output of a command that must succeed."""
        result = self.run(*arguments, input=input)
        assert result.exit_code == 0, result.output
        return result.stdout

    def token(self, user="owner", *options):
        return self.cli("token", "create", user, *options).strip()

    def audit(self, *filters):
        return [json.loads(line) for line in self.cli("audit", "list", "--json", *filters).splitlines()]

    def last_success(self, *filters):
        """The very last row may be a count of earlier refusals, which a worker writes once a minute."""
        return [row for row in self.audit(*filters) if row["outcome"] == "ok"][-1]

    def settings(self):
        with CliRunner().isolation(env=self.env):
            return Launch(self.config, tuple(map(Path, self.folders)), flags={"state_dir": self.state}).settings()

    def store(self):
        """The site's store, for tests that tamper with it or move its clocks."""
        return self.cleanup.enter_context(closing(Store(self.settings())))

    def serve(self, *options, port=0, env=None, cwd=None):
        """Start `foldergate serve` with extra options such as "--writable" or "--workers", "2"."""
        self._servers += 1
        command = [FOLDERGATE, "serve", *self.folders, *self.flags, "--port", str(port), *options]
        server = Server(self, command, self.folder / f"server-{self._servers}", env or {}, cwd or self.folder)
        self.cleanup.callback(server.kill)
        return server.wait_until_ready()

    def close(self):
        self.cleanup.close()


class Server:
    def __init__(self, site, command, output, env, cwd):
        self.site = site
        self._stdout, self._stderr = output.with_suffix(".out"), output.with_suffix(".log")
        self._tokens = {}
        with self._stdout.open("wb") as stdout, self._stderr.open("wb") as stderr:
            self.process = subprocess.Popen(
                command, stdout=stdout, stderr=stderr, env=os.environ | site.env | env, cwd=cwd, start_new_session=True
            )
        self._worker_count = int(command[command.index("--workers") + 1]) if "--workers" in command else 1

    def wait_until_ready(self):
        def started():
            assert self.process.poll() is None, self.log
            return len(self.events("worker ready")) >= self._worker_count

        wait_for(started, 90, "the server to start")
        self.port = self.events("worker ready")[0]["port"]
        self.base_url = f"http://127.0.0.1:{self.port}"
        self.url = f"{self.base_url}/mcp"
        self.http = self.site.cleanup.enter_context(
            httpx2.Client(base_url=self.base_url, timeout=TIMEOUT, trust_env=False, verify=False)
        )
        return self

    @property
    def banner(self):
        return self._stdout.read_text()

    @property
    def log(self):
        return self._stderr.read_text()

    def events(self, name):
        return [json.loads(line) for line in re.findall(rf'^\{{.*"event":"{name}".*\}}$', self.log, re.MULTILINE)]

    def wait_for_index(self, seconds=120):
        wait_for(lambda: [e["state"] for e in self.events("search index")][-1:] == ["ready"], seconds, "the index")
        return self

    def workers(self):
        pids = [event["pid"] for event in self.events("worker ready")]
        return [psutil.Process(pid) for pid in pids if psutil.pid_exists(pid)]

    def client(self, user="owner", era=MODERN, token=None):
        """A client with its own connection. It acts as `user`, unless it is given a `token` ("" for none)."""
        if token is None:
            token = self._tokens[user] = self._tokens.get(user) or self.site.token(user)
        return self.site.cleanup.enter_context(closing(Client(self.url, token, era)))

    def client_on_each_worker(self, user="owner", era=MODERN):
        """One client for each worker. The others are paused while it connects, so that only one can accept it."""
        workers = self.workers()
        clients = [self.client(user, era) for _ in workers]  # first, as a paused worker may hold the store's lock
        for worker, client in zip(workers, clients, strict=True):
            with ExitStack() as paused:
                for other in workers:
                    if other is not worker:
                        paused.callback(other.resume)
                        pause(other)
                client.http.get(f"{self.base_url}/healthz").raise_for_status()
        return clients

    def stop(self):
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        """kill -9 of the server and every process in its group."""
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
