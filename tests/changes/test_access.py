import os
from contextlib import closing

import pytest

from tests.changes.sandbox import everything_in
from tests.support.site import NO_LIMITS, Site

RULES = """
[roots.team]
path = "files"
writable = true

[roots.archive]
path = "archive"

[[rules]]
who = ["*"]
allow = ["read"]
paths = ["**"]

[[rules]]
who = ["*"]
allow = ["write", "delete"]
paths = ["team/work/**", "team/notes/**/*.md", "archive/**"]

[[rules]]
who = ["alice"]
deny = ["read"]
paths = ["**/hr/**", "**/*.private", "team/work/shop/prices"]

[[rules]]
who = ["alice"]
deny = ["delete"]
paths = ["**/keep.txt"]
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("access"))) as site:
        (site.folder / "archive").mkdir()
        site.state = site.root / "work" / "ops" / "state"
        site.configure(RULES + NO_LIMITS).write(
            {
                "readme": "one",
                "notes/a.md": "one",
                "work/a": "one",
                "work/hr/pay": "one",
                "work/mixed/plain": "one",
                "work/mixed/deep/plan.private": "one",
                "work/app/.env": "one",
                "work/kept/keep.txt": "one",
                "work/draft/prices": "one",
                "work/config/gh": "one",
            }
        )
        links = {
            "work/outside": site.folder / "escaped",
            "work/up": "../..",
            "work/to_pay": "hr/pay",
            "work/to_nothing": "hr/nothing",
            "work/to_readme": "../readme",
            "shortcut": "work/a",
        }
        for name, target in links.items():
            (site.root / name).symlink_to(target)
        yield site.serve()


@pytest.fixture
def refused(server):
    """Makes a call as alice that must be recorded as denied and change nothing, and returns its message."""
    client, site = server.client("alice"), server.site

    def state():
        return {k: v for k, v in everything_in(site.root).items() if "ops/state" not in k}, os.listdir(site.folder)

    def call(tool, **arguments):
        before = state()
        message = client.error(tool, **arguments)
        assert state() == before
        assert site.audit()[-1]["outcome"] == "denied"
        return message

    return call


@pytest.mark.parametrize(
    "path",
    [
        "team/work/hr/pay",
        "team/work/hr/nothing",
        "team/work/HR/new/file",
        "team/work/mixed/deep/plan.private",
        "team/work/mixed/deep/plan.private/under",
        "team/work/mixed/deep/other.private",
        "team/work/app/.env",
        "team/work/app/.git/hooks/pre-commit",
        "team/work/ops/state/secret.key",
        "team/work/.foldergate-tmp-x",
        "team/work/up/escaped",
        "team/readme",
        "team/new",
        "team/notes/new/b.md",
        "archive/new",
        "nowhere/new",
    ],
)
def test_a_denied_destination_answers_alike_whatever_is_there(refused, path):
    assert {
        refused("write_file", file_path=path, content="one"),
        refused("move_file", source_path="team/work/a", destination_path=path),
        refused("restore_file", file_path=path),
    } == {f"You may not write {path}. Nothing was changed."}


@pytest.mark.parametrize("link", ["work/outside", "work/to_pay", "work/to_nothing", "work/to_readme", "shortcut"])
def test_writing_through_a_link_needs_both_its_name_and_its_target(refused, link):
    path = f"team/{link}"
    assert refused("write_file", file_path=path, content="x") == f"You may not write {path}. Nothing was changed."
    refused("edit_file", file_path=path, old_text="one", new_text="two")


@pytest.mark.parametrize(
    ("tool", "parameter", "rest"),
    [
        ("edit_file", "file_path", {"old_text": "one", "new_text": "two", "dry_run": True}),
        ("edit_cells", "file_path", {"values": "1"}),
        ("delete_file", "file_path", {}),
        ("move_file", "source_path", {"destination_path": "team/work/mine"}),
    ],
)
def test_a_denied_file_answers_as_a_missing_one(server, refused, tool, parameter, rest):
    hidden = refused(tool, **{parameter: "team/work/app/.env"}, **rest)
    missing = server.client("alice").error(tool, **{parameter: "team/work/app/.xyz"}, **rest)
    assert hidden == missing.replace(".xyz", ".env")


@pytest.mark.parametrize("folder", ["mixed", "app", "ops", "kept"])
def test_a_folder_that_holds_what_the_caller_may_not_delete_stays(refused, folder):
    message = refused("move_file", source_path=f"team/work/{folder}", destination_path="team/work/mine")
    assert "You may not move all" in message
    assert not any(name in message for name in ("private", ".env", "state", "keep.txt"))


@pytest.mark.parametrize(("folder", "destination"), [("draft", "shop"), ("config", ".config")])
def test_a_folder_cannot_land_where_a_file_in_it_may_not_be_written(refused, folder, destination):
    message = refused("move_file", source_path=f"team/work/{folder}", destination_path=f"team/work/{destination}")
    assert "You may not move all" in message


def test_a_move_needs_delete_on_its_source(refused):
    assert "may not delete" in refused("move_file", source_path="team/readme", destination_path="team/work/mine")


def test_a_folder_that_only_looks_empty_is_not_deleted(server):
    assert "not empty" in server.client("alice").error("delete_file", file_path="team/work/app")


def test_a_file_is_made_in_an_existing_folder_that_may_not_itself_be_written(server):
    server.client("alice").ok("write_file", file_path="team/notes/b.md", content="one")
    assert (server.site.root / "notes/b.md").read_text() == "one"


def test_the_history_of_a_denied_path_is_out_of_reach(server, refused):
    server.site.write({"work/hr/old": "secret"})
    server.client("bob").ok("delete_file", file_path="team/work/hr/old")
    (server.site.root / "work/to_old").symlink_to("hr/old")
    for path in ("team/work/hr/old", "team/work/to_old"):
        assert refused("restore_file", file_path=path) == f"You may not write {path}. Nothing was changed."


def test_a_token_without_the_write_scope_changes_nothing(server):
    client = server.client(token=server.site.token("bob", "--scope", "files:read"))
    assert not {"write_file", "edit_file", "move_file", "delete_file", "restore_file"} & set(client.tools())
    response = client.post("tools/call", {"name": "delete_file", "arguments": {"file_path": "team/work/a"}})
    assert response.status_code == 403
    assert (server.site.root / "work/a").exists()
