"""A slip in the configuration opens nothing."""

import io
import zipfile

import pytest

from tests.support.site import ALLOW_ALL
from tests.support.tools import wait_for

PROVIDER = '[auth.providers.corp]\nissuer = "https://id.example.com"\naudience = "files"\nallow_everyone = true\n'


def deny(who, path="hr/**"):
    return f'[[rules]]\nwho = ["{who}"]\ndeny = ["read"]\npaths = ["{path}"]\n'


def can_read(site, user, path):
    return site.cli("explain", user, "read", path).startswith("allowed")


@pytest.mark.parametrize(
    ("secrets", "hidden", "served"),
    [
        (["*.sqlite"], [".env", "a/b.sqlite", "id_rsa"], [".env.example"]),
        ([], [".env", ".git/config"], ["b.sqlite"]),
        (["!test-*.pem", "!.git"], [".env", "a.pem"], ["test-a.pem", ".git/config"]),
        (["*.example"], [".env.example"], [".env.sample"]),
    ],
)
def test_secrets_add_to_the_defaults(site, secrets, hidden, served):
    site.configure(f"secrets = {secrets}\n{ALLOW_ALL}")
    assert [path for path in hidden + served if can_read(site, "alice", path)] == served


def test_a_deny_for_everybody_covers_services_and_an_allow_does_not(site):
    service = '[[rules]]\nwho = ["client:backup"]\nallow = ["read"]\npaths = ["**"]\n'
    site.configure(ALLOW_ALL + service + deny("*"))
    assert not can_read(site, "client:backup", "hr/pay.md")
    assert can_read(site, "client:backup", "menu.md")
    assert not can_read(site, "client:other", "menu.md")


@pytest.mark.parametrize(
    "toml",
    [
        deny("bob, carol"),
        deny("bob carol"),
        deny("corp:bob, corp:carol"),
        deny("corp:bob@example.com,carol@example.com"),
        deny("corp:"),
        deny("client:a client:b"),
        '[groups]\ntemps = ["bob;carol"]',
        '[groups]\ntemps = ["bob "]',
        'admins = ["bob, carol"]',
        '[[rules]]\nwho = ["*"]\nunless = ["<bob>"]\nallow = ["read"]\npaths = ["**"]',
    ],
)
def test_a_name_that_nobody_can_have_is_an_error(site, toml):
    result = site.configure(f"{toml}\n{PROVIDER}").run("check")
    assert result.exit_code == 1 and "no user can have the name" in result.stderr


def test_a_name_that_nobody_has_yet_is_pointed_out(site):
    site.configure(f'[groups]\nhr = ["carlo"]\n{ALLOW_ALL}')
    assert "groups.hr: there is no user 'carlo' yet" in site.run("check").stderr
    assert not site.state.exists()
    site.token("carol"), site.token("alice")
    assert "there is no user 'carlo' yet (did you mean 'carol'?)" in site.run("check").stderr
    assert "Made the new user alcie (did you mean 'alice'?)" in site.run("token", "create", "alcie").stderr
    assert "new user" not in site.run("token", "create", "alice").stderr
    assert "There is no user 'nobody' yet" in site.run("explain", "nobody", "read", "a").stderr
    assert not site.run("explain", "alice", "read", "a").stderr

    server = site.serve()
    assert "'carlo'" in server.log
    site.configure(f'[groups]\nhr = ["carla"]\n{ALLOW_ALL}')
    wait_for(lambda: "'carla'" in server.log)


def test_a_deny_in_other_letter_case_gets_no_warning(site):
    site.write({"docs/payroll/a.txt": ""}).configure(ALLOW_ALL + deny("*", "docs/Payroll/**"))
    assert not site.run("check").stderr


PRIVATE = '[[rules]]\nwho = ["*"]\nallow = ["read", "write"]\npaths = ["home/{user}/**", "{notes,{user}}.md"]\n'


def test_one_rule_gives_everybody_a_private_folder(site):
    server = site.write({"home/bob/b.md": "bob's"}).configure(PRIVATE).serve("--writable")
    alice = server.client("alice")
    alice.ok("write_file", file_path="home/alice/a.md", content="alice's")
    assert alice.ok("find_files", pattern="*.md").splitlines()[:-1] == ["home/alice/a.md"]
    assert "No such file" in server.client("bob").error("read_file", file_path="home/alice/a.md")


@pytest.mark.parametrize("name", ["*", "?ob", "[b]ob", "{bob,x}", "x,corp:bob", "bob/sub", "../corp:bob", "\\bob"])
def test_a_name_never_acts_as_a_pattern(site, name):
    site.configure(PROVIDER + PRIVATE)
    for path in ("home/corp:bob/a.md", "home/corp:bob/sub/a.md", "corp:bob.md"):
        assert not can_read(site, f"corp:{name}", path)
    if "/" not in name and "\\" not in name:
        assert can_read(site, f"corp:{name}", f"home/corp:{name}/a.md")


def test_a_mistyped_placeholder_is_an_error(site):
    assert "write {user}" in site.configure(deny("*", "home/{username}/locked")).run("check").stderr


@pytest.mark.parametrize("others", [0, 300], ids=["walked", "indexed"])
def test_keynote_decks_are_served_and_private_keys_are_not(site, others):
    deck = io.BytesIO()
    with zipfile.ZipFile(deck, "w") as package:
        package.writestr("Index/Document.iwa", "slides")
    key = "-----BEGIN PRIVATE KEY-----\n"
    site.write({"Board update.key": deck.getvalue(), "Old.KEY/Index.zip": deck.getvalue()})
    site.write({"server.key": key, "raw.key": b"\x30\x82\x04", "ssl.key/site": key, "empty.key": ""})
    server = site.write({f"filler/{n}.txt": "" for n in range(others)}).serve("--writable")
    client = (server.wait_for_index() if others else server).client()

    assert client.ok("find_files", pattern="!filler/**") == "Board update.key\nOld.KEY/Index.zip\n[2 files]"
    assert client.ok("list_directory").lower().count(".key") == 2
    assert client.ok("search_files", pattern="PRIVATE").startswith("0 matches")
    assert "No such file" in client.error("read_file", file_path="server.key")
    assert "may not" in client.error("write_file", file_path="new.key", content=key)
    client.ok("move_file", source_path="Board update.key", destination_path="decks/Board.key")
    client.ok("move_file", source_path="decks", destination_path="talks")
    site.write({"talks/Board.key": key})
    assert "No such file" in client.error("read_file", file_path="talks/Board.key")


def flip(link, target):
    draft = link.with_name("draft")
    draft.symlink_to(target)
    draft.replace(link)


def test_a_root_that_is_a_link_follows_it_and_the_policy_still_reloads(site):
    site.write({f"{v}/{name}": v for v in ("v1", "v2") for name in ("a.txt", "hr/pay.md", *map(str, range(300)))})
    flip(site.root / "current", "v1")
    roots = '[roots.docs]\npath = "files/current"\nwritable = true\n'
    server = site.configure(roots + ALLOW_ALL).serve().wait_for_index()
    client = server.client("alice")
    assert "a.txt" in client.ok("search_files", pattern="v1", file_glob="*.txt")

    flip(site.root / "current", "v2")
    assert client.ok("read_file", file_path="docs/a.txt").endswith("v2")
    assert "a.txt" in client.ok("search_files", pattern="v2", file_glob="*.txt")
    client.ok("edit_file", file_path="docs/a.txt", old_text="v2", new_text="edited")
    assert [(site.root / v / "a.txt").read_text() for v in ("v1", "v2")] == ["v1", "edited"]
    site.configure(roots + ALLOW_ALL + deny("*", "docs/hr/**"))
    wait_for(lambda: client.call("read_file", file_path="docs/hr/pay.md").is_error)

    flip(site.root / "current", site.folder)
    assert "unavailable" in client.error("read_file", file_path="docs/state/foldergate.db")


@pytest.mark.parametrize(("denied", "target"), [("hr/**", "2026/hr/**"), ("current/hr/*.csv", "2026/hr/*.csv")])
def test_check_says_when_a_deny_names_only_a_link_to_its_folder(site, denied, target):
    site.write({"2026/hr/pay.csv": ""})
    (site.root / "hr").symlink_to("2026/hr")
    (site.root / "current").symlink_to("2026")
    deny = f'{ALLOW_ALL}[[rules]]\nwho = ["*"]\ndeny = ["read"]\npaths = '
    assert f"add {target!r}" in site.configure(f"{deny}{[denied]}").run("check").stderr
    assert "link" not in site.configure(f"{deny}{[denied, target]}").run("check").stderr
