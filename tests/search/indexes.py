"""Trees large enough to be indexed, and the servers on them."""

from contextlib import suppress
from pathlib import Path

from foldergate.index.client import FEWEST_FILES
from foldergate.index.status import index_status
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


def watches(server):
    """The number of inotify watches that the server's workers hold."""
    count = 0
    for worker in server.workers():
        for handle in Path(f"/proc/{worker.pid}/fdinfo").iterdir():
            with suppress(OSError):  # it has been closed since it was listed
                count += handle.read_text().count("inotify wd:")
    return count
