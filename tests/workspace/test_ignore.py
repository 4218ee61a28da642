import os
import random
import subprocess

import pytest

from foldergate.disk.ignore import IgnoreRules

NAMES = ["a", "b", "ab", "a.c", "b.o", ".x", "é", "a b", "a ", "#a", "!b", "[a]", "A1", "-", "a*"]
PIECES = [
    *["a", "b", ".c", ".o", "*", "*", "?", "é", " ", "\\ ", "\\#", "\\!", "\\*", "\\[", "[", "]", "\\"],
    *["[ab]", "[!a]", "[^b]", "[a-c]", "[c-a]", "[]a]", "[a-]", "[[:upper:]]", "[[:digit:]a]", "[[:nope:]]"],
]


def random_rule(rng):
    def segment():
        if rng.random() < 0.2:
            return "**"
        if rng.random() < 0.4:
            return rng.choice(NAMES)
        # Versions of git disagree on a ** that follows plain text.
        return "".join(rng.choices(PIECES, k=rng.randint(1, 3))).replace("**", "*")

    body = "/".join(segment() for _ in range(rng.choice([1, 1, 1, 2, 2, 3])))
    return rng.choice(["", "", "", "!", "/", "!/"]) + body + rng.choice(["", "", "", "/", "  ", "\r"])


def grow(rng, folder, depth):
    folder.mkdir()
    if rng.random() < 0.7:
        rules = "\n".join(random_rule(rng) for _ in range(rng.randint(1, 6)))
        (folder / ".gitignore").write_bytes((rng.choice(["", "\ufeff"]) + rules + "\n").encode())
    for name in rng.sample(NAMES, 6):
        if depth and rng.random() < 0.4:
            grow(rng, folder / name, depth - 1)
        else:
            (folder / name).touch()


def kept(top, folder, rules):
    if (top / folder / ".gitignore").exists():
        rules = rules.extended(folder, (top / folder / ".gitignore").read_bytes().decode())
    for entry in list(os.scandir(top / folder)):
        path = f"{folder}/{entry.name}".lstrip("/")
        if entry.name != ".git" and not rules.ignores(path, entry.is_dir()):
            yield from kept(top, path, rules) if entry.is_dir() else [path]


def test_random_rules_hide_what_git_hides(tmp_path):
    rng = random.Random(1)
    for number in range(120):
        grow(rng, tmp_path / f"tree{number}", 3)
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    command = ["git", "-c", "core.ignorecase=false", "ls-files", "-z", "-o", "--exclude-per-directory=.gitignore"]
    listed = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True).stdout.decode().split("\0")[:-1]
    assert set(kept(tmp_path, "", IgnoreRules())) == set(listed)


@pytest.mark.timeout(20)
@pytest.mark.parametrize(
    "text",
    ["*a" * 100 + "b", "**/a*/" * 40 + "b", "[" * 60_000, "[[:" * 20_000, " " * 1_000_000 + "x", "*x?\n" * 200_000],
    ids=["stars", "globstars", "brackets", "classes", "spaces", "many"],
)
def test_hostile_rules_are_answered(text):
    assert not IgnoreRules().extended("", text).ignores("/".join(["a" * 200] * 60), False)


def test_extending_leaves_the_original_alone():
    outer = IgnoreRules().extended("", "*.log")
    inner = outer.extended("keep", "!*.log")
    assert outer.ignores("keep/a.log", False)
    assert not inner.ignores("keep/a.log", False)
    assert inner.ignores("keeper/a.log", False)
