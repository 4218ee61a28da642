"""Trees large enough to be indexed, and the servers on them."""

import os
from contextlib import suppress
from pathlib import Path

import psutil

from foldergate.workspace.search.index import FEWEST_FILES, index_status
from tests.support.tools import wait_for

FILLER = {f"filler/{n // 50}/{n}.txt": f"filler number {n}\n" * 20 for n in range(FEWEST_FILES + 50)}


def indexed(site, *options):
    return site.serve(*options).wait_for_index()


def wait_until_kept(site):
    """Asks the keeper itself, since a server's log can lag behind it."""
    settings = site.settings()
    wait_for(lambda: index_status(settings).state == "ready", 120, "the index")


def found(client, pattern, **options):
    return client.ok("search_files", pattern=pattern, files_only=True, max_results=1000, **options).splitlines()[1:-1]


def keepers(server):
    """The server's processes that watch the tree."""

    def is_inotify(handle):
        with suppress(OSError):  # it has been closed since it was listed
            return os.readlink(handle) == "anon_inode:inotify"

    def is_watching(process):
        with suppress(OSError):
            return any(map(is_inotify, Path(f"/proc/{process.pid}/fd").iterdir()))

    # Not their descendants: a helper that a keeper is just starting has all its handles.
    owners = {psutil.Process(server.process.pid), *server.workers()}
    return [child for owner in owners for child in owner.children() if is_watching(child)]
