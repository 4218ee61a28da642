"""Running a team from the console, and what a person's own page says that they have."""

import re
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from foldergate.auth.tokens import look_up
from foldergate.store.tables.identity import grants, users
from tests.support.issuer import AUDIENCE, Issuer
from tests.support.oauth import App, Browser, add_user, text_of
from tests.support.site import ALLOW_ALL
from tests.support.tools import wait_for
from tests.web.looks import check_looks
from tests.web.test_console import next_page, table_of

RULES = """
admins = ["root"]

[groups]
eng = ["alice", "newcomer"]

[[rules]]
who = ["*"]
allow = ["read"]
paths = ["docs/**"]

[[rules]]
who = ["group:eng"]
allow = ["write", "delete"]
paths = ["docs/inbox/**"]

[[rules]]
who = ["*"]
deny = ["delete"]
paths = ["docs/inbox/kept/**"]

[[rules]]
who = ["*"]
unless = ["alice"]
deny = ["read"]
paths = ["docs/hr/**", "docs/misspelt/**"]

[[rules]]
who = ["alice"]
allow = ["read", "write"]
paths = ["home/{user}/**"]

[[rules]]
who = ["many"]
allow = ["read"]
paths = ["logs/*.log"]
"""


@pytest.fixture(scope="module")
def issuer():
    with closing(Issuer()) as issuer:
        yield issuer


@pytest.fixture(scope="module")
def server(shared_site, issuer):
    files = [
        "home/bob/a.md",
        "docs/plan.md",
        "docs/hr/pay.md",
        "docs/inbox/kept/a.md",
        *(f"logs/{n}.log" for n in range(60)),
    ]
    shared_site.write(dict.fromkeys(files, "text\n"))
    provider = issuer.sign_in_settings() + f'allow_everyone = true\naudience = "{AUDIENCE}"\n'
    return shared_site.configure(RULES + provider).serve("--writable")


@pytest.fixture(scope="module")
def admin(server):
    return signed_in(server, "root")


def signed_in(server, user):
    return server.site.cleanup.enter_context(closing(Browser.signed_in(server, user)))


def from_provider(server, issuer, subject, **claims):
    issuer.describe(subject, **claims)
    browser = server.site.cleanup.enter_context(closing(Browser(server.base_url, also=[issuer.url])))
    issuer.sign_in(browser, browser.get("/sign-in/with/corp"), subject)
    return browser


def open_as(page, browser, path):
    cookies = browser.http.cookies.jar
    page.context.add_cookies([{"name": one.name, "value": one.value, "url": browser.base_url} for one in cookies])
    page.goto(browser.base_url + path)


def places(page):
    listed = page.text.partition('class="places"')[2].partition("</ul>")[0]
    return [text_of(item.replace("<span", " <span")) for item in re.findall("<li>(.*?)</li>", listed)]


def test_the_account_page_shows_every_grant_and_nothing_that_is_hidden(server):
    assert places(signed_in(server, "alice").get("/account")) == [
        "docs/ read",
        "docs/inbox/ read, write, delete",
        "docs/inbox/kept/ read, write",
        "home/alice/ made when you first write to it read, write",
    ]
    assert places(signed_in(server, "bob").get("/account")) == ["docs/ read"]
    many = signed_in(server, "many")
    first = many.get("/account")
    assert len({*places(first), *places(next_page(many, first))}) == 61


def test_a_persons_token_is_shown_once_is_read_only_unless_asked_and_notes_its_use_once(server):
    def make(**fields):
        return alice.submit(alice.get("/account"), "/account/token", **{"label": "Report", "days": "7"} | fields)

    def noted():
        with server.site.store().read() as connection:
            return connection.scalar(select(grants.c.used_at).where(grants.c.label == "Report"))

    alice = signed_in(server, "alice")
    token = re.search(r"fg_[\w-]+", make().text)[0]
    assert token not in alice.get("/account").text + server.log + str(server.site.audit())
    assert [table_of(alice.get("/account"))[0][n] for n in (1, 3, 4)] == ["read", "not yet", "in 7 days"]
    client = server.client(token=token)
    client.ok("read_file", file_path="docs/plan.md")
    first = noted()
    look_up(server.site.store(), server.site.settings().auth, token)
    assert noted() == first
    assert table_of(alice.get("/account"))[0][3] == "just now"
    writer = server.client(token=re.search(r"fg_[\w-]+", make(label="Writer", write="on").text)[0])
    writer.ok("write_file", file_path="docs/inbox/new.md", content="x")
    with server.site.store().write() as connection:
        connection.execute(grants.update().where(grants.c.label == "Report").values(used_at=first - 61))
    wait_for(lambda: client.post("tools/list").status_code == 200 and noted() > first)
    assert [make(days="9999").status_code, make(label="x" * 61).status_code] == [400, 400]


def test_disabling_ends_a_leavers_session_clients_and_provider_tokens(server, issuer, admin):
    name, lena = "corp:lena@example.com", from_provider(server, issuer, "lena", groups=["eng"])
    own = server.client(token=App(lena, name="Helper").connect()["access_token"])
    outside = server.client(token=issuer.token("lena"))
    assert [client.post("tools/list").status_code for client in (own, outside)] == [200, 200]
    people = admin.get("/console/people?name=LENA")
    assert table_of(people) == [[f"{name} signs in by provider", "eng", "just now", "Helper", "enabled", "Disable"]]

    people = admin.submit(people, "/console/people/disable", user=name)
    assert lena.get("/account").url.path == "/sign-in"
    wait_for(lambda: [client.post("tools/list").status_code for client in (own, outside)] == [401, 401])
    assert table_of(admin.get(f"/console/access?user={name}&path=docs"))[0] == ["Read", "denied", "disabled user"]
    assert "is disabled" in text_of(lena.get("/sign-in/with/corp"))

    admin.submit(people, "/console/people/enable", user=name)
    assert from_provider(server, issuer, "lena").get("/account").url.path == "/account"
    assert own.post("tools/list").status_code == 401


def test_a_mistyped_name_is_called_so_and_only_admins_manage_people(server, admin):
    alice, people = signed_in(server, "alice"), admin.get("/console/people")
    answers = [admin.get(f"/console/{page}?user=alcie") for page in ("clients", "access")]
    answers.append(admin.submit(people, "/console/people/disable", user="alcie"))
    assert all("There is no user 'alcie' (did you mean 'alice'?)" in text_of(answer) for answer in answers)
    assert "cannot disable yourself" in text_of(admin.submit(people, "/console/people/disable", user="root"))
    form = {"csrf": re.search(r'name="csrf" value="(\w+)"', alice.get("/account").text)[1], "user": "root", "name": "x"}
    assert alice.get("/console/people").status_code == 403
    for action in ("invite", "disable", "enable"):
        assert alice.http.post(f"/console/people/{action}", data=form).status_code == 403


def test_an_invitation_can_be_replaced_but_opens_no_account_in_use(server, admin):
    def invite(name):
        return admin.submit(admin.get("/console/people"), "/console/people/invite", name=name)

    lost, link = (re.search(r"http\S+token=[\w-]+", invite("ines").text)[0] for _ in range(2))
    with closing(Browser(server.base_url)) as ines:
        assert ines.get(lost).status_code == 403
        assert "You have no password yet" in text_of(ines.use_link(link))
    server.site.token("scripted")
    for name in ("ines", "Ines", "scripted"):
        assert f"There is a user {name.lower()} already" in text_of(invite(name))
    assert "cannot be a user's name" in text_of(invite("corp:ines"))


def test_the_access_page_says_who_can_reach_a_folder_and_by_which_rule(server, admin, page):
    def rows(path):
        return {row[0]: row[1:] for row in table_of(admin.get(f"/console/access?user=&path={path}")) if row}

    server.site.token("bob")
    inbox = rows("docs/inbox")
    assert inbox["alice"][:2] == ["allowed allowed by rule 1 (docs/**)", "allowed allowed by rule 2 (docs/inbox/**)"]
    assert inbox["newcomer not a user yet"] == inbox["alice"]
    assert inbox["bob"][1] == "denied no rule allows write"
    assert inbox["Rule 3"] == ["*", "deny delete", "docs/inbox/kept/** only for paths inside"]
    assert list(rows("docs/hr")) == ["alice", "Rule 1", "Rule 4"]
    assert [cell.split()[0] for cell in rows("")["bob"]] == ["partly", "denied", "denied"]

    open_as(page, admin, "/console/access?path=docs/inbox")
    expect(page.get_by_role("alert").filter(has_text="docs/misspelt")).to_have_count(1)
    expect(page.get_by_role("alert").filter(has_text="no user 'newcomer'")).to_have_count(1)
    check_looks(page, "access-everybody")
    open_as(page, admin, "/console/access?user=alice&path=docs/inbox/gone.md")
    expect(page.locator("td .tag")).to_have_text(["not found", "allowed", "not found"])
    check_looks(page, "access-missing")
    open_as(page, admin, "/console/access?path=.env")
    expect(page.get_by_text("Nobody can.")).to_be_visible()
    check_looks(page, "access-nobody")


def test_pages_tell_when_a_sign_in_at_the_provider_is_due(site, issuer, page):
    server = (
        site.write({"docs/a.md": "x"}).configure(RULES + issuer.sign_in_settings() + "allow_everyone = true").serve()
    )
    name, dora, admin = "corp:dora@example.com", from_provider(server, issuer, "dora"), signed_in(server, "root")
    App(dora).connect()
    open_as(page, dora, "/account")
    expect(page.locator("[data-label=Expires]")).to_contain_text("in 7 days")
    with site.store().write() as connection:
        connection.execute(users.update().values(signed_in_at=users.c.signed_in_at - 7 * 86_400))
    due = "a fresh sign-in at the identity provider is due"
    assert table_of(admin.get(f"/console/access?user={name}&path=docs/a.md"))[0] == ["Read", "denied", due]
    assert due in site.cli("token", "list")
    for path in ("clients", "people"):
        open_as(page, admin, f"/console/{path}")
        expect(page.get_by_text(due)).to_be_visible()
        check_looks(page, f"{path}-due")


def test_not_you_makes_the_provider_ask_which_account(server, issuer, page):
    issuer.describe("second")
    with closing(Browser(server.base_url)) as browser:
        page.goto(App(browser).url())
    for subject in ("alice", "second"):
        page.get_by_role("link", name="Continue with Corp").click()
        page.locator("[name=subject]").fill(subject)
        page.get_by_role("button", name="Go on").click()
        expect(page.get_by_text(f"corp:{subject}@example.com")).to_be_visible(timeout=30_000)
        page.get_by_role("button", name="Not you?").click()


def test_a_sign_in_can_be_tried_again_when_the_provider_is_back(site, issuer, page):
    server = site.configure(issuer.sign_in_settings() + "allow_everyone = true").serve()
    issuer.stop()
    try:
        page.goto(f"{server.base_url}/sign-in?next=/")
        page.get_by_role("link", name="Continue with Corp").click()
        expect(page.get_by_role("alert")).to_contain_text("Corp did not answer", timeout=30_000)
        check_looks(page, "provider-down")
    finally:
        issuer.start()
    page.get_by_role("link", name="Continue with Corp").click()
    page.locator("[name=subject]").fill("alice")
    page.get_by_role("button", name="Go on").click()
    page.wait_for_url(f"{server.base_url}/")


def test_a_name_is_taken_in_any_case_and_guesses_at_it_count_together(server):
    add_user(server.site, "casey")
    with closing(Browser(server.base_url)) as browser:
        assert "<bdi>casey</bdi>" in browser.sign_in("Casey").text
    with closing(Browser(server.base_url)) as guesser:
        spellings = ["casey", "Casey", "CASEY"] * 3
        assert [guesser.sign_in(name, "a guess").status_code for name in spellings] == [403] * 8 + [429]


def test_the_first_link_opens_the_set_up_and_a_spent_one_gives_a_command_that_works(site, page, tmp_path):
    def follow(link):
        page.goto(link)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("Connect your assistant", timeout=30_000)

    first = re.search(r"http\S+/sign-in/link\S+", site.serve().banner)[0]
    follow(first)
    expect(page.get_by_text("gemini mcp add --scope user")).to_be_visible()
    check_looks(page, "home-signed-in")
    page.context.clear_cookies()
    page.goto(first)
    check_looks(page, "spent-link")
    (elsewhere := tmp_path / "elsewhere").mkdir()
    command = page.locator("pre").inner_text()
    follow(subprocess.check_output(command, shell=True, cwd=elsewhere, text=True, timeout=60).strip())


def test_nothing_is_offered_that_the_settings_rule_out(site):
    settings = (
        f'admins = ["root"]\n[auth]\npersonal_tokens = false\npasswords = false\n[roots.docs]\npath = "{site.root}"'
    )
    admin = signed_in(site.write({"a.md": "x"}).configure(settings + ALLOW_ALL).serve(), "root")
    account = admin.get("/account")
    assert places(account) == ["docs/ read"]
    assert table_of(admin.get("/console/access?user=root&path=docs"))[1] == [
        "Write",
        "denied",
        "the root is not writable",
    ]
    form = {"csrf": re.search(r'name="csrf" value="(\w+)"', account.text)[1], "name": "x", "label": "x", "days": "7"}
    for action in ("/account/token", "/console/people/invite"):
        assert action not in account.text + admin.get("/console/people").text
        assert admin.http.post(action, data=form).status_code == 403
