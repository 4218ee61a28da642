"""The trail, the overview and a person's recent activity, in Chromium."""

import io
import re
import time
from contextlib import closing

import openpyxl
import pytest

from foldergate.access.record import CallRecord
from tests.support.client import ERAS
from tests.support.site import ALLOW_ALL, NO_LIMITS, Site
from tests.support.workbooks import resaved
from tests.web.looks import check_looks
from tests.web.trail import add_to_trail

SETTINGS = f"""admins = ["root"]
{ALLOW_ALL}
[[rules]]
who = ["bob"]
deny = ["read"]
paths = ["hr/**"]
{NO_LIMITS}"""
BUDGET = "team/Budget [final].txt"
FILES = {BUDGET: "a walrus\n", "team/Budget f.txt": "other\n", "hr/pay.txt": "salaries\n"}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with closing(Site(tmp_path_factory.mktemp("site"))) as site:
        site.write(FILES | {f"team/{number}.txt": "notes\n" for number in range(5)})
        (site.root / "shortcut").symlink_to("hr/pay.txt")
        yield site.configure(SETTINGS).serve("--writable")


def sign_in(page, server, user, then):
    server.client(user)  # which makes the user
    page.goto(server.site.cli("user", "link", user, "--port", str(server.port)).strip())
    with page.expect_navigation():
        page.get_by_role("button", name="Sign in").click()
    page.goto(server.base_url + then)


def texts(page, selector):
    return [" ".join(text.split()) for text in page.locator(selector).all_inner_texts()]


def apply_filters(page):
    with page.expect_navigation():
        page.get_by_role("button", name="Filter").click()


def test_a_files_page_leads_an_admin_to_its_story(server, page):
    alice = server.client("alice")
    alice.ok("read_file", file_path=BUDGET)
    alice.ok("read_file", file_path="team/Budget f.txt")
    alice.ok("list_directory", dir_path="team")
    alice.ok("edit_file", file_path=BUDGET, old_text="walrus", new_text="seal")
    alice.ok("move_file", source_path="team", destination_path="finance")
    sign_in(page, server, "root", "/console/access?user=alice&path=finance/Budget [final].txt")
    page.goto(f"{server.base_url}/files/finance/Budget [final].txt")
    check_looks(page, "file-for-admin")
    with page.expect_navigation():
        page.get_by_role("link", name="Who used it").click()
    assert texts(page, "td[data-label=What]") == [
        "files finance/Budget [final].txt content shown",
        "console/explain finance/Budget [final].txt",
        "move_file team moved from here finance moved to here",
        f"edit_file {BUDGET} changed",
        f"list_directory {BUDGET} name listed and 7 more",
        f"read_file {BUDGET} content shown",
    ]
    page.get_by_text("and 7 more").click()
    assert page.get_by_role("link", name="team/4.txt").is_visible()
    check_looks(page, "story")

    page.get_by_label("Kind of access").select_option(label="content shown")
    apply_filters(page)
    assert [who.split()[0] for who in texts(page, "td[data-label=Who]")] == ["root", "alice"]
    page.get_by_label("User").fill("nobody")
    apply_filters(page)
    assert page.get_by_text("No call matches").is_visible()
    check_looks(page, "story-empty")


def test_all_paths_of_a_long_row_can_be_opened(server, page):
    server.site.write({f"long/{number:02}.txt": "" for number in range(60)})
    server.client("lister").ok("list_directory", dir_path="long")
    sign_in(page, server, "root", "/console/audit?user=lister")
    with page.expect_navigation():
        page.get_by_role("link", name="and 58 more").click()
    assert page.get_by_role("link", name="long/59.txt").is_visible()


def test_one_past_day_is_shown_and_exported_as_text_cells(server, page, tmp_path):
    names = ["March 2026", "TRUE", "notes; -draft.txt", "=1+1", "007", "a_x0041_ <&>.txt", " Müller "]
    then = time.time() - 40 * 86_400
    records = [CallRecord("read_file", "007", paths=[name], time=then) for name in names]
    add_to_trail(server.site, [*records, CallRecord("read_file", "007", paths=["later"], time=then + 86_400)])
    sign_in(page, server, "root", "/console/audit")
    for label in ("From (UTC)", "To, included"):
        page.get_by_label(label).fill(time.strftime("%Y-%m-%d", time.gmtime(then)))
    apply_filters(page)
    assert page.locator("tbody tr").count() == len(names)
    with page.expect_download() as download:
        page.get_by_role("link", name="Export XLSX").click()
    saved = resaved(download.value.path().read_bytes(), "trail.xlsx", "xlsx", tmp_path)
    heading, *rows = openpyxl.load_workbook(io.BytesIO(saved)).active.values
    cells = [(row[heading.index("user")], row[heading.index("path")], row[heading.index("count")]) for row in rows]
    assert cells == [("007", name, 1) for name in reversed(names)]

    page.get_by_label("To, included").fill("2001-01-01")
    apply_filters(page)
    assert "ends before it starts" in page.get_by_role("alert").inner_text()


@pytest.mark.parametrize("era", ERAS)
def test_recent_activity_says_in_plain_words_what_was_done_with_which_files(server, page, era):
    user = f"carol{ERAS.index(era)}"
    sign_in(page, server, user, "/account")
    assert page.get_by_text("No assistant has used your files").is_visible()
    check_looks(page, "recent-empty")
    client, draft, final = server.client(user, era), f"{user}/100% draft.txt", f"{user}/final #1.txt"
    client.post("tools/list")
    client.ok("write_file", file_path=draft, content="a narwhal\n")
    client.ok("read_file", file_path=draft)
    client.ok("read_file", file_path=draft, start_line=1)
    client.ok("search_files", pattern="narwhal", directory=user)
    client.ok("move_file", source_path=draft, destination_path=final)
    page.goto(f"{server.base_url}/files/{user}")
    page.goto(f"{server.base_url}/account")
    assert texts(page, ".deeds li > div") == [
        f"Moved {draft} to {final}",
        f"Searched, and saw passages of {draft}",
        f"Read {draft}",
        f"Wrote {draft}",
    ]
    check_looks(page, "recent")
    with page.expect_navigation():
        page.get_by_role("link", name=draft).last.click()
    assert page.get_by_text("a narwhal").is_visible()
    assert page.get_by_text("Who used it").count() == 0


def test_recent_activity_tells_nothing_of_hidden_files(server, page):
    sign_in(page, server, "bob", "/account")
    for path in ("shortcut", "missing"):
        server.client("bob").error("read_file", file_path=path)
    page.reload()
    assert texts(page, ".deeds li > div") == [f"Asked, with no result, for {path}" for path in ("missing", "shortcut")]
    assert "pay" not in page.locator(".deeds").inner_html()


def test_the_overviews_figures_agree_with_each_other_and_with_the_trail(site, page):
    server = site.write(FILES).configure(SETTINGS).serve()
    sign_in(page, server, "root", "/console?period=1h")
    assert texts(page, ".figures dd") == ["0", "0", "0 B", "0"]
    check_looks(page, "overview-empty")
    server.client("bob").ok("read_file", file_path=BUDGET)
    server.client("bob").error("read_file", file_path="hr/pay.txt")
    refusals = [
        CallRecord("http", address="192.0.2.1", outcome="unauthorized", count=5),
        CallRecord("sign-in", "dave", outcome="denied"),
        CallRecord("read_file", "bob", outcome="denied", time=time.time() - 3600),
    ]
    add_to_trail(site, refusals)
    page.reload()
    calls, refused, _, people = texts(page, ".figures dd")
    assert (calls, refused, people) == ("7", "6", "1")
    assert texts(page, "td[data-label=Calls]") == ["2", "5"]
    check_looks(page, "overview-full")
    with page.expect_navigation():
        page.locator(".figures a").click()
    for _ in range(2):  # the form keeps the link's filters
        assert texts(page, "td[data-label=Outcome] .tag") == ["unauthorized ×5", "denied"]
        assert page.get_by_text(re.compile("stand for 6 requests")).is_visible()
        apply_filters(page)
    check_looks(page, "trail-refused")
