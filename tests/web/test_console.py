"""The admins' console, on both stores."""

import csv
import io
import json
import re
import time
from contextlib import closing

import pytest

from foldergate.access.record import CallRecord
from tests.support.oauth import App, Browser, text_of
from tests.support.site import Site
from tests.support.tools import wait_for
from tests.web.trail import add_to_trail

SETTINGS = """
admins = ["root"]

[groups]
eng = ["alice"]

[[rules]]
who = ["group:eng", "bob"]
allow = ["read", "write"]
paths = ["**"]

[[rules]]
who = ["*"]
unless = ["group:eng"]
deny = ["read"]
paths = ["plans/**"]

[[limits.overrides]]
who = ["bob"]
requests_per_minute = 7
bytes_per_hour = "1MiB"
"""
PAGES = ["", "/audit", "/audit.xlsx", "/audit.csv", "/audit.jsonl", "/clients", "/access?user=alice&path=a.txt"]


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def server(request, tmp_path_factory):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    with closing(Site(tmp_path_factory.mktemp("site"), url)) as site:
        yield site.write({"a.txt": "hello\n", "plans/q3.md": "the merger\n"}).configure(SETTINGS).serve()


@pytest.fixture(scope="module")
def admin(server):
    return server.site.cleanup.enter_context(closing(Browser.signed_in(server, "root")))


def table_of(page):
    rows = re.findall(r"<tr>(.*?)</tr>", page.text.partition("<tbody>")[2], re.DOTALL)
    return [[text_of(cell) for cell in re.findall(r"<td[^>]*>(.*?)</td>", row, re.DOTALL)] for row in rows]


def next_page(browser, page):
    link = re.search(r'href="([^"]*)" rel="next"', page.text)
    return link and browser.get(link[1].replace("&amp;", "&"))


def usage(admin, period):
    page, found = admin.get(f"/console?period={period}"), {}
    while page:
        found |= {row[0]: row[1:] for row in table_of(page)}
        page = next_page(admin, page)
    return found


def test_only_admins_get_in(server, admin):
    with closing(Browser(server.base_url)) as stranger, closing(Browser.signed_in(server, "alice")) as alice:
        with_token = {"Authorization": f"Bearer {server.site.token('root')}"}
        for path in PAGES:
            assert admin.http.get(f"/console{path}").status_code == 200
            assert alice.http.get(f"/console{path}").status_code == 403
            assert stranger.http.get(f"/console{path}", headers=with_token).headers["location"].startswith("/sign-in")
        assert "/console" not in alice.get("/account").text


def test_an_admin_gets_no_access_to_files(server, admin):
    client = server.client(token=App(admin).connect()["access_token"])
    assert "hello" not in client.error("read_file", file_path="a.txt")
    assert "Nothing yet" in text_of(admin.get("/account"))
    assert "merger" not in admin.get("/console/access?user=alice&path=plans/q3.md").text


def test_the_trail_is_filtered_by_user_path_time_and_denial(server, admin):
    server.client("alice").ok("read_file", file_path="plans/q3.md")
    server.client("bob").ok("read_file", file_path="a.txt")
    server.client("bob").error("read_file", file_path="plans/q3.md")
    add_to_trail(server.site, [CallRecord("read_file", "old", paths=["plans/q1.md"], time=time.time() - 7300)])

    def who(query):
        return [(row[1].split()[0], row[3].split()[0]) for row in table_of(admin.get(f"/console/audit?{query}"))]

    assert who("user=bob&path=") == [("bob", "denied"), ("bob", "ok")]
    assert who("user=bob&denied=on") == [("bob", "denied")]
    assert who("path=a.txt&user=bob") == [("bob", "ok")]
    assert ("old", "ok") in who("path=plans/**")
    assert who("path=plans/**&since=2h")[:2] == [("bob", "denied"), ("alice", "ok")]
    assert who("user=old&since=2h") == []
    assert "denied by rule 2" in text_of(admin.get("/console/audit?user=bob"))


@pytest.mark.parametrize(("query", "cause"), [("since=soon", "not a duration"), ("path={1..9999}", "alternatives")])
def test_a_bad_filter_is_named(admin, query, cause):
    for path in ("/console/audit", "/console/audit.csv"):
        page = admin.get(f"{path}?{query}")
        assert (page.status_code, cause in text_of(page)) == (400, True)


def test_paging_and_export_miss_no_row(server, admin):
    add_to_trail(server.site, [CallRecord("read_file", f"busy{n % 50}", paths=[f"f{n}"]) for n in range(6000)])
    page, seen = admin.get("/console/audit?user=busy7"), []
    while page:
        seen += [row[2].split()[1] for row in table_of(page)]
        page = next_page(admin, page)
    assert seen == [f"f{n}" for n in reversed(range(7, 6000, 50))]

    exported = [json.loads(line) for line in admin.get("/console/audit.jsonl?path=f*").text.splitlines()]
    assert exported == server.site.audit("--path", "f*")[::-1]
    assert len(exported) == 6000
    last = server.site.last_success("--user", "root")
    assert (last["operation"], last["details"]) == ("console/export", {"format": "jsonl", "filters": "path=f*"})
    assert [row[0] for user, row in usage(admin, "1h").items() if user.startswith("busy")] == ["120"] * 50


def test_what_callers_typed_stays_text_in_a_spreadsheet_and_on_the_page(server, admin):
    risky = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "＝1", "007", "1/2", "12e345"]
    plain = ['Müller, "a".txt', "a-b=c.txt", "<b>x</b>", ".env", "2026-plan.md"]
    add_to_trail(server.site, [CallRecord("read_file", "typist", paths=[path]) for path in [*risky, *plain, "a;=1"]])
    answer = admin.get("/console/audit.csv?user=typist")
    assert answer.content.startswith(b"\xef\xbb\xbf")
    assert answer.headers["content-disposition"].startswith("attachment")
    cells = [row["paths"] for row in csv.DictReader(io.StringIO(answer.content.decode("utf-8-sig")))]
    assert cells[::-1] == [*(f"'{path}" for path in risky), *plain, "a;'=1"]
    assert "<b>" not in admin.get("/console/audit?user=typist&path=<b>").text


def test_the_chart_counts_each_call_once_in_its_own_bar(server, admin):
    def bars():
        found = re.findall(r"<title>(\w+ \d+): ([\d,]+) calls, ([\d,]+) denied", admin.get("/console?period=30d").text)
        return {day: (calls, refused) for day, calls, refused in found}

    then = time.time() - 5 * 86_400
    day = time.strftime("%b %d", time.gmtime(then))
    outcomes = [("ok", 1), ("intent", 1), ("error", 1), ("denied", 1), ("limited", 40)]
    records = [CallRecord("edit_file", "eve", outcome=outcome, count=count, time=then) for outcome, count in outcomes]
    add_to_trail(server.site, records)
    assert bars()[day] == bars()[day] == ("43", "41")
    add_to_trail(server.site, records[:1])
    assert bars()[day] == ("44", "41")
    assert usage(admin, "7d")["eve"][:2] == ["44", "41"]
    assert "eve" not in usage(admin, "24h")


def test_usage_is_shown_against_each_users_own_limits(server, admin):
    bob, began = server.client("bob"), time.monotonic()
    assert 429 in {bob.post("tools/list").status_code for _ in range(9)}
    *_, requests, size = usage(admin, "1h")["bob"]
    refilled = (time.monotonic() - began) * 7 / 60
    assert requests in [f"{used} of 7" for used in range(round(6 - refilled), 8)]
    assert re.fullmatch(r"[\d.]+ KB of 1(\.0)? MB", size)


def test_an_admin_revokes_anybodys_client(server, admin):
    with closing(Browser.signed_in(server, "carol")) as carol:
        client = server.client(token=App(carol, name="<i>Helper</i>").connect()["access_token"])
        page = admin.get("/console/clients?user=carol")
        assert [row[0].split()[0] for row in table_of(page)] == ["<i>Helper</i>"]
        grant = re.search(r'name="grant" value="(\w+)"', page.text)[1]
        own_form = {"csrf": re.search(r'name="csrf" value="(\w+)"', carol.get("/account").text)[1], "grant": grant}
        assert carol.http.post("/console/clients", data=own_form).status_code == 403
    assert admin.http.post("/console/clients", data={"grant": grant}).status_code == 403
    assert client.post("tools/list").status_code == 200

    assert "Nothing is connected" in text_of(admin.submit(page, "/console/clients?", grant=grant))
    wait_for(lambda: client.post("tools/list").status_code == 401)
    assert server.site.last_success("--user", "root")["details"] == {"grant": grant, "user": "carol"}


def test_the_console_says_why_a_path_is_allowed_or_denied(server, admin):
    def verdicts(user, path):
        return table_of(admin.get(f"/console/access?user={user}&path={path}"))

    assert verdicts("alice", "plans/q3.md")[:2] == [
        ["Read", "allowed", "allowed by rule 1 (**)"],
        ["Write", "denied", "the root is not writable"],
    ]
    assert verdicts("bob", "plans/q3.md")[0] == ["Read", "denied", "denied by rule 2 (plans/**)"]
    assert verdicts("nobody", "a.txt")[0] == ["Read", "denied", "no rule allows read"]
    assert "secrets" in verdicts("alice", ".env")[0][2]
    assert "allowed" not in str(verdicts("alice", "../x"))
    assert admin.get("/console/access?user=alice&path=" + "x" * 9000).status_code == 200


def test_an_admin_who_is_struck_from_the_file_loses_the_console(site):
    with closing(Browser.signed_in(site.configure(SETTINGS).serve(), "root")) as admin:
        assert admin.get("/console").status_code == 200
        site.configure(SETTINGS.replace('["root"]', "[]"))
        wait_for(lambda: admin.get("/console").status_code == 403)
