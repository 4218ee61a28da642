"""Where changes cannot be watched, answers stay right and the log says why. Each server has namespaces of its own."""

import os
import subprocess
import sys
import threading

import psutil
import pytest

from foldergate.config.loading import Launch
from foldergate.disk.tree import Tree
from foldergate.index.client import Index
from tests.search.indexes import FILLER, found
from tests.support.site import FOLDERGATE, Server
from tests.support.tools import program, wait_for

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="the index needs inotify")

UNSHARE = ["--user", "--map-root-user", "--mount"]


def serve_apart(site, preparation):
    """A server whose kernel limits and mounts the shell command `preparation` has changed, for it alone."""
    if subprocess.run([program("unshare"), *UNSHARE, "sh", "-c", preparation], cwd=site.root).returncode:
        pytest.skip("this system does not let a user have namespaces")
    command = [program("unshare"), *UNSHARE, "sh", "-c", f'{preparation} && exec "$@"', "sh"]
    command += [FOLDERGATE, "serve", *site.folders, *site.flags, "--port", "0"]
    server = Server(site, command, site.folder / "apart", {}, site.root)
    site.cleanup.callback(server.kill)
    return server.wait_until_ready()


def inside(server, script):
    command = [program("nsenter"), "--target", str(server.process.pid), "--user", "--mount", "--preserve-credentials"]
    subprocess.run([*command, "sh", "-c", f'cd "$0" && {script}', server.site.root], check=True)


def assert_changes_are_seen(server):
    site, client = server.site, server.client()
    for path in (site.root / "filler/0/0.txt", site.root / "filler/5/298.txt"):
        before = path.stat()
        with path.open("r+") as file:
            file.write("walrus")
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    site.write({"filler/5/new/a.txt": "walrus"})
    assert found(client, "walrus") == ["filler/0/0.txt", "filler/5/298.txt", "filler/5/new/a.txt"]


def test_the_watch_limit(site):
    server = serve_apart(site.write(FILLER), "echo 4 > /proc/sys/user/max_inotify_watches")
    server.wait_for_index()
    assert "max_user_watches" in server.events("search walks some folders each time")[0]["reason"]
    assert_changes_are_seen(server)


def test_no_inotify_instance_is_left(site):
    server = serve_apart(site.write(FILLER), "echo 0 > /proc/sys/user/max_inotify_instances")
    wait_for(lambda: "changes cannot be watched" in server.log, 60)
    assert_changes_are_seen(server)


def test_a_mount_of_a_kind_not_known_to_be_local_is_scanned(site):
    (site.write(FILLER).root / "share").mkdir()
    server = serve_apart(site, "mount -t ramfs none share")
    assert "mount cannot be watched" in wait_for(lambda: server.events("search index"))[0]["reason"]
    assert_changes_are_seen(server)
    inside(server, "echo narwhal > share/a.txt")
    assert found(server.client(), "narwhal") == ["share/a.txt"]


def test_a_mount_over_an_indexed_folder_is_seen(site):
    server = serve_apart(site.write(FILLER), "true")
    server.wait_for_index()
    inside(server, "mount -t tmpfs none filler/0 && echo narwhal > filler/0/a.txt")
    assert found(server.client(), "narwhal|number 0$") == ["filler/0/a.txt"]
    wait_for(lambda: "a file system was mounted" in server.log)


def test_a_system_without_inotify_scans(site, monkeypatch):
    settings = Launch(None, (site.write(FILLER).root,), flags={"state_dir": site.state}).settings()
    index = Index(settings, Tree(settings.roots), sign=None)
    with monkeypatch.context() as patched:
        patched.setattr(sys, "platform", "darwin")
        index.tend(threading.Event())
    assert index.status[:2] == ("scanning", "this system has no inotify")
    assert index.current() == (None, [""])


def test_newest_first_keeps_a_file_whose_time_cannot_be_read(site):
    site.write({"closed/a.txt": "", "z.txt": ""})
    (site.root / "closed").chmod(0o444)
    site.cleanup.callback((site.root / "closed").chmod, 0o755)
    # Without capabilities, modes bind root too.
    server = serve_apart(site, 'set -- setpriv --bounding-set -all "$@" && command -v setpriv >/dev/null')
    assert server.client().ok("find_files", pattern="*", newest_first=True) == "z.txt\nclosed/a.txt\n[2 files]"
