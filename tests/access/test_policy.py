"""What the rules mean, asked through `explain` and through every way of reaching a file."""

import random
import time
from types import SimpleNamespace

import pytest
from wcmatch import glob

from foldergate.access import reload
from foldergate.access.patterns import PathPatterns, plain
from foldergate.config.loading import Launch
from tests.support.client import RpcError
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for

TEAM = """
[roots.code]
path = "files/code"
writable = true
[roots.docs]
path = "files/docs"
[groups]
eng = ["alice", "bob"]
hr = ["carol"]
[[rules]]
who = ["*"]
allow = ["read", "write"]
paths = ["docs/**"]
[[rules]]
who = ["group:eng"]
allow = ["read", "write", "delete"]
paths = ["code/**"]
[[rules]]
who = ["*"]
unless = ["group:hr"]
deny = ["read", "write", "delete"]
paths = ["docs/hr/**"]
[[rules]]
who = ["bob"]
deny_tools = ["delete_file", "code_review"]
[[rules]]
who = ["client:backup"]
allow = ["read"]
paths = ["code/*/public"]
[[rules]]
who = ["client:untrusted"]
deny = ["read"]
paths = ["code"]
[[rules]]
who = ["dave"]
allow = ["write"]
paths = ["code/inbox"]
[[rules]]
who = ["erin"]
allow = ["read"]
paths = ["code/*/public"]
"""


@pytest.fixture(scope="module")
def team(shared_site):
    files = ["code/app/public/a.txt", "code/app/main.py", "code/hidden/b.txt", "docs/guide.md", "docs/hr/pay.md"]
    return shared_site.write(dict.fromkeys(files, "text\n")).configure(TEAM)


@pytest.fixture(scope="module")
def server(team):
    return team.serve()


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("alice read code/app/main.py", "allowed by rule 2 (code/**)"),
        ("alice delete code", "allowed by rule 2"),
        ("carol read code/app/main.py", "denied: no rule allows read"),
        ("alice read docs/hr/pay.md", "denied by rule 3"),
        ("alice read docs/hr", "denied by rule 3"),
        ("alice read docs/HR/pay.md", "denied by rule 3"),
        ("alice read docs/hr-notes.md", "allowed by rule 1"),
        ("carol read docs/hr/pay.md", "allowed by rule 1"),
        ("alice write docs/guide.md", "denied: the root is not writable"),
        ("dave write code/inbox/new.txt", "denied: no rule allows read"),
        ("alice read code/.env", "denied by the secrets setting"),
        ("alice read ../etc/passwd", "denied: path leaves the tree"),
        ("client:backup read docs/guide.md", "denied: no rule allows read"),
        ("client:backup read code/app/public/a.txt", "allowed by rule 5"),
        ("carol read code/app/public/a.txt --client backup", "denied: no rule allows read"),
        ("alice read code/app/main.py --client untrusted", "denied by rule 6"),
        ("corp:zoe read docs/hr/pay.md", "denied by rule 3"),
        ("corp:zoe read docs/hr/pay.md --group hr", "allowed by rule 1"),
        ("corp:alice read code/app/main.py", "denied: no rule allows read"),
    ],
)
def test_explain_names_the_deciding_rule(team, question, answer):
    assert team.cli("explain", *question.split()).startswith(answer)


def test_a_deny_on_a_group_applies_while_the_callers_groups_are_unknown(site):
    site.configure('[groups]\ntemps = []\n[[rules]]\nwho = ["group:temps"]\ndeny = ["read"]\npaths = ["a"]' + ALLOW_ALL)
    assert site.cli("explain", "corp:zoe", "read", "a").startswith("denied by rule 1")
    assert site.cli("explain", "corp:zoe", "read", "a", "--group", "staff").startswith("allowed")
    assert site.cli("explain", "zoe", "read", "a").startswith("allowed")


def test_a_deny_ignores_the_case_of_a_name_and_an_allow_does_not(site):
    rule = '[[rules]]\nwho = ["Zoe"]\n{} = ["read"]\npaths = ["a"]\n'
    assert site.configure(rule.format("deny") + ALLOW_ALL).cli("explain", "zoe", "read", "a").startswith("denied by")
    assert site.configure(rule.format("allow")).cli("explain", "zoe", "read", "a").startswith("denied: no rule")


def test_folders_above_a_grant_show_only_the_way_to_it(server):
    erin = server.client("erin")
    assert erin.ok("list_directory", dir_path="code", depth=9).splitlines() == [
        "[DIR] code/app",
        "[DIR] code/app/public",
        f"[FILE] code/app/public/a.txt (5 B, {time.strftime('%Y-%m-%d', time.gmtime())})",
    ]
    assert "No such file" in erin.error("list_directory", dir_path="code/hidden")
    assert erin.complete("code/") == ["code/app/"]


def test_a_caller_is_offered_only_what_they_can_use(server, team):
    changing = {"write_file", "edit_file", "move_file", "delete_file", "restore_file"}
    assert changing <= set(server.client("alice").tools())
    assert changing - set(server.client("bob").tools()) == {"delete_file"}
    assert not changing & set(server.client("carol").tools())
    assert not changing & set(server.client(token=team.token("alice", "--scope", "files:read")).tools())


def test_a_denied_tool_or_prompt_cannot_be_called(server, team):
    bob = server.client("bob")
    assert [prompt["name"] for prompt in bob.rpc("prompts/list")["prompts"]] == ["review_file"]
    with pytest.raises(RpcError, match="Unknown prompt"):
        bob.prompt("code_review", file_path="code/app/main.py")
    with pytest.raises(RpcError, match="Unknown tool") as refused:
        bob.call("delete_file", file_path="code/app/main.py")
    assert refused.value.code == -32602
    assert (team.root / "code/app/main.py").exists()
    last = team.audit("--user", "bob")[-1]
    assert (last["outcome"], last["paths"]) == ("denied", ["code/app/main.py"])
    assert "rule 4" in last["reason"]


def test_without_a_configuration_only_the_owner_has_access_and_cannot_write(site):
    server = site.write({"a.txt": "a\n"}).serve()
    assert server.client("owner").ok("read_file", file_path="a.txt")
    assert "write_file" not in server.client("owner").tools()
    assert "No such file" in server.client("alice").error("read_file", file_path="a.txt")
    assert server.client("alice").ok("list_directory") == "[no entries]"


def test_every_worker_takes_a_good_edit_and_keeps_it_through_a_bad_one(site):
    deny = '[[rules]]\nwho = ["*"]\ndeny = ["read"]\npaths = ["a.txt"]\n'
    server = site.write({"a.txt": "a\n", "b.txt": "b\n"}).configure(ALLOW_ALL).serve("--workers", "2")

    def readable():
        clients = server.client_on_each_worker("alice")
        return [
            [name for name in ("a.txt", "b.txt") if not c.call("read_file", file_path=name).is_error] for c in clients
        ]

    assert readable() == [["a.txt", "b.txt"]] * 2
    site.configure(ALLOW_ALL + deny)
    wait_for(lambda: len(server.events("policy reloaded")) == 2)
    assert readable() == [["b.txt"]] * 2

    site.configure(ALLOW_ALL + deny.replace("deny", "denny"))
    wait_for(lambda: len(server.events("configuration not reloaded")) == 2)
    assert "denny" in server.events("configuration not reloaded")[0]["problem"]
    server.workers()[0].kill()
    wait_for(lambda: len(server.events("worker ready")) == 3, 60)
    assert readable() == [["b.txt"]] * 2


def test_a_half_saved_file_is_not_loaded(site, monkeypatch):
    whole = ALLOW_ALL + '[[rules]]\nwho = ["*"]\ndeny = ["read"]\npaths = ["a.txt"]\n'
    site.write({"a.txt": "a\n"}).configure(whole).state.mkdir()
    policies = reload.PolicySource(Launch(site.config, (site.root,), flags={"state_dir": site.state}), lambda _: None)

    def rules_at(second):
        monkeypatch.setattr(reload, "time", SimpleNamespace(monotonic=lambda: second))
        policies.poll()
        return len(policies.current.settings.rules)

    site.configure(ALLOW_ALL)
    assert [rules_at(second) for second in (10, 10.5, 10.99)] == [2, 2, 2]
    site.configure(whole + ALLOW_ALL)
    assert [rules_at(second) for second in (11, 11.5, 11.99, 12)] == [2, 2, 2, 3]


NAMES = ["a", "b", "docs", ".dot", "x.md", "y.py", "café"]
PIECES = [*NAMES, "*", "**", "*.md", "?", "{a,b}", "[ab]*", "*.*"]


def random_path(chance, pieces=NAMES):
    return "/".join(chance.choices(pieces, k=chance.randint(1, 4)))


def test_a_pattern_covers_a_path_exactly_when_it_matches_it_or_a_folder_above():
    chance, flags = random.Random(1), glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.CASE
    for _ in range(300):
        patterns = [random_path(chance, PIECES) for _ in range(chance.randint(1, 4))]
        ours = PathPatterns([(pattern, pattern) for pattern in patterns], plain)
        theirs = glob.compile(patterns, flags=flags)
        for names in (random_path(chance).split("/") for _ in range(30)):
            above = ["/".join(names[: count + 1]) + slash for count in range(len(names)) for slash in ("", "/")]
            assert bool(ours.covering("/".join(names))) == any(map(theirs.match, above)), (patterns, names)


@pytest.mark.parametrize("seed", [1, 2])
def test_all_ways_of_reaching_a_file_agree_with_explain(site, seed):
    chance, users = random.Random(seed), ["alice", "bob", "carol", "dave"]
    files = sorted({f"{random_path(chance)}/{name}" for name in chance.choices(["f.md", ".env", "G.txt"], k=16)})
    site.write({path: f"needle {path}\n" for path in files})
    links = {f"a/link{number}": target for number, target in enumerate(chance.sample(files, 3))}
    (site.root / "a").mkdir(exist_ok=True)
    for link, target in links.items():
        (site.root / link).symlink_to(f"../{target}")
    rules = '[groups]\nsome = ["alice", "bob"]\n'
    for number in range(16):
        who, effect = chance.choice(["*", "group:some", *users]), "deny" if number % 3 == 0 else "allow"
        pattern = chance.choice(["", "**/"]) + "/".join(chance.choices(NAMES + PIECES[-5:], k=chance.randint(1, 2)))
        rules += f'[[rules]]\nwho = ["{who}"]\nunless = ["{chance.choice(users)}"]\n'
        rules += f'{effect} = ["read"]\npaths = ["{pattern}"]\n'
    server = site.configure(rules + NO_LIMITS).serve()

    verdicts = set()
    for user in users:
        client = server.client(user, "2025-11-25")  # it needs no header that names a non-ASCII URI
        walks = [
            client.ok("list_directory", depth=9),
            client.ok("search_files", pattern="needle", files_only=True),
            client.ok("find_files", pattern="*"),
        ]
        for path in [*files, *links]:
            allowed = site.cli("explain", user, "read", path).startswith("allowed")
            verdicts.add(allowed)
            ways = [
                not client.call("read_file", file_path=path).is_error,
                not client.call("outline_file", file_path=path).text.startswith("No such file"),
                not client.call("search_files", pattern="needle", directory=path).is_error,
                "result" in client.post("resources/read", {"uri": f"file:///files/{path}"}).json(),
                *(
                    "result" in client.post("prompts/get", {"name": name, "arguments": {"file_path": path}}).json()
                    for name in ("review_file", "code_review")
                ),
            ]
            if path in files:
                ways += [path in walk.split() for walk in walks]
                ways += [
                    path in client.complete(path),
                    path in client.error("read_file", file_path=path + "x").split("?")[0].split(),
                ]
            assert ways == [allowed] * len(ways), (user, path)
    assert verdicts == {True, False}


def test_a_deny_that_is_saved_while_a_root_is_away_applies(site):
    site.write({"a/x.txt": "x\n", "real/y.txt": "y\n"})
    (site.root / "b").symlink_to("real")
    roots = '[roots.a]\npath = "files/a"\n[roots.b]\npath = "files/b"\n' + ALLOW_ALL
    server = site.configure(roots).serve()
    (site.root / "b").unlink()
    site.configure(roots + '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["a"]')
    wait_for(lambda: server.events("policy reloaded"))
    assert "No such file" in server.client("bob").error("read_file", file_path="a/x.txt")


def test_secrets_cover_backups_and_begin_with_the_roots_own_name(site):
    site.root = site.root / ".config"
    site.write({"gh/hosts.yml": ""})
    for path in ["gh/hosts.yml", ".env~", "prod.env", "server.key.bak", ".pgpass~"]:
        assert site.cli("explain", "owner", "read", path).startswith("denied by the secrets setting"), path
    for path in ["other/gh/hosts.yml", "example.env", ".env.example", "environment.yml"]:
        assert site.cli("explain", "owner", "read", path).startswith("allowed"), path


def test_a_hidden_link_to_a_folder_answers_as_a_missing_one(site):
    site.write({"vault/x.md": "x\n"}).configure('[[rules]]\nwho = ["*"]\nallow = ["read"]\npaths = ["**/*.md"]')
    client = site.serve().client("alice")
    missing = client.error("list_directory", dir_path="door")
    (site.root / "door").symlink_to("vault")
    assert client.error("list_directory", dir_path="door") == client.error("read_file", file_path="door") == missing
