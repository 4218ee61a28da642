"""Two users make random changes, and one of them undoes theirs."""

import itertools
import random

import pytest

from tests.changes.sandbox import everything_in
from tests.changes.team import now


class Work:
    """Every line that is written is unique, and starts with its author's name."""

    def __init__(self, seed, user):
        self.chance, self._numbers = random.Random(seed), itertools.count()
        for path in ("a", "b", "d/a", "d/e/b"):
            user.put(path, "".join(self.line("start") for _ in range(4)))

    def line(self, author):
        return f"{author} {next(self._numbers)};\n"

    def change(self, user, author):
        """The names are few, so that paths are used again. A change that is refused does no harm."""
        chance, tree = self.chance, everything_in(user.folder)
        paths = sorted(tree) or ["a"]
        path = chance.choice(paths)
        new = "/".join([*chance.choices("de", k=chance.randrange(3)), chance.choice("abde")])
        tool = chance.choice(
            ["edit_file"] * 4 + ["move_file", "delete_file"] * 2 + ["write_file", "copy_file", "folder"]
        )
        if tool == "edit_file" and (files := [one for one in paths if tree.get(one)]):
            path = chance.choice(files)
            old = chance.choice(tree[path].decode().splitlines(keepends=True))
            new_text = chance.choice(["", self.line(author), old + self.line(author)])
            user.call(tool, file_path=path, old_text=old, new_text=new_text)
        elif tool in ("move_file", "copy_file"):
            user.call(tool, source_path=path, destination_path=new)
        elif tool == "delete_file":
            user.call(tool, file_path=path)
        elif tool == "write_file":
            user.call(tool, file_path=new, content=self.line(author))
        else:
            user.call("create_directory", dir_path=new)


def lines_in(tree):
    return {line for content in tree.values() for line in (content or b"").decode().splitlines()}


def undo_and_check_its_reversal(user):
    """Gives the tree as the undo left it."""
    before, began = everything_in(user.folder), now()
    planned = user.undo(dry_run=True)
    assert everything_in(user.folder) == before
    reply = user.undo()
    assert planned.splitlines()[1:] == [line for line in reply.splitlines()[1:] if not line.startswith("[")]
    undone = everything_in(user.folder)
    assert "LEFT" not in user.undo(began)
    assert everything_in(user.folder) == before
    return undone


@pytest.mark.parametrize("seed", range(5))
def test_a_lone_user_gets_the_tree_back_exactly(alice, seed):
    work = Work(seed, alice)
    start = everything_in(alice.folder)
    for _ in range(30):
        work.change(alice, "alice")
    assert undo_and_check_its_reversal(alice) == start


@pytest.mark.parametrize("seed", range(12))
def test_nothing_of_a_colleague_is_lost(alice, bob, seed):
    work = Work(seed, alice)
    written, removed = set(), set()
    for _ in range(30):
        if work.chance.random() < 0.6:
            work.change(alice, "alice")
        else:
            before = lines_in(everything_in(bob.folder))
            work.change(bob, "bob")
            after = lines_in(everything_in(bob.folder))
            written |= after - before
            removed |= before - after
    present = lines_in(everything_in(bob.folder))
    undone = lines_in(undo_and_check_its_reversal(alice))
    assert written & present <= undone
    assert not {line for line in undone - present if line.startswith("alice")} & removed
