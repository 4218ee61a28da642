"""Every form, sent twice: by a double click in Chromium on a slow network, and without any script."""

import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.oauth import PASSWORD, App, Browser, add_user, query_of, text_of
from tests.support.site import ALLOW_ALL
from tests.web.looks import check_looks

NEW_PASSWORD = "another long password"


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({"a.txt": "hello\n"}).configure('admins = ["root"]\n' + ALLOW_ALL)
    return shared_site.serve("--writable")


@pytest.fixture
def http(server):
    with closing(Browser(server.base_url)) as browser:
        yield browser


@pytest.fixture(autouse=True)
def patient():
    expect.set_options(timeout=30_000)


def link_for(server, user):
    return server.site.cli("user", "link", user, "--port", str(server.port)).strip()


def sign_in(server, page, user):
    page.goto(link_for(server, user))
    page.get_by_role("button", name="Sign in").click()
    page.wait_for_url("**/account")


def double_click(page, name, latency=400):
    """Two clicks on one spot of the window, 200 ms apart, whatever is there by then."""
    network = page.context.new_cdp_session(page)
    network.send("Network.enable")
    conditions = {"offline": False, "latency": latency, "downloadThroughput": -1, "uploadThroughput": -1}
    network.send("Network.emulateNetworkConditions", conditions)
    button = page.get_by_role("button", name=name)
    button.click(trial=True)
    box = button.bounding_box()
    spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    with page.expect_navigation():
        page.mouse.click(*spot)
        page.wait_for_timeout(200)
        page.mouse.click(*spot)


def times_done(server, user, operation):
    return [row["outcome"] for row in server.site.audit("--user", user) if row["operation"] == operation]


def test_revoke_ends_one_client_and_names_it(server, page):
    with closing(Browser.signed_in(server, "rita")) as browser:
        for name in ("First", "Second", "Third"):
            App(browser, name=name).connect()
    sign_in(server, page, "rita")
    double_click(page, "Revoke Second")
    expect(page.get_by_role("status")).to_contain_text("Revoked Second.")
    assert times_done(server, "rita", "account/revoke") == ["ok"]

    # On a quick network the second click meets the next page. Its clock is stopped, so that it stays brand new.
    browser_tools = page.context.new_cdp_session(page)
    browser_tools.send("Animation.enable")
    browser_tools.send("Animation.setPlaybackRate", {"playbackRate": 0})
    page.reload()
    posts = []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent.url))
    box = page.get_by_role("button", name="Revoke Third").bounding_box()
    page.mouse.click(box["x"] + 10, box["y"] + 10)
    browser_tools.send("Animation.setPlaybackRate", {"playbackRate": 1})
    page.get_by_role("button", name="Revoke First").click()
    expect(page.get_by_role("status")).to_contain_text("Revoked First.")
    assert len(posts) == 1


def test_a_person_joins_sets_a_password_connects_and_leaves(server, page, callback, http):
    page.goto(link_for(server, "joan"))
    double_click(page, "Sign in")
    expect(page.get_by_role("heading", level=1)).to_have_text("joan")
    check_looks(page, "account-new")
    for label in ("New password, at least", "New password again"):
        page.get_by_label(label).fill(PASSWORD)
    double_click(page, "Save")
    expect(page.get_by_role("status")).to_contain_text("Your password is set")

    page.get_by_text("Make a token for a script").click()
    page.get_by_label("What it is for").fill("Nightly report")
    double_click(page, "Make the token")
    client = server.client(token=page.get_by_role("status").locator("pre").inner_text())
    check_looks(page, "account-token")
    assert "hello" in client.ok("read_file", file_path="a.txt")
    assert times_done(server, "joan", "account/token") == ["ok"]

    double_click(page, "Sign out")
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()
    page.goto(App(http, redirect_uri=callback).url())
    page.get_by_label("Name").fill("joan")
    page.get_by_label("Password").fill(PASSWORD)
    double_click(page, "Sign in")
    double_click(page, "Allow")
    page.wait_for_url(f"{callback}?*")
    assert times_done(server, "joan", "oauth/consent") == ["ok"]


def test_an_admin_invites_disables_enables_and_revokes_once(server, page):
    sign_in(server, page, "root")
    page.goto(f"{server.base_url}/console/people?name=ivy")
    check_looks(page, "people-empty")
    page.get_by_label("Invite a person").fill("ivy")
    double_click(page, "Make a link")
    link = page.get_by_role("status").locator("pre").inner_text()
    check_looks(page, "people-invited")
    with closing(Browser(server.base_url)) as ivy:
        assert ivy.use_link(link).url.path == "/account"
        App(ivy, name="Helper").connect()
    page.goto(f"{server.base_url}/console/clients?user=ivy")
    check_looks(page, "clients-of-one")
    double_click(page, "Revoke Helper")
    expect(page.get_by_role("status")).to_contain_text("Revoked Helper of ivy")
    double_click(page, "Disable, and end all access", latency=0)
    expect(page.get_by_role("status")).to_contain_text("Disabled ivy")
    double_click(page, "Enable ivy", latency=0)
    expect(page.get_by_role("status")).to_contain_text("Enabled ivy")
    double_click(page, "Disable ivy")
    double_click(page, "Enable ivy")
    done = [times_done(server, "root", f"console/{one}") for one in ("invite", "revoke", "disable", "enable")]
    assert list(map(len, done)) == [1, 1, 2, 2]


def test_a_version_is_restored_once(server, page):
    client = server.client("vic")
    server.site.write({"draft.txt": "first\n"})
    client.ok("edit_file", file_path="draft.txt", old_text="first", new_text="second")
    sign_in(server, page, "vic")
    page.goto(f"{server.base_url}/files/draft.txt?versions=1")
    double_click(page, "Restore")
    assert (server.site.root / "draft.txt").read_text() == "first\n"
    assert times_done(server, "vic", "files/restore") == ["intent", "ok"]


def test_enter_allows_and_the_earlier_write_grant_is_replaced(server, page, callback):
    with closing(Browser.signed_in(server, "erin")) as browser:
        old, other = (App(browser, redirect_uri=callback, name=name) for name in ("Helper", "Other"))
        old_tokens, other_tokens = old.connect(), other.connect()
        server.client(token=old_tokens["access_token"]).ok("read_file", file_path="a.txt")
        again = App(browser, redirect_uri=callback, name="Helper")
        sign_in(server, page, "erin")
        page.goto(again.url())
        expect(page.get_by_text("It can read and write, and was last used")).to_be_visible()
        check_looks(page, "consent-again")
        page.get_by_role("checkbox", name="Write, move").click()
        page.keyboard.press("Enter")
        page.wait_for_url(f"{callback}?*")
        assert again.exchange(query_of(page.url)["code"]).json()["scope"] == "files:read"
        assert old.refresh(old_tokens["refresh_token"]).status_code == 400
        assert other.refresh(other_tokens["refresh_token"]).status_code == 200


def test_cancel_tells_the_client_and_not_you_keeps_its_request(server, page, callback):
    with closing(Browser.signed_in(server, "cora")) as browser:
        app = App(browser, redirect_uri=callback)
    sign_in(server, page, "cora")
    page.goto(app.url())
    double_click(page, "Cancel")
    page.wait_for_url(f"{callback}?*")
    assert query_of(page.url)["error"] == "access_denied"

    page.goto(app.url())
    double_click(page, "Not you?")
    page.wait_for_url("**/sign-in*")
    expect(page.get_by_label("Password")).to_be_visible()
    assert "authorize" in page.url


def test_a_wrong_current_password_leaves_the_form_open(server, page):
    add_user(server.site, "walt")
    sign_in(server, page, "walt")
    page.get_by_text("Change your password").click()
    for current in ("not my password", PASSWORD):
        page.get_by_label("Current password").fill(current)
        for label in ("New password, at least", "New password again"):
            page.get_by_label(label).fill(NEW_PASSWORD)
        double_click(page, "Save")
        if current != PASSWORD:
            expect(page.get_by_role("alert")).to_have_text("Your current password is not right.")
            check_looks(page, "account-wrong-password")
    expect(page.get_by_role("status")).to_contain_text("Your password is set")


@pytest.mark.both_stores
def test_without_a_script_a_second_submit_gets_the_answer_to_the_first(site):
    server = site.configure("").serve("--workers", "2")
    browser = site.cleanup.enter_context(closing(Browser(server.base_url)))

    def thrice(page, action, **fields):
        """Twice at once from tabs that drop the answer, and then from the browser itself."""

        def dropped(_):
            with closing(Browser(server.base_url)) as tab:
                tab.http.cookies = dict(browser.http.cookies)
                return tab.submit(page, action, **fields).status_code

        with ThreadPoolExecutor(2) as pool:
            assert set(pool.map(dropped, range(2))) <= {200, 303}
        return browser.submit(page, action, **fields)

    link_page = browser.get(link_for(server, "nora"))
    account = thrice(link_page, "/sign-in/link")
    assert browser.submit(link_page, "/sign-in/link").url.path == "/account"  # now with the new cookie
    with closing(Browser(server.base_url)) as stranger:
        assert stranger.submit(link_page, "/sign-in/link").status_code == 403
    account = thrice(account, "/account/password", new=PASSWORD, again=PASSWORD)
    assert "Your password is set" in text_of(account)
    token = re.search(r"fg_[\w-]+", thrice(account, "/account/token", label="x", days="7").text)[0]
    assert server.client(token=token).post("tools/list").status_code == 200
    app = App(browser)
    back = thrice(browser.get(app.url()), "/authorize", decision="allow")
    assert app.exchange(query_of(back.headers["location"])["code"]).status_code == 200
    assert thrice(account, "/sign-out").url.path == "/"
    for operation in ("sign-in", "account/password", "account/token", "oauth/consent", "sign-out"):
        assert times_done(server, "nora", operation) == ["ok"], operation
