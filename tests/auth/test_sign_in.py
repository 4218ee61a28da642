"""Local users: passwords, links, sessions and the account page."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing

import pytest

from foldergate.access.usage import Budget, UsageCounter
from foldergate.auth.passwords import hash_password, set_password
from foldergate.auth.users import find_user
from foldergate.store.tables.identity import tickets
from tests.support.oauth import PASSWORD, App, Browser, add_user, query_of, text_of
from tests.support.site import FOLDERGATE
from tests.support.tools import wait_for


def is_signed_in(browser):
    return browser.get("/account").url.path == "/account"


def link_for(server, user):
    return server.site.cli("user", "link", user, "--port", str(server.port)).strip()


def test_a_wrong_password_and_an_unknown_name_answer_alike(server, stranger):
    answers = [stranger.sign_in(name, "not the password") for name in ("alice", "my secret typed as a name")]
    assert [answer.status_code for answer in answers] == [403, 403]
    assert text_of(answers[0]) == text_of(answers[1])
    assert "my secret" not in server.log + str(server.site.audit())
    server.site.token("tokens-only")
    assert stranger.sign_in("tokens-only", "").status_code == 403
    assert not is_signed_in(stranger)


def test_a_stranger_over_their_limit_still_cannot_tell_which_names_exist(site):
    add_user(site.configure("[limits]\nanonymous_requests_per_minute = 1"), "alice")
    server = site.serve()
    assert [server.http.post("/mcp").status_code for _ in range(2)] == [401, 429]
    with closing(Browser(server.base_url)) as browser:
        assert [browser.sign_in(name, "a guess").status_code for name in ("alice", "bob", "carol")] == [403] * 3
    reasons = [row["reason"] for row in site.audit() if row["operation"] == "sign-in"]
    assert reasons == ["wrong password", "unknown user", "unknown user"]


@pytest.mark.both_stores
def test_a_sign_in_that_is_under_way_while_the_password_is_reset_gets_no_session(site):
    add_user(site.configure(""), "alice")
    server, store, new_hash = site.serve(), site.store(), hash_password("another long password")
    browsers = [site.cleanup.enter_context(closing(Browser(server.base_url))) for _ in range(5)]
    with ThreadPoolExecutor(len(browsers)) as pool:
        first = next(as_completed([pool.submit(browser.sign_in, "alice") for browser in browsers]))
        with store.write() as connection:
            set_password(connection, "alice", new_hash)
    assert first.result().url.path == "/account"
    assert not any(map(is_signed_in, browsers))


@pytest.mark.both_stores
def test_guessing_is_throttled_without_locking_the_person_out_elsewhere(site):
    add_user(site.configure(""), "alice")
    server = site.serve()
    with closing(Browser(server.base_url, headers={"X-Forwarded-For": "192.0.2.1"})) as guesser:
        assert [guesser.sign_in("alice", f"guess {n}").status_code for n in range(9)] == [403] * 8 + [429]
        refused = guesser.sign_in("alice")
        assert (refused.status_code, int(refused.headers["retry-after"]) > 1) == (429, True)
    with closing(Browser(server.base_url)) as browser:
        assert browser.sign_in("alice").url.path == "/account"


def test_the_first_run_link_works_once_and_a_waiting_authorization_carries_on(site):
    server = site.write({"a.txt": "hello\n"}).serve()
    link = re.search(r"http\S+/sign-in/link\S+", server.banner)[0]
    with closing(Browser(server.base_url)) as browser, closing(Browser(server.base_url)) as latecomer:
        app = App(browser)
        assert "Open the sign-in link" in text_of(browser.get(app.url()))
        opened_earlier = latecomer.get(link)
        assert not is_signed_in(latecomer)

        tokens = app.exchange(query_of(browser.consent(browser.use_link(link)))["code"]).json()
        assert "hello" in server.client(token=tokens["access_token"]).ok("read_file", file_path="a.txt")
        assert latecomer.submit(opened_earlier, "/sign-in/link").status_code == latecomer.get(link).status_code == 403
    assert query_of(link)["token"] not in server.log


def test_a_link_is_no_session_and_both_expire(server, stranger):
    link = link_for(server, "dana")
    cookie = {"Cookie": f"foldergate-session-{server.port}={query_of(link)['token']}"}
    assert server.http.get("/account", headers=cookie).status_code == 303
    assert stranger.use_link(link_for(server, "dana")).url.path == "/account"

    def wait(seconds):
        with server.site.store().write() as connection:
            earlier = tickets.c.expires_at - seconds
            connection.execute(tickets.update().where(tickets.c.user_name == "dana").values(expires_at=earlier))

    wait(15 * 60)
    assert (stranger.get(link).status_code, is_signed_in(stranger)) == (403, True)
    wait(12 * 3600)
    assert not is_signed_in(stranger)


def test_signing_in_replaces_the_cookie_and_signing_out_ends_it(server, stranger):
    page = stranger.get("/sign-in")
    before = dict(stranger.http.cookies)
    account = stranger.sign_in("alice", page=page)
    during = dict(stranger.http.cookies)
    stranger.submit(account, "/sign-out")
    for cookies in (before, during):
        header = "; ".join(f"{name}={value}" for name, value in cookies.items())
        assert server.http.get("/account", headers={"Cookie": header}).status_code == 303


@pytest.mark.parametrize(
    "target", ["https://other.example/", "//other.example", "/\\other.example", "/account\r\nX: y"]
)
def test_signing_in_leads_only_to_our_own_pages(alice, target):
    assert alice.http.get("/sign-in", params={"next": target}).headers["location"] == "/account"


def test_a_forged_sign_in_is_refused(stranger):
    assert stranger.http.post("/sign-in", data={"username": "alice", "password": PASSWORD}).status_code == 403
    assert not is_signed_in(stranger)


def test_a_person_sets_and_changes_their_password_which_signs_other_browsers_out(server, stranger):
    def change(**fields):
        return stranger.submit(stranger.get("/account"), "/account/password", **fields)

    stranger.use_link(link_for(server, "erin"))
    composed, decomposed = "un caf\u00e9 bien noir", "un cafe\u0301 bien noir"
    assert "at least 12" in text_of(change(new="short", again="short"))
    assert "differ" in text_of(change(new=composed, again=PASSWORD))
    assert "Your password is set" in text_of(change(new=composed, again=composed))
    with closing(Browser(server.base_url)) as other:
        assert other.sign_in("erin", decomposed).url.path == "/account"
        assert change(current="wrong", new=PASSWORD, again=PASSWORD).status_code == 403
        change(current=composed, new=PASSWORD, again=PASSWORD)
        assert (is_signed_in(stranger), is_signed_in(other)) == (True, False)


def test_the_operator_adds_disables_and_enables_a_user(server, stranger):
    site = server.site
    add_user(site, "frank")
    assert find_user(site.store(), "frank").password_hash.startswith("$argon2id$")
    assert "already" in site.run("user", "add", "frank", input=PASSWORD).stderr
    assert "colon" in site.run("user", "add", "corp:frank", input=PASSWORD).stderr
    assert "at least 12" in site.run("user", "passwd", "frank", input="short").stderr
    assert "There is no user" in site.run("user", "disable", "franc").stderr
    site.cli("user", "passwd", "frank", input="another long password\r\n")
    site.cli("user", "disable", "frank")
    assert re.search(r"frank +password .* disabled", site.cli("user", "list"))
    assert stranger.sign_in("frank", "another long password").status_code == 403
    assert "disabled" in site.run("user", "link", "frank").stderr
    site.cli("user", "enable", "frank")
    assert stranger.sign_in("frank", "another long password").url.path == "/account"


def test_bytes_that_are_not_utf_8_get_a_clear_error(site):
    for command in ("user disable", "user link", "token create", "token revoke", "client add", "client remove"):
        assert site.run(*command.split(), "caf\udce9").stderr.startswith("Error: ")
    site.cli("client", "add", "portal", "--name", "caf\udce9\n")
    assert "caf\\xe9\\x0a" in site.cli("client", "list")
    command = [FOLDERGATE, "user", "add", "alice", *site.flags]
    result = subprocess.run(command, input=b"un caf\xe9 bien noir", capture_output=True, timeout=60)
    assert result.stderr.startswith(b"Error: A password must be UTF-8")


def test_the_account_page_shows_only_what_is_the_persons_own(server, alice):
    server.site.write({".env": "KEY=1"})
    client = server.client(token=App(alice, name="Her helper").connect()["access_token"])
    client.ok("read_file", file_path="a.txt")
    client.error("read_file", file_path=".env")
    client.error("read_file", file_path=".gone")
    hers = alice.get("/account")
    assert "Her helper access goes to a local program" in text_of(hers)
    assert [server.site.last_success()[key] for key in ("operation", "user")] == ["account", "alice"]
    assert "a.txtread, write, delete" in text_of(hers)
    assert all(f"Asked, with no result, for {name} Her helper" in text_of(hers) for name in (".gone", ".env"))
    assert text_of(hers).count(".env") == 1

    with closing(Browser.signed_in(server, "mallory")) as mallory:
        App(mallory).connect()
        page, grant = mallory.get("/account"), re.search(r'name="grant" value="(\w+)"', hers.text)[1]
        assert "Her helper" not in page.text
        assert mallory.submit(page, "/account/revoke", grant=grant).status_code == 403
    assert "Her helper" in alice.get("/account").text.partition("What you can reach")[0]


def test_a_persons_pages_and_their_clients_have_separate_limits(server):
    def use_up(key):
        store = server.site.store()
        with store.write() as connection:
            UsageCounter(store).add(connection, key, Budget(600), requests=5000)

    with closing(Browser.signed_in(server, "hasty")) as browser:
        use_up("user:hasty")
        assert server.client("hasty").post("ping").status_code == 429
        assert browser.get("/account").status_code == 200
        use_up("user:pages of hasty")
        wait_for(lambda: browser.get("/account").status_code == 429)


def test_a_strangers_ipv6_network_counts_as_one_sender(site):
    server = site.configure("[limits]\nanonymous_requests_per_minute = 2").serve()
    senders = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8:1::1"]
    answers = [server.http.post("/mcp", headers={"X-Forwarded-For": sender}) for sender in senders]
    assert [answer.status_code for answer in answers] == [401, 401, 429, 401]
    assert server.http.post("/token", headers={"X-Forwarded-For": "2001:db8::4"}).status_code == 429


def test_behind_a_tls_proxy_every_url_is_public_and_cookies_are_secure(site):
    server = site.configure("").serve("--public-url", "https://files.example.com")
    for host in ("files.example.com", "files.example.com:443"):
        metadata = server.http.get("/.well-known/oauth-authorization-server", headers={"Host": host}).json()
        assert metadata["token_endpoint"] == "https://files.example.com/token"
    assert server.http.get("/sign-in", headers={"Host": "other.example"}).status_code == 421
    headers = server.http.get("/sign-in", headers={"Host": "files.example.com"}).headers
    name, *flags = headers["set-cookie"].split("; ")
    assert name.startswith("__Host-")
    assert set(flags) == {"HttpOnly", "Path=/", "SameSite=lax", "Secure"}
    assert "frame-ancestors 'none'" in headers["content-security-policy"]
    assert headers["cache-control"] == "no-store"


def test_serve_refuses_a_public_url_without_tls(site):
    command = [FOLDERGATE, "serve", site.root, *site.flags, "--port", "0", "--public-url", "http://files.example.com"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert result.returncode == 1
    assert "caddy reverse-proxy" in result.stderr


def test_the_libraries_of_the_pages_stay_out_of_start_up():
    libraries = {"authlib", "jinja2", "argon2", "joserfc"}
    code = f"import sys, foldergate.cli.commands.serve; print({libraries} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
