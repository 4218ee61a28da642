"""A server for two colleagues, one of whom is kept out of every folder named hr."""

import time
from datetime import UTC, datetime

from tests.changes.sandbox import WRITABLE, Sandbox

TEAM = (
    WRITABLE
    + """
[[rules]]
who = ["*"]
unless = ["alice"]
deny = ["read", "write", "delete"]
paths = ["*/hr/**", "*/*/hr/**"]

[[rules]]
who = ["bob"]
deny = ["write"]
paths = ["*/signed/**", "**/*.final"]
"""
)


def now():
    return datetime.fromtimestamp(time.time(), UTC).isoformat()


class Colleague(Sandbox):
    """One user's calls in a folder that several share. Replies leave out the folder's name."""

    def __init__(self, server, name, user):
        self.site, self.name = server.site, name
        self.client = server.client(user)
        self.folder = server.site.root / name
        self.folder.mkdir(exist_ok=True)

    def ok(self, tool, **arguments):
        return super().ok(tool, **arguments).replace(f"{self.name}/", "")

    def write(self, path, content):
        return self.ok("write_file", file_path=path, content=content)

    def move(self, source, destination, **options):
        return self.ok("move_file", source_path=source, destination_path=destination, **options)

    def copy(self, source, destination, **options):
        return self.ok("copy_file", source_path=source, destination_path=destination, **options)

    def delete(self, path):
        return self.ok("delete_file", file_path=path)

    def changes(self, directory="", **options):
        """The lines without their times."""
        text = self.ok("list_changes", directory=f"{self.name}/{directory}", **options)
        return [line.partition(" UTC ")[2] for line in text.splitlines() if not line.startswith("[")]

    def undo(self, since="1h", directory="", **options):
        return self.ok("undo_changes", since=since, directory=f"{self.name}/{directory}", **options)
