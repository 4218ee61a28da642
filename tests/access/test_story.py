"""The trail says what happened to each path, and tells one file's story."""

import io
import time
import zipfile
from contextlib import closing
from datetime import UTC, datetime

import pytest
from sqlalchemy import select

from foldergate.access import audit, path_index
from foldergate.access.record import CallRecord
from foldergate.access.trail import Filter
from foldergate.store.tables.audit import audit_paths
from foldergate.web.search import search_trail
from tests.support.samples import make_xlsx
from tests.support.site import ALLOW_ALL, NO_LIMITS, Site
from tests.web.trail import add_to_trail

RULES = f"""{ALLOW_ALL}
[[rules]]
who = ["bob"]
deny = ["read"]
paths = ["hr/**"]
{NO_LIMITS}
[[limits.overrides]]
who = ["terse"]
max_result_bytes = 2048
"""


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with closing(Site(tmp_path_factory.mktemp("site"), url)) as site:
        yield site.write({"hr/pay/2026.txt": "salaries\n"}).configure(RULES).serve("--writable")


def story(site, path, *filters):
    """What each call did to the file, under the names that it had."""
    lines = site.cli("audit", "list", "--file", path, *filters).splitlines()
    return [tuple(line.split("  ")[3:5]) for line in lines]


def test_each_tool_says_what_it_did_with_a_file(server):
    server.site.write({"kinds/a.txt": "a walrus\nanother walrus\n", "kinds/b.txt": "other\n"})
    client, path = server.client("alice"), "kinds/a.txt"
    calls = [
        ("read_file", {"file_path": path}, "content shown"),
        ("fetch", {"id": path}, "content shown"),
        ("compare_files", {"file_path": "kinds/b.txt", "other_path": path}, "content shown"),
        ("search_files", {"pattern": "walrus", "directory": "kinds"}, "content shown"),
        ("search_files", {"pattern": "walrus", "directory": path}, "content shown"),
        ("search_files", {"pattern": "walrus", "directory": "kinds", "files_only": True}, "name listed"),
        ("search_files", {"pattern": "walrus", "directory": "kinds", "offset": 9}, "matches counted"),
        ("search_files", {"pattern": "penguin", "directory": path}, None),
        ("list_directory", {"dir_path": "kinds"}, "name listed"),
        ("find_files", {"pattern": "kinds/a.*"}, "name listed"),
        ("list_changes", {"directory": "kinds"}, "name listed"),
        ("copy_file", {"source_path": "kinds", "destination_path": "copies"}, "content copied"),
        ("edit_file", {"file_path": path, "old_text": "another", "new_text": "one", "dry_run": True}, "content shown"),
        ("edit_file", {"file_path": path, "old_text": "another", "new_text": "one"}, "changed"),
        ("undo_changes", {"since": "1h", "directory": "kinds"}, "changed"),
        ("delete_file", {"file_path": path}, "changed"),
        ("restore_file", {"file_path": path}, "changed"),
    ]
    for tool, arguments, _ in calls:
        client.ok(tool, **arguments)
    client.error("read_file", file_path=path, start_line=99)
    client.error("write_file", file_path=path, content="", expected_version="0123456789ab")
    expected = [(tool, f"{path} ({kind})" if kind else path) for tool, _, kind in calls]
    assert story(server.site, path) == [*expected, ("read_file", path), ("write_file", path)]
    assert story(server.site, path, "--kind", "changed") == expected[-4:]
    assert story(server.site, "copies/a.txt") == [("copy_file", "copies/a.txt (changed)")]


def test_a_failed_edit_that_quotes_the_file_has_shown_its_content(server):
    server.site.write({"quoted.txt": "The fee is 90.\n"})
    assert "90" in server.client("alice").error("edit_file", file_path="quoted.txt", old_text="THE FEE", new_text="x")
    assert story(server.site, "quoted.txt") == [("edit_file", "quoted.txt (content shown)")]


def test_workbooks_and_members_of_an_archive_have_stories(server):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("in/note.txt", "inside\n")
    server.site.write({"box.zip": packed.getvalue(), "costs.xlsx": make_xlsx({"Costs": [["Item"], ["Ink"]]})})
    client = server.client("alice")
    client.ok("read_file", file_path="box.zip/in/note.txt")
    client.ok("move_file", source_path="box.zip", destination_path="crate.zip")
    client.ok("edit_cells", file_path="costs.xlsx", values="Paper")
    expected = [("read_file", "box.zip/in/note.txt (content shown)"), ("move_file", "box.zip (moved to crate.zip)")]
    assert story(server.site, "crate.zip") == story(server.site, "crate.zip/in/note.txt") == expected
    client.ok("query_table", file_path="cost*.xlsx", sql="SELECT * FROM t")
    assert story(server.site, "costs.xlsx") == [
        ("edit_cells", "costs.xlsx (changed)"),
        ("query_table", "costs.xlsx (content shown)"),
    ]


@pytest.mark.parametrize("call", [("list_directory", {"dir_path": "many"}), ("find_files", {"pattern": "many/*"})])
def test_names_that_did_not_fit_are_not_recorded_as_listed(server, call):
    names = [f"many/file-{number:03}.txt" for number in range(300)]
    server.site.write(dict.fromkeys(names, ""))
    answer = server.client("terse").ok(call[0], **call[1])
    recorded = server.site.last_success("--user", "terse")["paths"][1:]
    assert recorded == [name for name in names if name in answer]
    assert 0 < len(recorded) < len(names)


def test_a_story_follows_moves_of_the_file_and_of_its_folders(server):
    server.site.write({"drafts/x/plan.txt": "one\n", "drafts/x/other.txt": "two\n"})
    client = server.client("mover")
    client.ok("read_file", file_path="drafts/x/plan.txt")
    client.ok("move_file", source_path="drafts/x/plan.txt", destination_path="drafts/x/Final.txt")
    client.ok("write_file", file_path="drafts/x/plan.txt", content="another file\n")
    client.error("move_file", source_path="drafts/x/other.txt", destination_path="drafts/x/Final.txt")
    client.ok("move_file", source_path="drafts", destination_path="done")
    client.ok("read_file", file_path="done/x/Final.txt")
    client.ok("read_file", file_path="done/x/other.txt")
    folder_move = ("move_file", "drafts (moved to done)")
    expected = [
        ("read_file", "drafts/x/plan.txt (content shown)"),
        ("move_file", "drafts/x/plan.txt (moved to drafts/x/Final.txt)"),
        ("move_file", "drafts/x/Final.txt"),
        folder_move,
        ("read_file", "done/x/Final.txt (content shown)"),
    ]
    assert story(server.site, "done/x/Final.txt") == story(server.site, "./drafts/x/Final.txt") == expected
    assert story(server.site, "done/x/plan.txt") == [("write_file", "drafts/x/plan.txt (changed)"), folder_move]

    client.ok("undo_changes", since="1h")
    client.ok("read_file", file_path="drafts/x/plan.txt")
    after_undoing = story(server.site, "drafts/x/plan.txt")
    assert [step for step in after_undoing[:-2] if step in expected] == expected
    assert [operation for operation, _ in after_undoing[-2:]] == ["undo_changes", "read_file"]


def test_a_story_holds_reads_and_denials_through_links(server):
    (server.site.root / "shortcut").symlink_to("hr/pay/2026.txt")
    (server.site.root / "door").symlink_to("hr")
    for path in ("shortcut", "door/pay/2026.txt", "hr/pay/2026.txt"):
        server.client("alice").ok("read_file", file_path=path)
        assert "hr/" not in server.client("bob").error("read_file", file_path=path).replace(path, "")
    for kind, user in [("shown", "alice"), ("denied", "bob")]:
        assert [row["user"] for row in server.site.audit("--file", "hr/pay/2026.txt", "--kind", kind)] == [user] * 3
    assert story(server.site, "shortcut") == [
        ("read_file", "shortcut (content shown)"),
        ("read_file", "shortcut (denied)"),
    ]


def test_a_name_with_brackets_or_braces_is_that_name(server):
    names = ["Budget [final].txt", "Budget f.txt", "q [1]/{a,b}.txt", "q 1/a.txt"]
    add_to_trail(server.site, [CallRecord("read_file", "typist", paths=[name]) for name in names])

    def found(*filters):
        return [row["paths"][0] for row in server.site.audit("--user", "typist", *filters)]

    assert found("--path", names[0]) == found("--file", names[0]) == names[:1]
    assert found("--path", names[2]) == found("--path", "q [1]/**") == found("--file", names[2]) == [names[2]]
    assert found("--path", "Budget [a-f]*") == [names[1]]


def test_from_and_to_are_whole_days_in_utc(server):
    start = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0).timestamp() - 9 * 86_400
    day = time.strftime("%Y-%m-%d", time.gmtime(start))
    times = {"after": 86_400, "last": 86_399.9, "before": -0.1, "first": 0}
    add_to_trail(server.site, [CallRecord(name, "dated", time=start + seconds) for name, seconds in times.items()])

    def found(*filters):
        return {row["operation"] for row in server.site.audit("--user", "dated", *filters)}

    assert found("--from", day, "--to", day) == {"first", "last"}
    assert found("--from", day) == {"first", "last", "after"}
    assert found("--to", day) == {"before", "first", "last"}
    assert "not a date" in server.site.run("audit", "list", "--to", "31.3.2026").stderr
    assert "ends before" in server.site.run("audit", "list", "--from", day, "--to", "2001-01-01").stderr


@pytest.mark.both_stores
def test_rows_without_kinds_are_read_by_their_operation(site):
    records = [
        CallRecord("read_file", paths=["a/x.txt"]),
        CallRecord("search_files", paths=[".", "a/x.txt"]),
        CallRecord("console/explain", paths=["a/x.txt"]),
        CallRecord("read_file", paths=["link"], outcome="denied", reason="leads to a/x.txt: denied by rule 2 (a/**)"),
        CallRecord("move_file", paths=["a", "b"]),
        CallRecord("move_file", paths=["door/x.txt", "b/x.txt", "y.txt"]),
    ]
    store = site.store()
    with store.write() as connection:
        audit.append(store, connection, [record.row() | {"access": ""} for record in records])
    kinds = [row["access"][-1] for row in site.audit("--file", "y.txt")]
    assert kinds == ["shown", "shown", "named", "denied", "moved", "moved"]


@pytest.mark.both_stores
def test_a_long_story_is_whole_and_pruning_takes_its_index_along(site):
    ages = [9] * 5300 + [0] * 3
    add_to_trail(site, [CallRecord("read_file", paths=["a.txt"], time=time.time() - age * 86_400) for age in ages])
    store = site.store()
    hurried = search_trail(store, Filter(file="a.txt"), 50, seconds=0)
    assert (hurried.rows, hurried.is_indexing) == ([], True)
    assert [row["id"] for row in site.audit("--file", "a.txt")] == list(range(1, 5304))
    audit.prune(store, time.time() - 86_400)
    assert path_index.catch_up(store, 60)
    with store.read() as connection:
        assert sorted(connection.scalars(select(audit_paths.c.row_id))) == [5301, 5302, 5303]
    assert len(site.audit("--file", "a.txt")) == 3
