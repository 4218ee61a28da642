"""A person's own page, where things have gone wrong or changed hands."""

from contextlib import closing

from starlette.testclient import TestClient

from foldergate.access.control import AccessControl
from foldergate.access.reload import PolicySource
from foldergate.config.loading import Launch
from foldergate.web import account
from foldergate.web.app import create_pages
from foldergate.workspace.workspace import Workspace
from tests.support.oauth import App, Browser, text_of
from tests.support.site import ALLOW_ALL


def test_a_walk_that_runs_out_of_time_says_so_and_leaves_revoke_in_reach(site, monkeypatch):
    site.write({"a/b/notes.md": "x"}).configure(ALLOW_ALL.replace('"**"', '"**/*.md"')).token("alice")
    policies = PolicySource(Launch(site.config, (site.root,), flags={"state_dir": site.state}), lambda _: None)
    store, browser = site.store(), Browser(policies.settings.base_url)
    browser.close()
    pages = create_pages(AccessControl(policies, store), Workspace(policies.settings, store))
    monkeypatch.setattr(account, "_PLACES_SECONDS", 60)
    with TestClient(pages, browser.base_url, follow_redirects=False) as browser.http:
        assert "a/b/notes.md" in text_of(browser.use_link(site.cli("user", "link", "alice").strip()))
        monkeypatch.setattr(account, "_PLACES_SECONDS", 0)
        page = text_of(browser.get("/account"))
    assert "stopped early" in page and "Revoke" in page
    assert "notes.md" not in page and "Nothing yet" not in page


def test_clients_can_be_revoked_while_a_served_folder_is_gone(site):
    server = site.configure(ALLOW_ALL).serve()
    with closing(Browser.signed_in(server, "alice")) as browser:
        App(browser, name="Her helper").connect()
        site.root.rmdir()
        page = text_of(browser.get("/account"))
    assert "Her helper" in page and "Revoke" in page
    assert "unavailable" in page and "Nothing yet" not in page


def test_the_next_user_of_a_name_does_not_see_what_the_last_one_did(site):
    server = site.write({"plans/merger.md": "x"}).configure(ALLOW_ALL).serve()
    server.client("sam").ok("read_file", file_path="plans/merger.md")
    with closing(Browser.signed_in(server, "sam")) as browser:
        assert "merger" in browser.get("/account").text
    site.cli("user", "remove", "sam")
    with closing(Browser.signed_in(server, "sam")) as browser:
        assert "merger" not in browser.get("/account").text
