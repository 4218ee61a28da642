"""Calls by several users, renames on the disk and policy reloads, in a seeded random order, beside a model."""

import hashlib
import random
import re
from dataclasses import dataclass, field

import pytest

from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT
from tests.support.tools import wait_for

USERS = ("alice", "bob", "carol")
MARKER = re.compile(r"marker\d+x")


def is_within(path, folder):
    return f"{path}/".startswith(f"{folder}/")


def version_of(marker):
    return hashlib.sha256(marker.encode()).hexdigest()[:12]


@dataclass(eq=False)
class Deny:
    written: str  # the path in the rule
    folder: str  # where that folder is now
    users: set


@dataclass(eq=False)
class File:
    path: str
    marker: str | None  # all that it holds; None while it is deleted
    # For each marker that it once held: for each time, the users who were kept from it when it was replaced.
    replaced: dict = field(default_factory=dict)
    former_paths: list = field(default_factory=list)


class Team:
    def __init__(self, site, seed):
        self.site, self.random, self.count = site, random.Random(seed), 0
        self.folders = ["a", "a/hr", "a/hr/pay", "b", "b/legal", "c", "c/open"]
        self.denies = [Deny("a/hr", "a/hr", {"alice", "bob"}), Deny("b/legal", "b/legal", {"bob", "carol"})]
        self.files = [File(f"{folder}/{self.name()}.txt", self.marker()) for folder in self.folders]
        site.write({file.path: file.marker for file in self.files})
        self.configure()
        self.server = site.serve("--writable")
        self.clients = {user: self.server.client(user) for user in USERS}
        self.restores = 0

    def name(self):
        self.count += 1
        return f"n{self.count}"

    def marker(self):
        return f"marker{self.name()[1:]}x"

    def configure(self):
        rules = [
            f"[[rules]]\nwho = {sorted(d.users)}\ndeny = ['read']\npaths = ['{d.written}/**']" for d in self.denies
        ]
        self.site.configure("\n".join([ALLOW_ALL, *rules, NO_LIMITS + PATIENT, f"# {self.name()}"]))

    def kept_from(self, path, following=None):
        """A folder that one deny names takes along every deny that covered it there."""
        following = self.denies if following is None else following
        named_as = [path, *(deny.written for deny in following if is_within(path, deny.folder))]
        return {user for deny in self.denies for one in named_as if is_within(one, deny.written) for user in deny.users}

    def live(self):
        return [file for file in self.files if file.marker]

    def call(self, user, tool, **arguments):
        """Any reply may hold only the markers that the user can read now."""
        reply = self.clients[user].call(tool, **arguments)
        readable = {file.marker for file in self.live() if user not in self.kept_from(file.path)}
        assert set(MARKER.findall(reply.text)) <= readable | {arguments.get("new_text")}, (user, tool, arguments)
        assert "Internal error" not in reply.text
        return reply

    def replace(self, file, marker):
        if file.marker:
            file.replaced.setdefault(file.marker, []).append(self.kept_from(file.path))
        file.marker = marker

    def carry(self, old, new):
        def moved(path):
            return new + path.removeprefix(old) if is_within(path, old) else path

        self.folders = list(map(moved, self.folders))
        for deny in self.denies:
            deny.folder = moved(deny.folder)
        for file in self.files:
            if is_within(file.path, old):
                file.former_paths.append(file.path)
                file.path = moved(file.path)

    def new_place(self, old):
        parent = self.random.choice([folder for folder in self.folders if not is_within(folder, old)] or [""])
        return f"{parent}/{self.name()}".lstrip("/")

    def would_release(self, old, new):
        """Whether somebody whom a deny keeps from something under `old` would be let in."""
        following = [deny for deny in self.denies if is_within(deny.folder, old)]
        for path in [*self.folders, *(file.path for file in self.live())]:
            carried = [self.kept_from(deny.written, following=[]) for deny in following if is_within(path, deny.folder)]
            if is_within(path, old) and self.kept_from(path) - self.kept_from(new).union(*carried):
                return True
        return False

    def look(self, user):
        file = self.random.choice(self.live())
        assert self.call(user, "read_file", file_path=file.path).is_error is (user in self.kept_from(file.path))
        found = self.call(user, "search_files", pattern="marker").text
        assert set(MARKER.findall(found)) == {f.marker for f in self.live() if user not in self.kept_from(f.path)}

    def create(self, user):
        file = File(f"{self.random.choice(self.folders)}/{self.name()}.txt", self.marker())
        if not self.call(user, "write_file", file_path=file.path, content=file.marker).is_error:
            self.files.append(file)

    def edit(self, user):
        file, marker = self.random.choice(self.live()), self.marker()
        reply = self.call(user, "edit_file", file_path=file.path, old_text=file.marker, new_text=marker)
        assert reply.is_error is (user in self.kept_from(file.path))
        if not reply.is_error:
            self.replace(file, marker)

    def delete(self, user):
        file = self.random.choice(self.live())
        if len(self.live()) > 3 and not self.call(user, "delete_file", file_path=file.path).is_error:
            self.replace(file, None)

    def move(self, user):
        old = self.random.choice([*self.folders, *(file.path for file in self.live())])
        new, on_purpose = self.new_place(old), self.random.random() < 0.2
        releases = self.would_release(old, new)
        reply = self.call(user, "move_file", source_path=old, destination_path=new, allow_wider_access=on_purpose)
        if not reply.is_error:
            assert on_purpose or not releases, (old, new)
            self.carry(old, new)

    def rename_on_disk(self, _user):
        old = self.random.choice([*self.folders, *(file.path for file in self.live())])
        new = self.new_place(old)
        if not self.would_release(old, new):  # taking something out of a denied folder is a release on purpose
            (self.site.root / old).rename(self.site.root / new)
            self.carry(old, new)

    def restore(self, user):
        """Ask for any old version, at its file's path or at one that the file has left."""
        if not (candidates := [file for file in self.files if file.replaced.keys() - {file.marker}]):
            return
        file = self.random.choice(candidates)
        marker = self.random.choice(sorted(file.replaced.keys() - {file.marker}))
        if file.former_paths and self.random.random() < 0.3:
            path = self.random.choice(file.former_paths)
            assert self.call(user, "restore_file", file_path=path, version=version_of(marker)).is_error, path
        else:
            self.try_restore(user, file, marker)

    def try_restore(self, user, file, marker):
        present = {"expected_version": version_of(file.marker)} if file.marker else {}
        could_read = any(user not in kept for kept in file.replaced[marker]) and user not in self.kept_from(file.path)
        reply = self.call(user, "restore_file", file_path=file.path, version=version_of(marker), **present)
        assert reply.is_error is not could_read, (user, file, marker, reply.text)
        if could_read:
            assert (self.site.root / file.path).read_text() == marker
            self.replace(file, marker)
            self.restores += 1

    def reload(self, _user):
        """The admin brings the rules' paths up to date, and changes who one of them is for."""
        for deny in self.denies:
            deny.written = deny.folder
        self.random.choice(self.denies).users = set(self.random.sample(USERS, self.random.choice([1, 2])))
        self.apply()

    def apply(self):
        reloads = len(self.server.events("policy reloaded"))
        self.configure()
        wait_for(lambda: len(self.server.events("policy reloaded")) > reloads)


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_nobody_gets_what_a_deny_kept_from_them_and_all_that_was_replaced_can_be_restored(site, seed):
    team = Team(site, seed)
    steps = [team.look, team.look, team.create, team.edit, team.edit, team.delete, team.move, team.move]
    steps += [team.rename_on_disk, team.restore, team.restore]
    for number in range(1, 250):
        step = team.reload if number % 80 == 0 else team.random.choice(steps)
        step(team.random.choice(USERS))

    team.denies = []
    team.apply()
    for file in team.files:
        for marker in list(file.replaced):
            for user in USERS:
                if marker != file.marker:
                    team.try_restore(user, file, marker)
            assert file.marker == marker
    assert team.restores > 20
