"""The ranked index follows the disk: a local one at once, and a network share by polling."""

import os
import shutil

import pytest

from tests.support.asking import paths, search, settled, wait_for_ranked_index
from tests.support.mounts import mount_with_fuse
from tests.support.samples import make_docx
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for


def filler(count):
    return {f"filler/{number}.txt": f"nothing much {number}\n" for number in range(count)}


def ready(site, *options):
    server = site.configure(NO_LIMITS + ALLOW_ALL).serve(*options)
    wait_for_ranked_index(server)
    return server


@pytest.mark.parametrize("count", [5, 300], ids=["walked", "watched"])
def test_every_worker_sees_a_change_in_its_next_search(site, count):
    site.write(filler(count) | {"a/note.txt": "heron\n"})
    clients = ready(site, "--workers", "2").client_on_each_worker()

    def found(query):
        first, second = (paths(search(client, query)) for client in clients)
        assert first == second
        return first

    assert found("heron") == ["a/note.txt"]
    for old, new in [("heron", "egret"), ("egret", "stork"), ("stork", "crane")]:  # each of the same size
        site.write({"a/note.txt": f"{new}\n"})
        assert (found(new), found(old)) == (["a/note.txt"], [])
    site.write({"b/c/new.md": "ibis\n"})
    assert found("ibis") == ["b/c/new.md"]
    (site.root / "b").rename(site.root / "d")
    assert found("ibis") == ["d/c/new.md"]
    site.write({".gitignore": "d/\n"})
    assert found("ibis") == []
    (site.root / "a/note.txt").unlink()
    assert found("crane") == []


def test_a_file_that_is_still_being_read_is_counted_and_then_found(site):
    client = ready(site.write(filler(3))).client()
    site.write({f"{number}.docx": make_docx([f"puffin number{number}"]) for number in range(12)})
    assert "still being read" in search(client, "puffin")["note"]  # one search starts on at most eight
    assert len(settled(client, "puffin")["results"]) == 10


def test_the_index_survives_a_restart_and_is_made_again_if_it_is_damaged_or_deleted(site):
    ready(site.write(filler(300) | {"kept.txt": "heron\n", "gone.txt": "heron\n"})).stop()
    [segment] = site.state.glob("cache/index/*/ranked/segment-*")
    (site.root / "gone.txt").unlink()
    site.write({"new.txt": "heron\n"})
    server = ready(site)
    client = server.client()
    assert paths(search(client, "heron")) == ["kept.txt", "new.txt"]
    assert segment.exists()

    segment.write_bytes(b"damaged")
    assert paths(settled(client, "heron")) == ["kept.txt", "new.txt"]
    wait_for(lambda: not segment.exists(), what="a new index")
    shutil.rmtree(site.state / "cache")
    assert paths(settled(client, "heron")) == ["kept.txt", "new.txt"]


def test_a_small_network_share_is_as_fresh_as_a_disk(site):
    behind = mount_with_fuse(site)
    client = ready(site.write(filler(3))).client()
    (behind / "new.txt").write_text("heron\n")
    assert paths(search(client, "heron")) == ["new.txt"]


def test_a_large_network_share_is_polled_and_each_result_is_checked(site):
    behind = mount_with_fuse(site)
    site.write(filler(300) | dict.fromkeys(("edited.txt", "gone.txt", "same.txt", "other.txt"), "heron\n"))
    client = ready(site).client()
    assert len(paths(search(client, "heron"))) == 4

    (behind / "gone.txt").unlink()
    (behind / "other.txt").write_text("egret\n")
    (behind / "edited.txt").write_text("a heron stood\n")
    answer = search(client, "heron")
    assert [result["text"] for result in answer["results"]] == ["heron", "a heron stood"]
    assert "note" not in answer

    (behind / "filler").rename(behind / "moved")
    assert not any(path.startswith("filler/") for path in paths(search(client, "nothing")))

    (behind / "new.txt").write_text("ibis\n")
    wait_for(lambda: paths(search(client, "ibis")) == ["new.txt"], 90, "a poll")

    def note_after_a_long_pause():
        [looked] = site.state.glob("cache/index/*/ranked/looked")
        os.utime(looked, (looked.stat().st_mtime - 600,) * 2)
        return search(client, "ibis").get("note")

    assert "last looked through 10 minutes ago" in wait_for(note_after_a_long_pause)


def test_a_root_that_is_unavailable_is_named_in_the_note_and_comes_back(site):
    site.write({"docs/a.txt": "heron\n", "nas/b.txt": "heron\n"})
    roots = "".join(f'[roots.{name}]\npath = "{site.root / name}"\n' for name in ("docs", "nas"))
    server = site.configure(NO_LIMITS + ALLOW_ALL + roots).serve()
    wait_for_ranked_index(server)
    (site.root / "nas").rename(site.root / "away")
    answer = search(server.client(), "heron")
    assert paths(answer) == ["docs/a.txt"] and "1 folder cannot be opened" in answer["note"]
    (site.root / "away").rename(site.root / "nas")
    assert paths(search(server.client(), "heron")) == ["docs/a.txt", "nas/b.txt"]
