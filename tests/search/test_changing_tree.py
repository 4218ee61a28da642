"""A search says so, or is right, when the tree changes under it."""

import subprocess
from concurrent.futures import ThreadPoolExecutor

import pytest
from inotify_simple import INotify, flags

from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT
from tests.support.tools import unavailable


def test_a_folder_that_is_renamed_during_a_search_gives_its_matches_or_a_note(site):
    site.write({f"a/{n}.txt": "needle\n" for n in range(200)} | {"a/0.txt": "hay\n" * 3_000_000})
    site.write({f"b/{n}.txt": "needle\n" for n in range(30)})
    client = site.configure(ALLOW_ALL + NO_LIMITS + PATIENT).serve().client("alice")
    with INotify() as opens, ThreadPoolExecutor(1) as thread:
        opens.add_watch(site.root / "a/0.txt", flags.OPEN)
        search = thread.submit(client.ok, "search_files", pattern="needle", files_only=True, max_results=1000)
        assert opens.read(timeout=60_000)
        (site.root / "b").rename(site.root / "c")
    assert search.result().startswith("229 files") or "moved or deleted during this call" in search.result()


@pytest.mark.parametrize("place", ["mounted", "with space"])
def test_a_bind_mount_that_is_swapped_for_another_folder_of_its_disk_is_searched_afresh(site, place):
    site.write({f"filler/{n}.txt": "" for n in range(300)})
    (point := site.root / place).mkdir()
    for name in ("first", "second"):
        (site.folder / name).mkdir()
        (site.folder / name / "a.txt").write_text(f"{name} needle")
    if subprocess.run(["mount", "--bind", site.folder / "first", point]).returncode:
        unavailable("the right to mount")
    site.cleanup.callback(subprocess.run, ["umount", "--lazy", point], check=True)
    client = site.serve().wait_for_index().client()
    assert "first needle" in client.ok("search_files", pattern="first")
    swap = 'umount --lazy "$1" && mount --bind "$0" "$1"'
    subprocess.run(["sh", "-c", swap, site.folder / "second", point], check=True)
    assert "second needle" in client.ok("search_files", pattern="second")
