import os

import pytest

FILES = ["a.py", "src/a.py", "src/deep/b.py", "src/c.ts", "docs/cafe\u0301.md", "build/out.py", ".env", "odd\nname.txt"]


@pytest.fixture(scope="module")
def client(shared_site):
    shared_site.write(dict.fromkeys(FILES, "") | {".gitignore": "build/"})
    for age, name in enumerate(["src/deep/b.py", "a.py", "src/a.py"]):
        os.utime(shared_site.root / name, (0, 1_000_000 - age))
    return shared_site.serve().client()


@pytest.mark.parametrize(
    ("arguments", "paths"),
    [
        ({"pattern": "*.py"}, ["a.py", "src/a.py", "src/deep/b.py"]),
        ({"pattern": "src/**/*.py"}, ["src/a.py", "src/deep/b.py"]),
        ({"pattern": "*.{py,ts}", "directory": "src"}, ["src/a.py", "src/c.ts", "src/deep/b.py"]),
        ({"pattern": "deep/*", "directory": "src"}, ["src/deep/b.py"]),
        ({"pattern": "café.md"}, ["docs/cafe\u0301.md"]),
        ({"pattern": "odd*"}, ["odd\\x0aname.txt"]),
        ({"pattern": ".env"}, []),
        ({"pattern": "out.py"}, []),
        ({"pattern": "out.py", "include_ignored": True}, ["build/out.py"]),
        ({"pattern": "out.py", "directory": "build"}, ["build/out.py"]),
        ({"pattern": "*.py", "newest_first": True}, ["src/deep/b.py", "a.py", "src/a.py"]),
        ({"pattern": "*.py", "newest_first": True, "offset": 1, "max_results": 1}, ["a.py"]),
    ],
    ids=str,
)
def test_finds(client, arguments, paths):
    assert client.ok("find_files", **arguments).splitlines()[:-1] == paths


def test_the_footer_names_the_next_page_or_what_was_skipped(client):
    first = client.ok("find_files", pattern="*.py", max_results=2)
    assert first.endswith("[more files: find_files(same arguments, offset=2)]")
    assert (
        client.ok("find_files", pattern="*.py", offset=2) == "src/deep/b.py\n[1 file from offset 2; skipped 1 ignored]"
    )


def test_mistakes_name_their_fix(client):
    assert "Did you mean src?" in client.error("find_files", pattern="*", directory="srcc")
    assert "never closed" in client.error("find_files", pattern="[a")


@pytest.mark.parametrize(
    ("glob", "advice"),
    [
        ("dee", "put * around it"),
        ("deep", "put / after it"),
        ("src/[id].tsx", r"write \["),
        (r"src\*.py", "separated by /"),
        ("*.py,*.ts", "in braces"),
        ("*.PY", "letter case"),
    ],
)
def test_a_glob_that_selects_nothing_is_told_its_likely_slip(client, glob, advice):
    assert advice in client.ok("find_files", pattern=glob)
    assert advice in client.ok("search_files", pattern="x", file_glob=glob)


def test_a_glob_that_selects_files_gets_no_advice(client):
    assert "file_glob" not in client.ok("search_files", pattern="absent", file_glob="a.py")
    assert client.ok("find_files", pattern="a.py", offset=9) == "[0 files from offset 9; skipped 1 ignored]"


@pytest.mark.parametrize("others", [0, 300], ids=["walked", "indexed"])
def test_ignore_case_is_suggested_only_when_it_would_find_something_that_the_caller_may_read(site, others):
    site.write({f"other/{number}": "" for number in range(others)} | {"Docs/ÜBERSICHT.PDF": "", ".ENV": ""})
    server = site.serve()
    client = (server.wait_for_index() if others else server).client()
    assert "ignore_case=true finds Docs/ÜBERSICHT.PDF" in client.ok("find_files", pattern="*übersicht*")
    for pattern in ("*übersicht*", "*.pdf", "docs/", "!OTHER"):
        assert client.ok("find_files", pattern=pattern, ignore_case=True) == "Docs/ÜBERSICHT.PDF\n[1 file]"
    assert "ignore_case" not in client.ok("find_files", pattern="*.env")
