"""`explain` says what a real call gets."""

import os
import random

import pytest

from tests.support.site import NO_LIMITS, PATIENT

NAMES = ["a", "b", "new", "x.md", "y.txt"]
PATTERNS = ["**", "a", "a/**", "b/**", "**/*.md", "*/b/**", "a/*/x.md", "*/x.md", "b/new/**", "a/link/**"]
USERS = ["alice", "bob"]


def random_rules(chance):
    rules = '[[rules]]\nwho = ["*"]\nallow = ["read", "write", "delete"]\npaths = ["**/*.md"]\n'
    for number in range(9):
        actions = chance.sample(["read", "write", "delete"], chance.randint(1, 3))
        effect, patterns = ("deny", PATTERNS[1:]) if number % 4 == 0 else ("allow", PATTERNS)
        who, pattern = chance.choice(["*", *USERS]), chance.choice(patterns)
        rules += f'[[rules]]\nwho = ["{who}"]\n{effect} = {actions}\npaths = ["{pattern}"]\n'
    tool = chance.choice(["read_file", "list_directory", "write_file", "delete_file"])
    return f'{rules}[[rules]]\nwho = ["bob"]\ndeny_tools = ["{tool}"]\n'


def real_call(site, action, path):
    if action == "read":
        is_folder = (site.root / path).is_dir()
        return ("list_directory", {"dir_path": path}) if is_folder else ("read_file", {"file_path": path})
    if action == "write":
        return "write_file", {"file_path": path, "content": "text"}
    return "delete_file", {"file_path": path}


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_explain_equals_the_real_call(site, seed):
    chance = random.Random(seed)
    site.write(dict.fromkeys(["a/x.md", "a/y.txt", "a/b/x.md", "b/y.txt", "b/a/x.md", "b/b/y.txt", "x.md"], "text"))
    (site.root / "a/link").symlink_to("../b")
    server = site.configure(random_rules(chance) + NO_LIMITS + PATIENT).serve("--writable")
    clients, answers = {user: server.client(user) for user in USERS}, []
    for _ in range(70):
        user, action = chance.choice(USERS), chance.choice(["read", "read", "write", "write", "delete"])
        present = [str(path.relative_to(site.root)) for path in sorted(site.root.rglob("*"))]
        made_up = "/".join([*chance.choices([*NAMES[:3], "link"], k=chance.randint(0, 2)), chance.choice(NAMES[3:])])
        path = chance.choice(present) if action == "delete" or chance.random() < 0.5 else made_up
        tool, arguments = real_call(site, action, path)
        was_there = os.path.lexists(site.root / path)
        explained = site.cli("explain", user, action, path)
        request_id = clients[user].post("tools/call", {"name": tool, "arguments": arguments}).headers["x-request-id"]
        answers.append((request_id, explained.startswith("allowed"), (user, action, path, was_there, explained)))

    outcomes = {row["request_id"]: row["outcome"] for row in site.audit()}
    assert [case for request_id, allowed, case in answers if allowed is (outcomes[request_id] == "denied")] == []
    assert {allowed for _, allowed, _ in answers} == {True, False}


def test_explain_agrees_on_new_folders_denied_tools_and_the_way_to_a_grant(site):
    site.write({"docs/guide.md": "", "code/public/a.txt": ""}).configure(
        '[[rules]]\nwho = ["*"]\nallow = ["read", "write", "delete"]\npaths = ["docs/**/*.md", "code/public"]\n'
        '[[rules]]\nwho = ["bob"]\ndeny_tools = ["delete_file"]\n'
    )

    def explain(question):
        return site.cli("explain", *question.split(), "--writable")

    assert explain("alice write docs/a.md").startswith("allowed")
    assert explain("alice write docs/new/a.md").startswith("denied")
    assert explain("alice delete docs/guide.md").startswith("allowed")
    assert explain("bob delete docs/guide.md").startswith("denied by rule 2 (deny_tools: delete_file)")
    assert explain("alice read code").startswith("allowed: it can be listed")
