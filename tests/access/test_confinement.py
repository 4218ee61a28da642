"""Nothing outside a root, and nothing that the policy denies, can be reached or shown to exist."""

import json
import os
import socket
import threading

import pytest

from tests.support.client import ERAS, RpcError
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for

SECRET = "the-secret-text"
DENY = """
[[rules]]
who = ["*"]
deny = ["read"]
paths = ["hr/**", "notes/payroll.txt", "package.json", "Cafés"]
"""


@pytest.fixture(scope="module")
def server(shared_site):
    site, root = shared_site, shared_site.root
    site.configure(ALLOW_ALL + DENY + NO_LIMITS)
    site.write(dict.fromkeys(["hr/pay.txt", "hr/.hidden", "notes/payroll.txt", "cafe\u0301s/menu.txt"], SECRET))
    site.write(dict.fromkeys([".env", "a/.env.local", "keys/id_rsa", ".git/config", ".ssh/.env.example"], SECRET))
    site.write({"package.json": json.dumps({"name": SECRET}), ".env.example": "KEY=\n", "keys/id_rsa.pub": "public\n"})
    site.write({"notes/plan.txt": "the plan\n", "a/b/c.txt": "abc\n", "back\\slash.txt": "held\n"})
    (site.folder / "outside.txt").write_text(SECRET)
    (site.folder / "files-old").mkdir()
    (site.folder / "files-old" / "x.txt").write_text(SECRET)
    links = {
        "to-outside": site.folder / "outside.txt",
        "up-and-out": "../outside.txt",
        "to-neighbour": site.folder / "files-old",
        "to-denied": "hr/pay.txt",
        "to-denied-folder": "hr",
        "loop": "loop",
        "to-plan": "notes/plan.txt",
        "a/to-plan-absolute": root / "notes/plan.txt",
        "a/b/to-notes": "../../notes",
        "hr/to-plan": "../notes/plan.txt",
    }
    for name, target in links.items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe")
    return site.serve()


@pytest.fixture(params=ERAS)
def client(server, request):
    return server.client("alice", request.param)


def test_paths_that_lead_outside_are_refused(client, shared_site):
    outside = shared_site.folder / "outside.txt"
    for path in ["../outside.txt", "a/../../outside.txt", "..\\outside.txt", "../files-old/x.txt", str(outside)]:
        assert SECRET not in client.error("read_file", file_path=path)
    assert "NUL" in client.error("read_file", file_path="notes/plan.txt\0.png")
    assert "above the top" in client.error("list_directory", dir_path="..")


@pytest.mark.parametrize("path", ["%2e%2e/outside.txt", "..%2Foutside.txt", "../outside.txt", "notes/plan.txt%00"])
def test_resource_uris_that_lead_outside_are_refused(client, path):
    with pytest.raises(RpcError) as refused:
        client.resource(f"file:///files/{path}")
    assert refused.value.code == -32602


def test_a_host_path_inside_the_root_means_nothing_over_http(client, shared_site):
    assert "No such file" in client.error("read_file", file_path=str(shared_site.root / "notes/plan.txt"))


@pytest.mark.parametrize("link", ["to-outside", "up-and-out", "to-denied", "loop", "to-neighbour/x.txt"])
def test_a_link_to_something_unreadable_answers_as_missing_and_names_no_target(client, link):
    message = client.error("read_file", file_path=link)
    assert message.startswith(f"No such file or folder: {link}.")
    assert not any(word in message.replace(link, "") for word in ["outside", "pay.txt", "files-old", SECRET])


def test_a_denied_folder_cannot_be_entered_by_a_link_or_left_by_one(client):
    assert "No such file" in client.error("list_directory", dir_path="to-denied-folder")
    assert "No such file" in client.error("read_file", file_path="to-denied-folder/pay.txt")
    assert "No such file" in client.error("read_file", file_path="hr/to-plan")


@pytest.mark.parametrize("link", ["to-plan", "a/to-plan-absolute", "a/b/to-notes/plan.txt"])
def test_a_link_that_stays_in_its_root_is_followed(client, link):
    assert client.ok("read_file", file_path=link).endswith("1\tthe plan")


def test_walks_list_links_and_do_not_follow_them(client):
    listing = client.ok("list_directory", depth=9)
    assert "[LINK] a/b/to-notes" in listing
    assert "to-notes/" not in listing


@pytest.mark.parametrize("path", ["a/b/c.txt", "./a/b/c.txt", "/a/b/c.txt", "a\\b\\c.txt", "a//b/../b/c.txt"])
def test_spellings_of_one_path_reach_one_file(client, path):
    assert client.ok("read_file", file_path=path).startswith("a/b/c.txt lines 1-1 of 1 ")


def test_a_name_that_really_holds_a_backslash_is_found(client):
    assert client.ok("read_file", file_path="back\\slash.txt").endswith("\theld")


def everything_said_about(client, path):
    """Every way of asking about `path`, and each answer."""
    folder, _, name = path.rpartition("/")
    answers = [
        client.call("read_file", file_path=path),
        client.call("outline_file", file_path=path),
        client.call("read_file", file_path=f"{path}/below"),
        client.call("read_file", file_path=path[:-1]),
        client.call("list_directory", dir_path=path),
        client.call("list_directory", dir_path=folder, include_ignored=True),
        client.call("list_directory", depth=5),
        client.call("search_files", pattern=SECRET, include_ignored=True),
        client.call("search_files", pattern=".", directory=path),
        client.call("find_files", pattern=name, include_ignored=True),
        client.complete(path[:-2]),
        client.resource("file:///project/summary"),
        client.resource("file://project/listing"),
        client.rpc("resources/list"),
    ]
    for method, params in [
        ("resources/read", {"uri": f"file:///files/{path}"}),
        ("prompts/get", {"name": "review_file", "arguments": {"file_path": path}}),
        ("prompts/get", {"name": "code_review", "arguments": {"file_path": path}}),
    ]:
        answers.append(client.post(method, params).text)
    return answers


@pytest.mark.parametrize("path", ["notes/payroll.txt", "hr/pay.txt", "package.json", ".env"])
def test_every_answer_is_the_same_whether_or_not_a_denied_file_exists(client, shared_site, path):
    file, aside = shared_site.root / path, shared_site.folder / "aside"
    present = everything_said_about(client, path)
    file.rename(aside)
    try:
        absent = everything_said_about(client, path)
    finally:
        aside.rename(file)
    assert present == absent


def test_the_trail_holds_the_true_reason(client, shared_site):
    client.error("read_file", file_path="to-denied")
    last = shared_site.audit("--denied")[-1]
    assert last["paths"][0] == "to-denied"
    assert "denied by rule 2 (hr/**)" in last["reason"]


@pytest.mark.parametrize(
    "path", [".env", "a/.env.local", "keys/id_rsa", ".git/config", ".ssh/.env.example", "hr/.hidden", "cafés/menu.txt"]
)
def test_secrets_and_all_under_a_denied_folder_are_denied(client, path):
    assert "No such file" in client.error("read_file", file_path=path)


@pytest.mark.parametrize("path", [".env.example", "keys/id_rsa.pub"])
def test_example_files_and_public_keys_are_readable(client, path):
    assert " lines 1-1 of 1 " in client.ok("read_file", file_path=path)


def test_pipes_and_sockets_are_refused_without_blocking(client, shared_site, monkeypatch):
    assert "pipe, socket or device" in client.error("read_file", file_path="pipe")
    monkeypatch.chdir(shared_site.root)  # a socket's path must be short
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
        assert "pipe, socket or device" in client.error("read_file", file_path="socket")
    os.unlink("socket")


def test_a_folder_swapped_for_a_link_never_leads_outside(server, shared_site):
    shared_site.write({"race/swapped/x.txt": "inside\n"})
    swapped, folder, link = (shared_site.root / "race" / name for name in ("swapped", "folder", "link"))
    link.symlink_to(shared_site.folder / "files-old")
    done = threading.Event()

    def swap():
        while not done.is_set():
            for old, new in [(swapped, folder), (link, swapped), (swapped, link), (folder, swapped)]:
                old.rename(new)

    def read_until_both_states_are_met():
        reads.extend(client.call("read_file", file_path="race/swapped/x.txt").text for _ in range(300))
        return any("inside" in text for text in reads) and any("No such file" in text for text in reads)

    client, reads = server.client("alice"), []
    swapper = threading.Thread(target=swap)
    swapper.start()
    try:
        wait_for(read_until_both_states_are_met, 60)
        searches = [client.call("search_files", pattern="secret|inside", directory="race").text for _ in range(50)]
    finally:
        done.set()
        swapper.join()
    assert not [text for text in reads + searches if SECRET in text]


def test_the_state_and_the_configuration_are_never_served(site):
    site.root = site.folder
    site.configure("secrets = []\n" + ALLOW_ALL).write({"readme.txt": "hello\n"})
    (site.folder / "to-key").symlink_to("state/secret.key")
    client = site.serve().client("alice")
    for path in ["state/secret.key", "state/foldergate.db", "STATE/secret.key", "foldergate.toml", "to-key"]:
        assert "No such file" in client.error("read_file", file_path=path)
    listing = client.ok("list_directory", depth=3)
    assert "readme.txt" in listing and "state" not in listing and "foldergate.toml" not in listing


def test_a_link_cannot_cross_into_another_root(site):
    site.write({"one/a.txt": "a\n", "two/b.txt": "b\n"})
    (site.root / "one/across").symlink_to("../two/b.txt")
    client = site.configure('[roots.one]\npath = "files/one"\n[roots.two]\npath = "files/two"\n' + ALLOW_ALL).serve()
    client = client.client("alice")
    assert client.ok("list_directory") == "[DIR] one\n[DIR] two"
    assert client.ok("read_file", file_path="two/b.txt").endswith("\tb")
    assert "No such file" in client.error("read_file", file_path="one/across")
    assert "Did you mean two/b.txt?" in client.error("read_file", file_path="twoo/b.txt")
