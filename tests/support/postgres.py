"""A real PostgreSQL server in a temporary folder."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support.proxy import make_certificate
from tests.support.tools import free_port, unavailable


class Postgres:
    """With `tls` it takes only TLS, for the name localhost, and `certificate` is the file to trust."""

    def __init__(self, tls=False):
        on_path = shutil.which("initdb")
        found = [Path(on_path)] if on_path else sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
        self._programs = found[-1].resolve().parent if found else unavailable("PostgreSQL")
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="foldergate-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()
        self._run("initdb", "--auth=trust", "--username=test", "--encoding=UTF8", "--no-sync")
        if tls:
            self._require_tls()
        self.start()

    def _require_tls(self):
        data = self._folder / "data"
        self.certificate = make_certificate(data / "server.pem")
        self.certificate.chmod(0o600)
        if self._user:
            shutil.chown(self.certificate, self._user)
        (data / "postgresql.auto.conf").write_text("ssl=on\nssl_cert_file='server.pem'\nssl_key_file='server.pem'\n")
        (data / "pg_hba.conf").write_text("hostssl all all 127.0.0.1/32 trust\n")

    def _run(self, name, *arguments):
        command = [self._programs / name, "--pgdata", self._folder / "data", *arguments]
        subprocess.run(command, check=True, capture_output=True, user=self._user, cwd=self._folder)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "-o", options)

    def stop(self):
        """Stop at once, as in a crash."""
        self._run("pg_ctl", "stop", "--wait", "--mode=immediate")

    def new_database(self, options=""):
        name, server = f"test_{uuid.uuid4().hex}", f"postgresql://test@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return f"{server}/{name}"

    def close(self):
        self.stop()
        shutil.rmtree(self._folder)
