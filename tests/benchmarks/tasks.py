"""Ordinary tasks in Django and a team folder: the calls and bytes that each takes here and on the official server.

Bytes are what passes through a model's context: the arguments, and the text of each reply. The copy that the peer
repeats in `structuredContent` is not counted. Foldergate's calls use only the question and earlier replies. The peer
gets hindsight: the smallest `head` or `tail` that holds the answer, and how often a symbol occurs. The jobs of
`office_tasks` follow, without the peer.
"""

import ast
import base64
import os
import random
import re
import shutil
import statistics
import tomllib
from contextlib import closing

from tests.benchmarks import office_tasks
from tests.benchmarks.common import big_log, django, print_table, temporary_site, verdict
from tests.benchmarks.documents import prose
from tests.benchmarks.meter import Meter
from tests.benchmarks.peers.filesystem import FilesystemServer
from tests.support.samples import make_docx, make_image, make_notebook, make_pdf, make_xlsx
from tests.support.site import ALLOW_ALL, NO_LIMITS

LARGEST_CONTEXT = 1_000_000  # bytes; about 250,000 tokens


class Task:
    """A task is done when every one of its `answers` has been in a reply."""

    def is_done(self, seen):
        assert self.answers
        return all(answer in seen for answer in self.answers)

    def theirs(self, peer):
        """One read of as little of `path` as the peer can be asked for."""
        lines = (self.root / self.path).read_bytes().split(b"\n")
        wanted = [self._line_of(answer.encode(), lines) for answer in self.answers]
        window = {}
        if None not in wanted:
            head, tail = lines[: max(wanted) + 1], lines[min(wanted) :]
            window = {"head": len(head)} if sum(map(len, head)) < sum(map(len, tail)) else {"tail": len(tail)}
        peer.call("read_text_file", path=self.path, **window)

    @staticmethod
    def _line_of(answer, lines):
        return next((number for number, line in enumerate(lines) if answer in line), None)


class Orientation(Task):
    title = "Get oriented in a repository"

    def __init__(self, root):
        project = tomllib.loads((root / "pyproject.toml").read_text())["project"]
        folders = [path.name for top in (root, root / "django") for path in top.iterdir() if path.is_dir()]
        needs = [re.match(r"\w+", requirement)[0] for requirement in project["dependencies"]]
        self.answers = [project["description"], *needs, *folders]

    def ours(self, server):
        server.resource("file:///project/summary")
        server.call("list_directory")
        server.call("list_directory", dir_path="django")

    def theirs(self, peer):
        peer.call("list_directory", path=".")
        peer.call("read_text_file", path="pyproject.toml")
        peer.call("list_directory", path="django")


class Setting(Task):
    title = "Find a setting's definition and uses"
    name = "DATA_UPLOAD_MAX_MEMORY_SIZE"

    def __init__(self, root):
        lines = (line for path in (root / "django").rglob("*.py") for line in path.read_text().split("\n"))
        self.answers = [line.strip() for line in lines if self.name in line]

    def ours(self, server):
        server.call("search_files", pattern=self.name, directory="django", file_glob="*.py")

    def theirs(self, peer):
        """It searches names only, so every use is known only once every module has been read."""
        paths = peer.call("search_files", path="django", pattern="**/*.py").split("\n")
        peer.call("read_multiple_files", paths=["django/" + path.rpartition("/files/django/")[2] for path in paths])


class Method(Task):
    title = "Read one method of a 2,700-line file"
    path = "django/db/models/query.py"

    def __init__(self, root):
        self.root, source = root, (root / self.path).read_text()
        [method] = (node for node in ast.walk(ast.parse(source)) if getattr(node, "name", "") == "get_or_create")
        self.answers = list(filter(None, source.split("\n")[method.lineno - 1 : method.end_lineno]))

    def ours(self, server):
        hit = server.call("search_files", pattern=r"def get_or_create\b", directory=self.path)
        first, last = map(int, re.search(r"@ \S+ (\d+)-(\d+)", hit).groups())
        server.call("read_file", file_path=self.path, start_line=first, max_lines=last - first + 1)


class Log(Task):
    title = "The last three errors of a 200 MB log"
    path = "team/service.log"

    def __init__(self, root):
        self.root = root
        os.link(big_log(), root / self.path)
        with big_log().open() as log:
            self.answers = [line.strip() for line in log if "ERROR" in line][-3:]

    def ours(self, server):
        server.call("search_files", pattern="ERROR", directory=self.path, from_end=True, max_results=3)


class Rename(Task):
    title = "Rename a symbol in three files"
    old, new = "UnreadablePostError", "UnreadableBodyError"
    paths = ("django/http/__init__.py", "django/http/request.py", "django/middleware/csrf.py")

    def __init__(self, root):
        self.root = root
        self.before = {path: (root / path).read_text() for path in self.paths}

    def ours(self, server):
        for path in self.paths:
            server.call("edit_file", file_path=path, old_text=self.old, new_text=self.new, replace_all=True)

    def theirs(self, peer):
        for path, text in self.before.items():
            peer.call("edit_file", path=path, edits=[{"oldText": self.old, "newText": self.new}] * text.count(self.old))

    def is_done(self, seen):
        """Judged on the disk, which is then put back for the other server."""
        after = {path: (self.root / path).read_text() for path in self.paths}
        for path, text in self.before.items():
            assert self.old in text
            (self.root / path).write_text(text)
        return after == {path: text.replace(self.old, self.new) for path, text in self.before.items()}


class Lookup(Task):
    """One fact in one file. The question gives `pattern`, which does not hold the answer."""

    def __init__(self, root, title, name, content, pattern, answer, **options):
        self.root, self.title, self.path, self.answers = root, title, f"team/{name}", [answer]
        self.search = {"pattern": pattern, "ignore_case": True, **options}
        (root / self.path).write_bytes(content)

    def ours(self, server):
        server.call("search_files", directory=self.path, **self.search)


def lookups(root):
    rng = random.Random(1)

    pages = [prose(rng, 45) for _ in range(40)]
    pages[22] += "\nEither party may terminate after 45 working days."
    yield Lookup(root, "Answer from a PDF", "contract.pdf", make_pdf(pages), "terminate", "45 working days")

    blocks = [block for number in range(30) for block in (f"## Section {number}", prose(rng, 8))]
    blocks.insert(31, [["Leave", "Allowance"], ["Sick", "10 days"], ["Parental", "26 weeks"]])
    yield Lookup(root, "Answer from a DOCX", "handbook.docx", make_docx(blocks), "parental", "26 weeks")

    rows = [["Item", "Cost"], *([f"Part {number}", rng.randrange(1000)] for number in range(2000))]
    rows.insert(1200, ["Office rent", 48250])
    yield Lookup(root, "Answer from a sheet", "budget.xlsx", make_xlsx({"2026": rows}), "rent", "48250")

    image = base64.b64encode(make_image((80, 80), "PNG")).decode()
    plot = {"output_type": "display_data", "metadata": {}, "data": {"image/png": image}}
    cells = [cell for n in range(6) for cell in (("markdown", prose(rng, 3)), ("code", f"plot(runs[{n}])", plot))]
    cells.insert(6, ("code", "report(model)", "accuracy: 0.9137\n"))
    yield Lookup(root, "Answer from a notebook", "model.ipynb", make_notebook(cells), "accuracy", "0.9137")

    library = (root / "django/contrib/admin/static/admin/js/vendor/jquery/jquery.min.js").read_bytes()
    at, url = library.index(b";", len(library) // 2), "https://api.example.com/v2/orders"
    bundle = library[:at] + f';fetch("{url}")'.encode() + library[at:]
    yield Lookup(root, "Find a URL in minified JavaScript", "app.min.js", bundle, "https?://", url)


def attempt(task, way, client):
    meter = Meter(client)
    way(meter)
    return meter if task.is_done(meter.seen) else None


def total_row(title, pairs):
    ours, theirs = (sum(pair[side].bytes for pair in pairs) for side in (0, 1))
    return [title, len(pairs), f"{ours:,}", f"{theirs:,}", f"{theirs / ours:,.1f}x", verdict(theirs >= 10 * ours)]


def main():
    with temporary_site() as site:
        root = site.root
        shutil.copytree(django(), root, dirs_exist_ok=True)
        (root / "team").mkdir()
        tasks = [Orientation(root), Setting(root), Method(root), Log(root), Rename(root), *lookups(root)]
        client = site.configure(ALLOW_ALL + NO_LIMITS).serve("--writable").client()
        with closing(FilesystemServer(root)) as peer:
            results = [(attempt(task, task.ours, client), attempt(task, task.theirs, peer)) for task in tasks]

    def cells(meter):
        return [meter.calls, f"{meter.bytes:,}"] if meter else ["no answer", ""]

    print_table(
        ["Task", "Foldergate calls", "bytes", "Official server calls", "bytes", "Fewer bytes"],
        [
            [task.title, *cells(ours), *cells(theirs), f"{theirs.bytes / ours.bytes:,.1f}x" if ours and theirs else ""]
            for task, (ours, theirs) in zip(tasks, results, strict=True)
        ],
    )
    both = [pair for pair in results if all(pair)]
    print_table(
        ["Total", "Tasks", "Foldergate bytes", "Official server bytes", "Fewer bytes", "At least 10x"],
        [
            total_row("Tasks that both can do", both),
            # Two huge replies decide the first total, and no model could take either in.
            total_row("Of those, under 1 MB on both", [pair for pair in both if pair[1].bytes < LARGEST_CONTEXT]),
        ],
    )
    print(f"Median of the tasks that both can do: {statistics.median(t.bytes / o.bytes for o, t in both):.1f}x\n")
    office_tasks.main()
    failed = [task.title for task, (ours, _) in zip(tasks, results, strict=True) if not ours]
    assert not failed, f"Foldergate gave no right answer to: {failed}"
