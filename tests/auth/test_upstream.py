"""Signing in through a real OpenID Connect provider."""

import re
from contextlib import closing

import pytest
from sqlalchemy import select

from foldergate.auth.cleanup import forget_expired
from foldergate.store.tables.identity import tickets, users
from tests.support.issuer import SECRET
from tests.support.oauth import App, Browser, add_user, query_of, text_of
from tests.support.tools import free_port, wait_for

RULES = """
[groups]
eng = []

[[rules]]
who = ["group:eng"]
allow = ["read"]
paths = ["eng.txt"]

[[rules]]
who = ["alice"]
allow = ["read"]
paths = ["local.txt"]
"""
ADMITTED = 'allowed_domains = ["Example.com"]\nallowed_groups = ["guests"]\n'
FILES = {"eng.txt": "plans\n", "local.txt": "diary\n"}


@pytest.fixture(scope="module")
def server(shared_site, issuer):
    return shared_site.write(FILES).configure(RULES + issuer.sign_in_settings() + ADMITTED).serve()


def to_provider(browser, start="/sign-in"):
    return browser.get(re.search(r'href="(/sign-in/with/corp[^"]*)"', browser.get(start).text)[1])


def new_browser(server, issuer):
    return server.site.cleanup.enter_context(closing(Browser(server.base_url, also=[issuer.url])))


def sign_in(server, issuer, subject):
    browser = new_browser(server, issuer)
    return issuer.sign_in(browser, to_provider(browser), subject)


def connect(server, issuer, subject):
    browser = new_browser(server, issuer)
    app = App(browser)
    consent = issuer.sign_in(browser, to_provider(browser, app.url()), subject)
    tokens = app.exchange(query_of(browser.consent(consent))["code"]).json()
    return app, tokens["refresh_token"], server.client(token=tokens["access_token"])


def test_the_providers_groups_feed_the_policy_and_follow_each_sign_in(server, issuer):
    issuer.describe("gina", groups=["eng"])
    *_, client = connect(server, issuer, "gina")
    assert "plans" in client.ok("read_file", file_path="eng.txt")
    assert server.site.audit()[-1]["user"] == "corp:gina@example.com"
    issuer.describe("gina", groups=[])
    sign_in(server, issuer, "gina")
    wait_for(lambda: client.call("read_file", file_path="eng.txt").is_error)
    assert SECRET not in server.log


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"email": "x@other.example"}, "not among the people"),
        ({"email": "x@notexample.com"}, "not among the people"),
        ({"email": "x@example.com@other.example"}, "not among the people"),
        ({"email_verified": False}, "no verified email"),
        ({"email": None}, "no verified email"),
    ],
)
def test_an_account_at_the_provider_is_not_enough(server, issuer, claims, cause):
    issuer.describe("outsider", **claims)
    page = sign_in(server, issuer, "outsider")
    assert (page.status_code, cause in text_of(page)) == (403, True)
    assert not re.search("outsider|corp:x", server.site.cli("user", "list"))


def test_a_person_from_elsewhere_gets_in_by_an_allowed_group(server, issuer):
    issuer.describe("guest", email="guest@other.example", groups=["guests"])
    assert sign_in(server, issuer, "guest").url.path == "/account"


def test_a_person_who_is_turned_away_loses_their_clients_at_once(server, issuer):
    issuer.describe("leaver")
    app, refresh_token, client = connect(server, issuer, "leaver")
    issuer.describe("leaver", email="leaver@other.example")
    assert sign_in(server, issuer, "leaver").status_code == 403
    assert client.post("tools/list").status_code == 401
    assert app.refresh(refresh_token).json()["error"] == "invalid_grant"
    assert "denied: a fresh sign-in" in server.site.cli("explain", "corp:leaver@example.com", "read", "eng.txt")


def test_a_deny_that_rests_on_unknown_groups_says_so(site, issuer):
    deny = '[[rules]]\nwho = ["group:eng"]\ndeny = ["read"]\npaths = ["local.txt"]\n'
    site.write(FILES).configure(RULES + deny + issuer.sign_in_settings() + ADMITTED)
    question = ("explain", "corp:new@example.com", "read", "local.txt")
    assert "(local.txt), as the provider named no groups" in site.cli(*question)
    assert site.cli(*question, "--group", "eng").endswith("(local.txt)\n")


@pytest.mark.both_stores
def test_nobody_takes_over_a_name_and_a_grant_needs_a_weekly_sign_in(site, issuer):
    settings = issuer.sign_in_settings() + ADMITTED + 'name_claim = "preferred_username"'
    add_user(site.write(FILES).configure(RULES + settings), "alice")
    server = site.serve()
    issuer.describe("first", preferred_username="alice")
    issuer.describe("second", preferred_username="Alice")
    app, refresh_token, client = connect(server, issuer, "first")
    client.error("read_file", file_path="local.txt")
    assert site.audit()[-1]["user"] == "corp:alice"
    assert "belongs to another account" in text_of(sign_in(server, issuer, "second"))

    with site.store().write() as connection:
        connection.execute(users.update().values(signed_in_at=users.c.signed_in_at - 7 * 86_400))
    wait_for(lambda: client.post("tools/list").status_code == 401)
    assert "fresh sign-in" in app.refresh(refresh_token).json()["error_description"]
    assert app.browser.get(app.url()).url.path == "/sign-in"
    assert connect(server, issuer, "first")[2].post("tools/list").status_code == 200


def test_whoever_is_struck_from_the_settings_is_out_at_the_restart(site, issuer):
    def restart(settings):
        server.stop()
        return site.configure(settings).serve()

    def statuses():
        return [server.client(token=token).post("tools/list").status_code for token in tokens]

    issuer.describe("by-domain")
    issuer.describe("by-group", email="by-group@other.example", groups=["guests"])
    issuer.describe("by-name", email="by-name@other.example")
    provider, by_name = issuer.sign_in_settings(), 'allowed_users = ["by-name@other.example"]'
    server, tokens = site.configure(provider + ADMITTED + by_name).serve(), []
    for subject in ("by-domain", "by-group", "by-name"):
        app, refresh_token, _ = connect(server, issuer, subject)
        tokens.append(app.refresh(refresh_token).json()["access_token"])
    assert statuses() == [200, 200, 200]
    server = restart(provider + by_name)
    assert statuses() == [401, 401, 200]
    server = restart(provider.replace(issuer.url, f"{issuer.url}/successor") + "allow_everyone = true")
    assert statuses() == [401, 401, 401]


def test_an_id_token_from_another_sign_in_is_refused(server, issuer):
    browser = new_browser(server, issuer)
    start = browser.http.get("/sign-in/with/corp").headers["location"]
    page = issuer.sign_in(browser, browser.get(start.replace("nonce=", "nonce=other")), "alice")
    assert re.search("ID token from Corp is not valid.*nonce", text_of(page))
    assert browser.get("/account").url.path == "/sign-in"


def test_a_callback_works_once_and_only_in_the_browser_that_set_out(server, issuer):
    def callback(browser):
        with closing(Browser(issuer.url)) as at_provider:
            start = browser.http.get("/sign-in/with/corp").headers["location"]
            return issuer.sign_in(at_provider, at_provider.get(start), "alice").headers["location"]

    one, other = new_browser(server, issuer), new_browser(server, issuer)
    url = callback(one)
    assert "another browser" in text_of(other.get(url))
    assert one.get(url).url.path == "/account"
    assert one.get(url).status_code == 403
    assert "did not come from Corp" in text_of(other.get(callback(other).replace("iss=http", "iss=https")))

    # Somebody else's code, under this browser's own state.
    stolen, own = query_of(callback(one))["code"], callback(other)
    assert other.get(own.replace(query_of(own)["code"], stolen)).status_code == 502
    assert other.get("/account").url.path == "/sign-in"


def test_a_sign_in_that_a_stranger_abandons_leaves_little_behind_and_not_for_long(server):
    assert server.http.get("/sign-in/with/corp?next=/account?" + "x" * 60_000).status_code == 303
    store, abandoned = server.site.store(), tickets.c.purpose == "provider"
    with store.write() as connection:
        assert 0 < len(str(connection.scalars(select(tickets.c.data).where(abandoned)).all())) < 10_000
        connection.execute(tickets.update().where(abandoned).values(expires_at=tickets.c.expires_at - 15 * 60))
    forget_expired(store)
    with store.read() as connection:
        assert connection.execute(select(tickets).where(abandoned)).all() == []


def test_a_refusal_by_the_provider_is_shown(server, issuer):
    assert "Corp did not sign you in: no name was typed" in text_of(sign_in(server, issuer, ""))


def test_a_provider_that_is_down_gives_a_page_and_passwords_can_be_off(site):
    provider = f'[auth.providers.corp]\nissuer = "http://127.0.0.1:{free_port()}"\nclient_id = "x"\n{ADMITTED}'
    add_user(site.configure(f"[auth]\npasswords = false\n{provider}"), "alice")
    server = site.serve()
    with closing(Browser(server.base_url)) as browser:
        page = to_provider(browser)
        assert (page.status_code, "did not answer" in text_of(page)) == (502, True)
        assert 'type="password"' not in browser.get("/sign-in").text
        form = browser.get(site.cli("user", "link", "alice", "--port", str(server.port)).strip())
        csrf = re.search(r'name="csrf" value="(\w+)"', form.text)[1]
        assert "does not take passwords" in text_of(browser.http.post("/sign-in", data={"csrf": csrf}))
    assert "the connection failed" in server.events("identity provider failed")[0]["problem"]


@pytest.mark.parametrize(
    ("keys", "fix"),
    [
        ('issuer = "https://id.example"\nclient_id = "x"', "say who gets in"),
        ('issuer = "https://accounts.google.com"\nclient_id = "x"\nallow_everyone = true', "anyone can have"),
        ('issuer = "http://id.example"\nclient_id = "x"\nallow_everyone = true', "https://"),
        ('issuer = "https://id.example"\nclient_id = "x"\naudience = "x"\nallow_everyone = true', "ID tokens"),
        ('issuer = "https://id.example"\naudience = "x"\nallow_everyone = true\nalgorithms = ["none"]', "RS256"),
        ('issuer = "https://id.example"\nallow_everyone = true', "`audience`"),
    ],
)
def test_unsafe_provider_settings_are_refused(site, keys, fix):
    result = site.configure(f"[auth.providers.corp]\n{keys}").run("check")
    assert (result.exit_code, fix in result.stderr) == (1, True)
