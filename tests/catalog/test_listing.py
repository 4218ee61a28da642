"""list_directory, the resources that list, and completions."""

import os
import re

import pytest
from inotify_simple import INotify, flags

from tests.support.client import ERAS, RpcError
from tests.support.site import ALLOW_ALL, NO_LIMITS

ODD_NAMES = [b"caf\xe9.txt", b"two\nlines.txt", b"looks\\x0aescaped.txt", b"back\\slash.txt", b" spaced .txt"]


@pytest.fixture(scope="module")
def server(shared_site):
    site = shared_site.configure(ALLOW_ALL + NO_LIMITS)
    site.write({"project/README.md": "x" * 4200, "project/src/a.py": "", "project/src/deep/b.py": "b"})
    site.write({".gitignore": "*.log\n", "built/.gitignore": "out/\n!keep.log\n"})
    site.write(dict.fromkeys(["built/out/x.o", "built/run.log", "built/keep.log"], ""))
    site.write({f"odd/{os.fsdecode(name)}": f"file {number}\n" for number, name in enumerate(ODD_NAMES)})
    site.write({"cafe\u0301.md": "decomposed\n", "Shot 9.41\u202fAM.txt": "narrow space\n"})
    site.write({f"top{number:03}.txt": "" for number in range(120)})
    for path in site.root.rglob("*"):
        os.utime(path, (1_600_000_000, 1_600_000_000))
    return site.serve()


@pytest.fixture
def client(server):
    return server.client("alice")


def test_folders_come_first_and_levels_in_order(client):
    assert client.ok("list_directory", dir_path="project", depth=3).splitlines() == [
        "[DIR] project/src",
        "[FILE] project/README.md (4.1 KB, 2020-09-13)",
        "[DIR] project/src/deep",
        "[FILE] project/src/a.py (0 B, 2020-09-13)",
        "[FILE] project/src/deep/b.py (1 B, 2020-09-13)",
    ]


def test_ignored_entries_are_counted_and_can_be_asked_for(client):
    assert client.ok("list_directory", dir_path="built").splitlines()[1:] == [
        "[FILE] built/keep.log (0 B, 2020-09-13)",
        "[2 ignored by .gitignore: include_ignored=true shows them]",
    ]
    assert "built/out/x.o" in client.ok("list_directory", dir_path="built", depth=2, include_ignored="true")
    assert "built/out/x.o" in client.ok("list_directory", dir_path="built/out")


@pytest.mark.parametrize("era", ERAS)
def test_odd_names_are_listed_on_one_line_and_can_be_pasted_back(server, era):
    client = server.client("alice", era)
    lines = client.ok("list_directory", dir_path="odd").splitlines()
    paths = [re.fullmatch(r"\[FILE\] (.*) \(7 B, .*\)", line)[1] for line in lines]
    assert {"odd/caf\\xe9.txt", "odd/two\\x0alines.txt"} < set(paths)
    assert sorted(client.ok("read_file", file_path=path)[-1] for path in paths) == list("01234")
    assert sorted(client.complete("odd/")) == sorted(paths)


def test_a_name_that_differs_only_invisibly_is_found(client):
    assert client.ok("read_file", file_path="caf\u00e9.md").endswith("decomposed")
    assert client.ok("read_file", file_path="Shot 9.41 AM.txt").endswith("narrow space")


def test_a_mistake_is_answered_with_the_fix(client):
    assert "Did you mean project/README.md?" in client.error("read_file", file_path="Project/readme.md")
    assert 'list_directory(dir_path="project/src")' in client.error("read_file", file_path="project/src/nothing.rs")
    assert "Use list_directory" in client.error("read_file", file_path="project")
    assert "Use read_file" in client.error("list_directory", dir_path="project/README.md")


def test_a_huge_folder_is_paged(site):
    for number in range(100_000):
        os.close(os.open(f"{site.root}/{number:06}", os.O_CREAT))
    client = site.serve().client()
    first = client.ok("list_directory").splitlines()
    offset = int(re.search(r"offset=(\d+)", first[-1])[1])
    assert offset == len(first) - 1
    assert client.ok("list_directory", offset=offset).startswith(f"[FILE] {offset:06} ")
    assert client.ok("list_directory", offset=99_999).startswith("[FILE] 099999 (0 B, ")

    with INotify() as watch:
        watch.add_watch(site.root, flags.ACCESS | flags.ONLYDIR)
        scans = 0
        for offset in range(500, 20_000, 500):
            assert client.ok("list_directory", offset=offset).startswith(f"[FILE] {offset:06} ")
            scans += any(not event.name for event in watch.read(timeout=0))
    assert scans <= 4
    (site.root / "000000").unlink()
    assert client.ok("list_directory", offset=20_000).startswith("[FILE] 020001 ")
    assert "Use list_directory" in client.error("read_file", file_path="00001x")


def test_pages_of_a_deep_tree_join_up_within_the_size_cap(client, shared_site):
    folders = ["/".join(["deep"] * depth) for depth in range(1, 301)]
    shared_site.write({f"{folders[-1]}/end": ""})
    listed, offset = [], 0
    while offset is not None:
        page = client.ok("list_directory", dir_path="deep", depth=1000, offset=offset)
        assert len(page) <= 32 * 1024
        listed += re.findall(r"^\[(?:DIR|FILE)\] (\S+)", page, re.MULTILINE)
        offset = (more := re.search(r"depth=1000, offset=(\d+)", page)) and int(more[1])
    assert listed == [*folders[1:], f"{folders[-1]}/end"]


def test_resources_are_listed_in_pages_and_each_can_be_read(client):
    first = client.rpc("resources/list")
    second = client.rpc("resources/list", cursor=first["nextCursor"])
    uris = [resource["uri"] for resource in first["resources"] + second["resources"]]
    assert "nextCursor" not in second and len(set(uris)) == len(uris) > 123
    assert uris[:3] == ["file:///project/summary", "file://project/listing", "config://app/settings"]
    assert all(client.rpc("resources/read", uri=uri)["contents"][0]["uri"] == uri for uri in uris[:12])
    assert client.resource("file://project/listing") == client.ok("list_directory")
    assert client.resource("file:///files/project") == client.ok("list_directory", dir_path="project")
    with pytest.raises(RpcError, match="cursor"):
        client.rpc("resources/list", cursor="nonsense")


def test_paths_complete_as_they_are_typed(client):
    assert client.complete("pro") == ["project/"]
    assert client.complete("project/r") == ["project/README.md"]
    assert client.complete("nothing/") == []
    template = {"type": "ref/resource", "uri": "file:///files/{+path}"}
    completion = client.rpc("completion/complete", ref=template, argument={"name": "path", "value": "top"})[
        "completion"
    ]
    assert (len(completion["values"]), completion["total"], completion["hasMore"]) == (100, 120, True)


def test_names_that_look_like_a_way_out_can_be_pasted_back(site):
    names = ["..\\up", "C:\\x", "a\\..\\..\\b"]
    client = site.write({name: f"{number}\n" for number, name in enumerate(names)}).serve().client()
    shown = [line.split()[1] for line in client.ok("list_directory").splitlines()]
    assert [client.ok("read_file", file_path=path)[-1] for path in shown] == ["0", "1", "2"]


def test_the_hint_finds_a_name_among_thousands_like_it(site):
    client = site.write({f"report-{number:05}-final.txt": "" for number in range(6000)}).serve().client()
    assert "Did you mean report-05990-final.txt?" in client.error("read_file", file_path="report-05990-fnial.txt")
