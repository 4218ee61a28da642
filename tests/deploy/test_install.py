"""Foldergate as users get it: installed outside the checkout, and started inside a project of their own."""

import re
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.asking import fetch, settled
from tests.support.oauth import Browser, text_of
from tests.support.samples import make_pdf
from tests.support.tools import PROJECT, program

UV = Path(sys.executable).with_name("uv")
# Each of these would be imported in place of ours, or of Python's, by a process that looked in the working directory.
DECOYS = ["app/__init__.py", "foldergate/__init__.py", "random.py", "multiprocessing.py", "json.py", "sitecustomize.py"]


def run(*command, cwd=None):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and path.suffix != ".pyc"}


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path_factory):
    """The `foldergate` program of a new environment that holds only the declared dependencies."""
    folder = tmp_path_factory.mktemp(request.param)
    source, environment = folder / "source", folder / "environment"
    # Other processes may be writing bytecode, under names that then vanish.
    shutil.copytree(PROJECT / "app", source / "app", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PROJECT / name, source)
    if request.param == "wheel":
        run(UV, "build", "--wheel", "--python", sys.executable, "--out-dir", folder, source)
        [package] = folder.glob("*.whl")
    else:
        git = [program("git"), "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=no"]
        for step in (["init"], ["add", "."], ["commit", "--message", "Start"]):
            run(*git, *step, cwd=source)
        package = f"git+{source.as_uri()}"
    run(UV, "venv", "--python", sys.executable, environment)
    run(UV, "pip", "install", "--python", environment, "--constraint", PROJECT / "deploy/requirements.txt", package)
    [unpacked] = environment.glob("lib/*/site-packages/foldergate")
    assert files_in(unpacked) == files_in(source / "app" / "foldergate"), "templates and data must be installed too"
    shutil.rmtree(source)
    yield environment / "bin" / "foldergate"
    shutil.rmtree(folder)


def test_it_serves_with_two_workers_inside_a_project_that_has_an_app_of_its_own(installed, site, tmp_path, monkeypatch):
    imported = tmp_path / "imported"
    site.write({name: f"open({str(imported)!r}, 'a').write({name!r})\n" for name in DECOYS})
    site.write({"app/views.py": "def index():\n    return 'needle'\n", "terms.pdf": make_pdf([["A needle in a PDF"]])})
    site.write({"lease.pdf": make_pdf(["The rent is due monthly.", "Either party may give three months' notice."])})
    site.write({"costs.csv": "item,cost\nRent,900\nTea,4\n"})
    monkeypatch.setattr("tests.support.site.FOLDERGATE", str(installed))

    server = site.serve("--workers", "2", cwd=site.root)
    token = run(installed, "token", "create", "owner", *site.flags, cwd=site.root).strip()

    for client in server.client_on_each_worker():
        assert "A needle in a PDF" in client.ok("read_file", file_path="terms.pdf")
        found = client.ok("search_files", pattern="ne+dle")
        assert "app/views.py" in found and "terms.pdf" in found
        assert "def index" in client.ok("outline_file", file_path="app/views.py")
        assert "904" in client.ok("query_table", file_path="costs.csv", sql="SELECT sum(cost) FROM t")

    best = settled(client, "how much notice must a party give")["results"][0]
    assert "three months" in best["text"] and "three months" in fetch(client, best["id"])["text"]
    assert best["url"].startswith(f"{server.base_url}/files/lease.pdf?") and "page=2" in best["url"]
    with closing(Browser.signed_in(server, "owner")) as browser:
        assert "three months" in text_of(browser.get(best["url"]))

    page = server.http.get(re.search(r"http://\S+", server.banner.partition("Sign in")[2])[0])
    assert (page.status_code, "<form" in page.text) == (200, True)
    assets = re.findall(r'<link[^>]* href="([^"]+\.css[^"]*)"', page.text)
    assert assets and all(server.http.get(asset).status_code == 200 for asset in assets)

    assert "0 failed" in run(installed, "doctor", server.url, "--token", token, cwd=site.root)
    assert server.stop() == 0
    assert not imported.exists(), imported.read_text()
