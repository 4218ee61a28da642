import os
import shutil
import tempfile
from pathlib import Path

import pytest

from tests.changes.sandbox import everything_in, version_in
from tests.support.site import ALLOW_ALL


def move(sandbox, source, destination):
    return sandbox.ok("move_file", source_path=source, destination_path=destination)


def refused_move(sandbox, source, destination):
    return sandbox.refused("move_file", source_path=source, destination_path=destination)


def test_a_file_moves_into_new_folders_and_keeps_its_version(sandbox):
    sandbox.put("a", "one")
    version = sandbox.version("a")
    assert version_in(move(sandbox, "a", "x/y/b")) == version
    assert everything_in(sandbox.folder) == {"x": None, "x/y": None, "x/y/b": b"one"}


def test_a_folder_moves_with_all_in_it(sandbox):
    sandbox.put("a/b/c", "one")
    (sandbox / "a/link").symlink_to("b/c")
    move(sandbox, "a", "z/")
    assert everything_in(sandbox.folder) == {"z": None, "z/b": None, "z/b/c": b"one", "z/link": "b/c"}


@pytest.mark.parametrize("source", ["a", "folder"])
@pytest.mark.parametrize("destination", ["b", "empty", "dangling", "hard"])
def test_a_move_never_overwrites(sandbox, source, destination):
    os.link(sandbox.put("a", "one"), sandbox / "hard")
    sandbox.put("b", "two")
    sandbox.put("folder/c", "three")
    (sandbox / "empty").mkdir()
    (sandbox / "dangling").symlink_to("nothing")
    assert "exists" in refused_move(sandbox, source, destination)


def test_a_move_into_a_folder_is_told_the_whole_path(sandbox):
    sandbox.put("a", "one")
    (sandbox / "there").mkdir()
    assert f'destination_path="{sandbox.name}/there/a"' in refused_move(sandbox, "a", "there")
    assert f'destination_path="{sandbox.name}/new/a"' in refused_move(sandbox, "a", "new/")


def test_a_link_moves_and_its_target_stays(sandbox):
    sandbox.put("real", "one")
    (sandbox / "link").symlink_to("real")
    move(sandbox, "link", "moved")
    assert everything_in(sandbox.folder) == {"real": b"one", "moved": "real"}


def test_a_folder_cannot_move_into_itself(sandbox):
    sandbox.put("a/b/c", "one")
    (sandbox / "link").symlink_to("a/b")
    assert "into itself" in refused_move(sandbox, "a", "a/b/new/a")
    assert "into itself" in refused_move(sandbox, "a", "link/a")
    assert "are both" in refused_move(sandbox, "a", "./a")


def test_a_name_can_change_in_letter_case_alone(sandbox):
    sandbox.put("docs/readme.md", "one")
    move(sandbox, "docs/readme.md", "docs/README.md")
    move(sandbox, "docs", "Docs")
    assert everything_in(sandbox.folder) == {"Docs": None, "Docs/README.md": b"one"}


def test_a_file_moves_between_disks_but_a_folder_does_not(site):
    if not Path("/dev/shm").is_dir() or Path("/dev/shm").stat().st_dev == site.root.stat().st_dev:
        pytest.skip("there is no second file system to move to")
    other = Path(tempfile.mkdtemp(dir="/dev/shm"))
    site.cleanup.callback(shutil.rmtree, other)
    roots = f'[roots.here]\npath = "{site.root}"\nwritable = true\n[roots.there]\npath = "{other}"\nwritable = true\n'
    site.configure(roots + ALLOW_ALL).write({"run.sh": "one", "folder/a": "two"})
    (site.root / "run.sh").chmod(0o750)
    client = site.serve().client()

    client.ok("move_file", source_path="here/run.sh", destination_path="there/bin/run.sh")
    assert "another disk" in client.error("move_file", source_path="here/folder", destination_path="there/new/folder")
    assert everything_in(other) == {"bin": None, "bin/run.sh": b"one"}
    assert everything_in(site.root) == {"folder": None, "folder/a": b"two"}
    assert (other / "bin/run.sh").stat().st_mode & 0o777 == 0o750
