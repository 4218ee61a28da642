"""A deny holds on to its folder."""

import os
import shutil
from contextlib import closing

import pytest

from tests.support.client import RpcError
from tests.support.mounts import mount_with_fuse
from tests.support.oauth import Browser
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT, Site
from tests.support.tools import wait_for

SECRET = "salary-marker"


def policy(*paths, who='"*"', unless='"group:hr"'):
    deny = f"[[rules]]\nwho = [{who}]\nunless = [{unless}]\ndeny = ['read']\npaths = {list(paths)}\n"
    return f'admins = ["carol"]\n[groups]\nhr = ["carol"]\n{ALLOW_ALL}{deny}{NO_LIMITS}{PATIENT}'


def everything_seen(client, path):
    """All that a client is told when it tries each route to a file."""
    folder, _, name = path.rpartition("/")
    seen = [
        client.call("read_file", file_path=path).text,
        client.call("edit_file", file_path=path, old_text="salary", new_text="wage", dry_run=True).text,
        client.call("list_directory", dir_path=folder).text,
        client.ok("list_directory", depth=9),
        client.ok("search_files", pattern="salary"),
        client.call("search_files", pattern="salary", directory=folder).text,
        client.ok("find_files", pattern=name),
        client.call("read_file", file_path=path[:-1]).text,
        *client.complete(f"{folder}/"),
    ]
    for ask in (lambda: client.resource(f"file:///files/{path}"), lambda: client.prompt("code_review", file_path=path)):
        try:
            seen.append(ask())
        except RpcError as error:
            seen.append(error.message)
    return "\n".join(seen).replace(f"No such file or folder: {path}", "")


def assert_kept_out(client, path):
    seen = everything_seen(client, path)
    assert "marker" not in seen and path not in seen, seen


def assert_reads(client, path):
    assert SECRET in client.ok("read_file", file_path=path)
    assert path in client.ok("search_files", pattern="salary")


CASES = {
    "renamed": ("renamed/hr/**", "renamed/hr/pay.md", "renamed/hr", "renamed/people"),
    "parent": ("parent/2026/hr/**", "parent/2026/hr/pay.md", "parent/2026", "parent/old/2026"),
    "bare": ("bare/hr", "bare/hr/deep/pay.md", "bare/hr", "bare/people"),
    "files": ("files/hr/*.md", "files/hr/pay.md", "files/hr", "files/people"),
    "one file": ("one/hr/pay.md", "one/hr/pay.md", "one", "other"),
    "wildcard": ("wild/*/private/**", "wild/a/private/pay.md", "wild/a/private", "wild/a/mine"),
    "any depth": ("**/payroll/**", "deep/x/payroll/pay.md", "deep/x/payroll", "deep/x/wages"),
    "case": ("Case/HR/**", "case/hr/pay.md", "case/hr", "case/people"),
    "signs": ("signs/{hr,legal}/**", "signs/hr/pay.md", "signs/hr", "signs/[old] {a,b} *"),
}


@pytest.fixture(scope="module", params=[0, 300], ids=["walked", "indexed"])
def server(request, tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("moved"))) as site:
        site.write({file: SECRET for _, file, _, _ in CASES.values()})
        site.write({f"filler/{n}.txt": "text" for n in range(request.param)})
        server = site.configure(policy(*(case[0] for case in CASES.values()))).serve("--writable")
        yield server.wait_for_index() if request.param else server


@pytest.mark.parametrize("case", CASES)
def test_a_deny_follows_its_folder_on_every_route(server, case):
    _, file, old, new = CASES[case]
    os.renames(server.site.root / old, server.site.root / new)
    moved = new + file.removeprefix(old)
    assert_kept_out(server.client("bob"), moved)
    assert_reads(server.client("carol"), moved)
    assert server.site.cli("explain", "bob", "read", moved).startswith("denied by rule 2")


@pytest.mark.both_stores
def test_a_rename_while_no_server_runs_is_followed_and_reported_until_the_rule_is_updated(site):
    site.write({"hr/pay.md": SECRET} | {f"filler/{n}.txt": "text" for n in range(300)}).configure(policy("hr/**"))
    site.serve().stop()
    (site.root / "hr").rename(site.root / "people")
    (site.root / "hr").mkdir()
    server = site.serve("--writable").wait_for_index()
    assert "0 matches" in server.client("bob").ok("search_files", pattern="salary")
    assert_kept_out(server.client("bob"), "people/pay.md")

    warning = "rules[2].paths: hr was moved to people"
    wait_for(lambda: warning in server.log)
    assert warning in site.run("check").stderr
    with closing(Browser.signed_in(server, "carol")) as admin:
        assert warning in admin.get("/console").text
    site.configure(policy("people/**"))
    assert "moved" not in site.run("check").stderr


def test_a_folder_that_one_worker_made_is_followed_by_the_others(site):
    server = site.configure(policy("hr/**")).serve("--writable", "--workers", "2")
    bobs = server.client_on_each_worker("bob")
    server.client("carol").ok("write_file", file_path="hr/pay.md", content=SECRET)
    (site.root / "hr").rename(site.root / "people")
    for bob in bobs:
        assert_kept_out(bob, "people/pay.md")


def test_a_deny_that_is_added_while_the_server_runs_follows_too_until_it_is_released(site):
    server = site.write({"hr/pay.md": SECRET}).configure(policy("other/**")).serve("--writable")
    bob = server.client("bob")
    assert_reads(bob, "hr/pay.md")
    site.configure(policy("hr/**"))
    wait_for(lambda: server.events("policy reloaded"))
    (site.root / "hr").rename(site.folder / "outside")
    bob.ok("list_directory")
    (site.folder / "outside").rename(site.root / "back")
    assert_kept_out(bob, "back/pay.md")

    site.cli("release", "hr")
    wait_for(lambda: not bob.call("read_file", file_path="back/pay.md").is_error)
    assert site.audit("--path", "hr")[-1]["operation"] == "admin/release"
    assert "No deny follows" in site.run("release", "hr").stderr


def test_a_deleted_folder_closes_nothing_even_when_its_inode_is_used_again(site):
    server = site.write({"hr/pay.md": "old"}).configure(policy("hr/**")).serve()
    shutil.rmtree(site.root / "hr")
    site.write({f"new{n}/pay.md": SECRET for n in range(20)})
    assert server.client("bob").ok("search_files", pattern="salary").startswith("20 matches")
    assert "moved" not in site.run("check").stderr


@pytest.fixture
def mounted(site):
    return mount_with_fuse(site)


def test_where_identities_cannot_be_trusted_a_vanished_folder_closes_the_root_for_its_people(site, mounted):
    server = site.write({"hr/pay.md": SECRET, "menu.md": "soup"}).configure(policy("hr/**")).serve()
    bob, carol = server.client("bob"), server.client("carol")
    bob.ok("read_file", file_path="menu.md")
    shutil.copytree(mounted / "hr", mounted / "people")
    shutil.rmtree(mounted / "hr")
    for path in ("people/pay.md", "menu.md"):
        assert "No such file" in bob.error("read_file", file_path=path)
    assert "marker" not in bob.call("search_files", pattern="salary").text
    assert_reads(carol, "people/pay.md")
    assert "`foldergate release hr`" in site.run("check").stderr
    wait_for(lambda: "hr has vanished" in server.log)

    site.configure(policy("people/**"))
    wait_for(lambda: not bob.call("read_file", file_path="menu.md").is_error)
    assert bob.call("read_file", file_path="people/pay.md").is_error


def test_a_folder_that_is_renamed_and_replaced_on_such_a_mount_is_followed(site, mounted):
    server = site.write({"hr/pay.md": SECRET}).configure(policy("hr/**")).serve()
    (mounted / "hr").rename(mounted / "people")
    (mounted / "hr").mkdir()
    assert "No such file" in server.client("bob").error("read_file", file_path="people/pay.md")


MOVES = f"""
[auth.providers.corp]
issuer = "https://id.example.com"
audience = "files"
allow_everyone = true
[groups]
hr = ["carol"]
board = []
{ALLOW_ALL}
[[rules]]
who = ["*"]
unless = ["group:hr"]
deny = ["read"]
paths = ["hr/**", "legal/**", "team/hr/**", "sheets/**/*.csv"]
[[rules]]
who = ["*"]
unless = ["group:hr", "group:board"]
deny = ["read"]
paths = ["board/**"]
[[rules]]
who = ["*"]
unless = ["carol"]
deny = ["read"]
paths = ["carol/**"]
"""


@pytest.fixture(scope="module")
def moves(shared_site):
    return shared_site.configure(MOVES).serve("--writable")


@pytest.mark.parametrize(
    ("file", "source", "destination"),
    [
        ("hr/Pay bands/a.md", "hr/Pay bands", "Archive/Pay bands"),
        ("hr/b.md", "hr/b.md", "b.md"),
        ("hr/c.md", "hr/c.md", "board/c.md"),  # the provider may put somebody into that group
        ("sheets/d.csv", "sheets/d.csv", "sheets/d.txt"),
        ("sheets/2026/e.csv", "sheets/2026", "2026"),
    ],
)
def test_a_move_that_would_let_more_people_read_needs_to_be_asked_for(moves, file, source, destination):
    site, carol = moves.site.write({file: SECRET}), moves.client("carol")
    paths = {"source_path": source, "destination_path": destination}
    assert "allow_wider_access" in carol.error("move_file", **paths)
    assert (site.root / file).exists()
    carol.ok("move_file", **paths, allow_wider_access=True)
    assert "allow_wider_access" in str(site.last_success("--user", "carol"))
    assert moves.client("bob").call("read_file", file_path=file.replace(source, destination)).is_error is (
        destination.startswith("board")
    )


@pytest.mark.parametrize(
    ("file", "source", "destination"),
    [
        ("hr/f.md", "hr/f.md", "hr/old/f.md"),
        ("hr/g.md", "hr/g.md", "legal/g.md"),
        ("hr/h.md", "hr/h.md", "carol/h.md"),
        ("open/i.md", "open/i.md", "hr/i.md"),
        ("team/hr/j.md", "team", "Archive/team"),
    ],
)
def test_a_move_that_lets_nobody_in_needs_no_asking(moves, file, source, destination):
    moves.site.write({file: SECRET})
    moves.client("carol").ok("move_file", source_path=source, destination_path=destination)
    assert "allow_wider_access" not in str(moves.site.last_success("--user", "carol"))
    assert "No such file" in moves.client("bob").error("read_file", file_path=file.replace(source, destination))
