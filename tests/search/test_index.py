"""The index changes how fast a search is and nothing else."""

import mmap
import os
import random
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import psutil
import pytest

from tests.search.indexes import FILLER, found, indexed, wait_until_kept, watches
from tests.support import samples
from tests.support.site import ALLOW_ALL, NO_LIMITS, Site
from tests.support.tools import pause, program, wait_for

pytestmark = pytest.mark.skipif(not psutil.LINUX, reason="the index needs inotify")

WORDS = ["amber_fox", "Brisk_Owl", "café_crème", "delta42", "ember_gale", "frosty_pine", "straße", "quartz_veil"]
# What a page may have, and what a person types for it.
TYPED = {"buyer’s\xa0ﬁnal": "buyer's final", "notice\n  period": "notice period", "main\xadtenance": r"\bmaintenance"}
NAMES = ["a", "b", "a.c", "b.log", "c.txt", "é.txt", "hr", "x.private", "k.pem"]
RULES = """
[[rules]]
who = ["bob"]
deny = ["read"]
paths = ["**/hr/**", "**/*.private"]
"""


def index_files(site, pattern):
    return sorted(site.state.glob(f"cache/index/*/{pattern}"))


def scanning_twin(site, folder):
    """A server of the same files that cannot keep an index, because a file lies where its folder should be."""
    folder.mkdir()
    twin = Site(folder)
    site.cleanup.callback(twin.close)
    twin.root = site.root
    twin.configure(site.config.read_text())
    (twin.state / "cache").mkdir(mode=0o700, parents=True)
    twin.state.chmod(0o700)
    (twin.state / "cache" / "index").touch()
    return twin.serve()


def change_something(rng, root, outside):
    entries = sorted(path for path in root.rglob("*") if "filler" not in path.parts)
    folders = [root, *(path for path in entries if path.is_dir() and not path.is_symlink())]
    files = [path for path in entries if path.is_file() and not path.is_symlink() and path.name != ".gitignore"]
    new = rng.choice(folders) / rng.choice(NAMES)
    text = " ".join([*rng.sample(WORDS, 2), rng.choice([*TYPED])]) + "\n"
    action = rng.choice(
        ["write"] * 4 + ["folder", "same size", "append", "move", "remove", "ignore", "link", "hard link"]
    )
    if action == "ignore":
        (rng.choice(folders) / ".gitignore").write_text("\n".join(rng.sample(["*.log", "b/", "!b.log", "/a", "#"], 2)))
    elif action in ("same size", "append", "hard link") and files:
        file = rng.choice(files)
        before = file.stat()
        if action == "hard link":
            os.link(file, file := rng.choice(folders) / str(rng.random()))
        with file.open("ab" if action == "append" else "r+b") as stream:
            stream.write(text.encode()[: before.st_size or None])
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif action == "remove" and entries:
        rng.choice(entries).rename(outside / str(rng.random()))
    elif os.path.lexists(new):
        return
    elif action == "move" and entries and not new.is_relative_to(source := rng.choice(entries)):
        source.rename(new)
    elif action == "folder":
        (new / "a").mkdir(parents=True)
        (new / "a" / "c.txt").write_text(text)
    elif action == "link":
        new.symlink_to("c.txt")
    else:
        new.write_bytes(
            rng.choice([text.encode(), text.encode(), text.encode("utf-16"), text.encode() + b"\0\1\2" * 99])
        )


def random_call(rng, root):
    folders = [str(path.relative_to(root)) for path in sorted(root.iterdir()) if path.is_dir()]
    shared = {"directory": rng.choice(["", "", "", *folders]), "max_results": rng.choice([3, 100, 100])}
    shared["include_ignored"] = rng.random() < 0.2
    glob = rng.choice(["*.txt", "*.{c,log}", "!*.txt", "!a", "a/**", "**/a/*", "[ab]*", "é*", "a/"])
    if rng.random() < 0.25:
        return "find_files", {"pattern": glob, **shared}
    word, other = rng.sample(WORDS, 2)
    pattern = rng.choice([word, word, f"(?i){word.upper()}", f"{word}|{other}", rf"\b{word[:5]}\w+", r"\d\d$"])
    if rng.random() < 0.3:
        pattern = rng.choice([*TYPED.values()])
    options = rng.choice([{}, {}, {}, {"file_glob": glob}, {"from_end": True}, {"offset": 2}, {"files_only": True}])
    return "search_files", {"pattern": pattern, **shared, **options}


def test_index_and_scan_agree_straight_after_any_change(site):
    rng = random.Random(1)
    outside = site.folder / "outside"
    outside.mkdir()
    site.configure(NO_LIMITS + ALLOW_ALL + RULES).write(FILLER)
    for _ in range(150):
        change_something(rng, site.root, outside)
    server, twin = indexed(site, "--workers", "2"), scanning_twin(site, site.folder / "twin")
    pairs = [(client, twin.client(user)) for user in ("alice", "bob") for client in server.client_on_each_worker(user)]
    for _ in range(4):
        tables = index_files(site, "table-*")
        for _ in range(60):
            change_something(rng, site.root, outside)
            tool, arguments = random_call(rng, site.root)
            with_index, without = rng.choice(pairs)
            assert with_index.call(tool, **arguments) == without.call(tool, **arguments), (tool, arguments)
        # Not for the sake of the searches: the next round is to start from a new table, with nothing pending.
        wait_for(lambda tables=tables: index_files(site, "table-*") != tables, 90, "a refresh")
    assert [event["state"] for event in twin.events("search index")] == ["scanning"]


def test_the_index_spares_reading_and_covers_documents_and_encodings(site):
    from inotify_simple import INotify, flags

    site.write(FILLER | {"a.pdf": samples.make_pdf(["zebra crossing"]), "b.csv": "Zebra crème\r\n".encode("utf-16")})
    client = indexed(site).client()
    with INotify() as opened:
        for folder in (site.root / "filler").iterdir():
            opened.add_watch(folder, flags.OPEN)

        def files_opened():
            return len({event.name for event in opened.read(timeout=0) if event.name})

        assert found(client, "(?i)zebra (crossing|crème)") == ["a.pdf", "b.csv"]
        assert files_opened() < len(FILLER) / 4
        assert found(client, r"\d{9}") == []  # no index can narrow this down
        assert files_opened() == len(FILLER)


def test_each_kind_of_change_to_indexed_files_is_seen_at_once(site):
    site.write(FILLER | {"a/same.txt": "badger", "b/old/x.txt": "otter", "c/x.log": "stoat", "c/x.tmp": "stoat"})
    client = indexed(site.write({"c/.gitignore": "*.log", "d/.gitignore": "out/", "d/out/x.txt": "mink"})).client()
    before = (site.root / "a/same.txt").stat()
    site.write({"a/same.txt": "walrus"})
    os.utime(site.root / "a/same.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found(client, "walrus") == ["a/same.txt"]
    site.write({"d/out/deep/x.txt": "mink"})
    assert found(client, "mink") == []
    assert found(client, "mink|otter", include_ignored=True) == ["b/old/x.txt", "d/out/deep/x.txt", "d/out/x.txt"]
    site.write({"new/deep/x.txt": "otter"})
    (site.root / "b/old").rename(site.root / "b/renamed")
    assert found(client, "otter") == ["b/renamed/x.txt", "new/deep/x.txt"]
    assert found(client, "stoat") == ["c/x.tmp"]
    site.write({"c/.gitignore": "*.tmp"})
    assert found(client, "stoat") == ["c/x.log"]


def test_only_folders_are_watched_and_by_one_worker(site):
    server = indexed(site.write(FILLER), "--workers", "2")
    assert watches(server) == len([site.root, *site.root.glob("filler"), *site.root.glob("filler/*")])


def test_a_write_through_a_hard_link_is_seen_at_once_or_if_that_is_new_and_outside_by_the_sweep(site):
    site.write(FILLER | {"old.txt": "", "new.txt": "", "a.txt": ""})
    os.link(site.root / "old.txt", site.folder / "old")
    client = indexed(site).client()
    (site.folder / "old").write_text("walrus")
    assert found(client, "walrus") == ["old.txt"]
    os.link(site.root / "a.txt", site.root / "filler/b.txt")
    (site.root / "filler/b.txt").write_text("otter")
    assert found(client, "otter") == ["a.txt", "filler/b.txt"]
    wait_until_kept(site)
    os.link(site.root / "new.txt", site.folder / "new")
    (site.folder / "new").write_text("badger")
    (site.root / "unrelated").mkdir()  # brings the sweep forward
    wait_for(lambda: found(client, "badger") == ["new.txt"])


def test_a_checkout_of_thousands_of_files_is_seen(site):
    def git(*words):
        subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@b", *words], cwd=site.root, check=True)

    git("init", "-qb", "first")
    for branch in ("first", "second"):
        git("checkout", "-qB", branch)
        site.write({f"src/{n % 40}/{n}.txt": f"{branch}_{n}_branch" for n in range(2000)})
        git("add", ".")
        git("commit", "-qm", branch)
    server = indexed(site)
    assert server.events("search index progress")[0]["files"] == 2000
    client = server.client()
    for branch, gone in (("first", "second"), ("second", "first")):
        git("checkout", "-q", branch)
        assert found(client, f"{branch}_1999_|{gone}_") == ["src/39/1999.txt"]


def test_changes_are_seen_when_the_keeper_hangs_its_queue_overflows_or_it_dies_and_is_replaced(site):
    first, second = indexed(site.write(FILLER)), indexed(site)
    assert watches(first) and not watches(second)
    client, (keeper,) = second.client(), first.workers()
    pause(keeper)
    for count in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text())):
        os.utime(site.root / f"filler/0/{count % 2}.txt")
    site.write({"filler/3/150.txt": "walrus"})
    assert found(client, "walrus") == ["filler/3/150.txt"]
    keeper.resume()
    assert found(client, "walrus") == ["filler/3/150.txt"]
    wait_for(lambda: "changes came faster than they could be read" in first.log)
    first.kill()
    site.write({"filler/3/151.txt": "narwhal"})
    assert found(client, "narwhal") == ["filler/3/151.txt"]
    wait_until_kept(site)
    assert watches(second)
    assert found(client, "narwhal") == ["filler/3/151.txt"]


def test_a_replaced_root_is_seen(site):
    client = indexed(site.write(FILLER)).client()
    site.root.rename(site.folder / "before")
    site.write({"filler/0/0.txt": "walrus"})
    assert found(client, "walrus|number") == ["filler/0/0.txt"]


def test_a_restart_keeps_the_index_and_sees_what_changed_meanwhile(site):
    # So many that the newest files, which are read again in case of mmap, are a small share.
    site.write({f"{copy}/{name}": text for copy in "xyz" for name, text in FILLER.items()} | {"a.txt": "walrus"})
    indexed(site).stop()
    segments = index_files(site, "segment-*")
    before = (site.root / "a.txt").stat()
    site.write({"a.txt": "badger"})
    os.utime(site.root / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert found(indexed(site).client(), "badger") == ["a.txt"]
    assert set(segments) < set(index_files(site, "segment-*"))


def test_a_damaged_index_is_not_believed_and_is_rebuilt(site):
    server = indexed(site.write(FILLER | {"a.txt": "walrus"}))
    client = server.client()
    damages = [
        lambda file: file.write_bytes(bytes(file.stat().st_size)),
        lambda file: file.write_bytes(b""),
        lambda _: shutil.rmtree(site.state / "cache"),
    ]
    for damage in damages:
        (segment,) = index_files(site, "segment-*")
        damage(segment)
        assert found(client, "walrus") == ["a.txt"]
        wait_for(lambda old=segment: index_files(site, "segment-*") not in ([], [old]), 60, "a new index")
        wait_until_kept(site)
        assert found(client, "walrus") == ["a.txt"]


def test_the_sweep_finds_a_write_through_mmap(site):
    site.write(FILLER | {"a.txt": "badger"})
    with (site.root / "a.txt").open("r+b") as file, mmap.mmap(file.fileno(), 0) as memory:
        client = indexed(site).client()
        memory[:] = b"walrus"
        (site.root / "unrelated").mkdir()  # brings the sweep forward
        wait_for(lambda: found(client, "walrus") == ["a.txt"])


def test_a_document_that_could_not_be_read_is_found_once_it_is_mended(site):
    client = indexed(site.write(FILLER | {"scan1.pdf": "x", "scan2.pdf": "x"})).client()
    assert "2 unreadable" in client.ok("search_files", pattern="mended")
    site.write({"scan1.pdf": samples.make_pdf(["mended"])})
    assert found(client, "mended") == ["scan1.pdf"]


def test_a_repository_inside_another_is_not_under_the_outer_rules(site):
    site.write(FILLER | {".gitignore": "*.log", "a.log": "stoat", "lib/deep/a.log": "stoat", "old/a.log": "stoat"})
    client = indexed(site.write({"old/.git": "gitdir: ../.git/modules/old"})).client()
    assert found(client, "stoat") == ["old/a.log"]
    (site.root / "lib/.git").mkdir()
    (site.root / "old/.git").unlink()
    assert found(client, "stoat") == found(client, "stoat", directory="lib/deep") == ["lib/deep/a.log"]


def test_state_inside_the_root_and_named_roots_are_indexed_apart(site):
    site.state = site.root / "one" / "state"
    site.write({f"one/{name}": text for name, text in FILLER.items()} | {"two/a.txt": "number 7\n"})
    site.configure('[roots.one]\npath = "files/one"\n[roots.two]\npath = "files/two"\n' + ALLOW_ALL)
    client = indexed(site).client()
    site.write({"two/b.txt": "number 7\n"})
    assert found(client, "number 7$") == ["one/filler/0/7.txt", "two/a.txt", "two/b.txt"]
    assert client.ok("search_files", pattern="SQLite").endswith(f"[searched {len(FILLER) + 2} files]")


PATTERNS = [
    *[r"getaddrinfo", r"(?i)content-TYPE", r"def \w+_(error|close)\(", r"\bself\.[a-z]{14,}\b", r"^\s*raise \w+$"],
    *[r"[^\x00-\x7f]", r"\d{4}-\d\d", r"(?:un)?quote_plus", r"TODO|XXX|FIXME", r"no such thing anywhere", r"\s+$"],
]


def test_a_real_tree_gives_what_ripgrep_gives(site):
    library = Path(sysconfig.get_path("stdlib"))
    for package in ("asyncio", "email", "http", "urllib", "xml", "encodings", "multiprocessing", "importlib", "json"):
        shutil.copytree(library / package, site.root / package, ignore=shutil.ignore_patterns("__pycache__"))
    site.write({".gitignore": "cp*.py\n/xml/dom/\n!cp437.py\n"} | FILLER)
    client = indexed(site.configure(NO_LIMITS + ALLOW_ALL)).client()
    for pattern in PATTERNS:
        command = [program("rg"), "--no-config", "--no-require-git", "--no-ignore-parent", "--no-ignore-global"]
        command += ["--hidden", "--sort=path", "-n", "-e", pattern, "."]
        output = subprocess.run(command, cwd=site.root, capture_output=True, encoding="utf-8").stdout
        ours, offset = [], ["0"]
        while offset:
            _, *lines, footer = client.ok("search_files", pattern=pattern, offset=offset[0], max_results=500).split(
                "\n"
            )
            for line in lines:
                if re.match(r"\d+:", line):
                    ours.append(f"./{path}:{line}")  # noqa: F821 (a path comes before its hits)
                elif not line.startswith("@ "):
                    path = line  # noqa: F841
            offset = re.findall(r"offset=(\d+)", footer)
        assert ours == output.split("\n")[:-1], (pattern, sys.version)
