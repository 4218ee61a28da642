"""Plain text through read_file."""

import os
import random
import re
import sys
from pathlib import Path

import pytest

from foldergate.catalog.lines import fitted_lines
from foldergate.disk.files import OpenFile
from foldergate.workspace import text as text_module
from foldergate.workspace.reading import read_window
from foldergate.workspace.text import Text

CSV = "name;city;note\r\nJosé;São Paulo;“déjà vu”\r\nZoë;Köln;5 €\r\n"


def test_a_window_has_a_header_numbers_and_the_next_call(shared_site, client):
    shared_site.write({"three.txt": "a\nb\nc\n", "empty.txt": ""})
    assert re.fullmatch(
        r"three.txt lines 1-2 of 3 version=\w{12}\n1\ta\n2\tb\n"
        r"\[1 more line: read_file\(start_line=3\), or outline_file]",
        client.ok("read_file", file_path="three.txt", max_lines="2", start_line=None),
    )
    assert client.ok("read_file", file_path="three.txt", start_line=-1).endswith("\n3\tc")
    assert "the file has 3 lines" in client.error("read_file", file_path="three.txt", start_line=4)
    assert "the file has 3 lines" in client.error("read_file", file_path="three.txt", start_line=9, start_column=2)
    assert "empty.txt is empty" in client.ok("read_file", file_path="empty.txt")


def test_an_unknown_parameter_lists_the_valid_ones(client):
    assert "file_path, max_lines, start_line, start_column" in client.error("read_file", file_path="a", offset=938)


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("utf-8", None),
        ("utf-8-sig", "utf-8 with BOM"),
        ("utf-16", "utf-16le with BOM"),
        ("cp1252", "windows-1252 (guessed)"),
    ],
)
def test_any_usual_encoding_gives_clean_text_and_an_unusual_one_is_named(read, client, encoding, label):
    assert read("people.csv", CSV.encode(encoding)) == CSV.splitlines()
    header = client.ok("read_file", file_path="people.csv").split("\n")[0]
    assert header.partition(" encoding=")[2] == (label or "")
    assert client.resource("file:///files/people.csv") == CSV


def test_lines_end_only_at_line_feeds(read):
    assert read("odd.txt", "a\fb\u2028c\n\x1b[31md\x1b[0m\n") == ["a\fb\u2028c", "\x1b[31md\x1b[0m"]


def test_lines_end_at_cr_only_in_a_file_that_has_no_line_feed(read, client):
    assert read("mac.md", "# One\ra\r# Two\r") == ["# One", "a", "# Two"]
    assert client.ok("outline_file", file_path="mac.md") == "1-2 # One\n3-3 # Two"
    assert read("progress.log", "10%\r100%\ndone\r!") == ["10%\r100%", "done\r!"]
    rows = "".join(f"{number},x\r" for number in range(1, 300_001))
    assert read("mac.csv", rows, start_line=299_999) == ["299999,x", "300000,x"]
    assert read("late.csv", rows + "\nend", start_line=2) == ["end"]


def test_a_name_is_found_in_either_unicode_form(shared_site, client):
    shared_site.write({"cafe\u0301.md": "menu"})
    assert client.ok("read_file", file_path="caf\u00e9.md").endswith("menu")


def test_a_minified_line_is_cut_and_continued(shared_site, client):
    line = "".join(f"é{number};" for number in range(250_000))
    shared_site.write({"app.min.js": line})
    column, seen = 1, ""
    for _ in range(3):
        reply = client.ok("read_file", file_path="app.min.js", start_column=column)
        assert len(reply.encode()) <= 32 * 1024
        _, body, footer = reply.split("\n")
        seen += body.removeprefix("1\t")
        column = int(re.search(r"start_column=(\d+)", footer)[1])
    assert len(seen) > 60_000
    assert line.startswith(seen)


def peak_memory(server):
    status = Path(f"/proc/{server.workers()[0].pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+) kB", status)[1]) * 1024


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a process's peak memory")
def test_any_range_of_a_huge_log_is_read_in_little_memory(site):
    with (site.root / "huge.log").open("wb") as log:
        for _ in range(140):
            log.write((b"x" * 127 + b"\n") * 8192)
        for _ in range(60):
            log.write("a line with no end 😀 ".encode() * 43_691)
        log.write("\nthe last line: é\n".encode())
    server = site.write({"small.txt": "é"}).serve()
    client = server.client()
    client.ok("read_file", file_path="small.txt")
    before = server.workers()[0].memory_info().rss
    assert "\n800000\txxx" in client.ok("read_file", file_path="huge.log", start_line=800_000)
    assert "no end 😀" in client.ok("read_file", file_path="huge.log", start_line=1146881, start_column=50_000_000)
    assert client.ok("read_file", file_path="huge.log", start_line=-1).endswith("\n1146882\tthe last line: é")
    assert peak_memory(server) - before < 30 * 10**6
    (site.root / "huge.log").unlink()


def test_following_the_windows_gives_the_same_lines_as_a_plain_split(tmp_path, monkeypatch):
    monkeypatch.setattr(text_module, "BLOCK_BYTES", 64)
    rng, path = random.Random(1), tmp_path / "sample"

    def render(shown):
        return f"{shown.next_line or 0} {shown.next_column or 1}\n{shown.numbered}"

    for _ in range(300):
        lines = [
            "".join(rng.choices("ab é€😀\u0a0a\t", k=rng.choice([0, 3, 20, 150]))) for _ in range(rng.randint(1, 12))
        ]
        line_end = rng.choice(["\n", "\r\n"])
        content = line_end.join(lines) + (rng.choice(["", line_end]) if lines[-1] else line_end)
        path.write_bytes(("\ufeff" + content).encode(rng.choice(["utf-8", "utf-16-le", "utf-16-be"])))
        limits = {"max_lines": rng.randint(1, 6), "max_length": rng.randint(20, 400)}
        first = line = rng.randint(1, len(lines))
        column, seen = 1, {}
        with OpenFile("sample", os.open(path, os.O_RDONLY), path.stat()) as file:
            while True:
                window = read_window(Text(file), lambda: None, start_line=line, start_column=column, **limits)
                page = fitted_lines(window, limits["max_length"], render)
                assert len(page.encode()) <= limits["max_length"] and window.total == len(lines)
                footer, *rows = page.split("\n")
                for number, _, piece in (row.partition("\t") for row in rows):
                    seen[int(number)] = seen.get(int(number), "") + piece
                line, column = map(int, footer.split())
                if not line:
                    break
        assert seen == dict(enumerate(lines[first - 1 :], first))
