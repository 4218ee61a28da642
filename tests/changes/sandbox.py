"""A folder on a writable server, in which a test names files without the folder's own name."""

import os
import re

from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

WRITABLE = ALLOW_ALL + NO_LIMITS + PATIENT


def version_in(text):
    return re.search(r"version=(\w+)", text)[1]


def everything_in(folder):
    """Each path under `folder`, hidden ones too, with a file's bytes, a link's target, or None for a folder."""
    return {
        str(path.relative_to(folder)): (
            os.readlink(path) if path.is_symlink() else path.read_bytes() if path.is_file() else None
        )
        for path in folder.rglob("*")
    }


class Sandbox:
    def __init__(self, server, name):
        self.site, self.name = server.site, name
        self.client = server.client()
        self.folder = server.site.root / name
        self.folder.mkdir()

    def __truediv__(self, name):
        return self.folder / name

    def put(self, name, content):
        self.site.write({f"{self.name}/{name}": content})
        return self / name

    def call(self, tool, **arguments):
        inside = {key: f"{self.name}/{value}" for key, value in arguments.items() if key.endswith("_path")}
        return self.client.call(tool, **arguments | inside)

    def ok(self, tool, **arguments):
        reply = self.call(tool, **arguments)
        assert not reply.is_error, reply.text
        return reply.text

    def refused(self, tool, **arguments):
        """The message of a call that must fail and leave the folder exactly as it was."""
        before = everything_in(self.folder)
        reply = self.call(tool, **arguments)
        assert reply.is_error, reply.text
        assert "Internal error" not in reply.text
        assert everything_in(self.folder) == before
        return reply.text

    def version(self, name):
        return version_in(self.ok("read_file", file_path=name))

    def edit(self, name, old, new, **options):
        return self.ok("edit_file", file_path=name, old_text=old, new_text=new, **options)

    def overwrite(self, name, content):
        return self.ok("write_file", file_path=name, content=content, expected_version=self.version(name))
