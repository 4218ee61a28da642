"""The files that an archive or a mail carries along when it is moved or copied. A deny may name one of them."""

import re
from collections.abc import Iterator
from contextlib import suppress

from foldergate.access.following import followed
from foldergate.access.patterns import PathPatterns, folded
from foldergate.access.people import for_anybody
from foldergate.disk.files import open_file
from foldergate.formats.names import Kind, suffix_of
from foldergate.processes.protocol import Unreadable
from foldergate.workspace.call import FileCall
from foldergate.workspace.documents import kind_of_file

_ANYWHERE = re.compile(r"\*\*/[^/]+(/\*\*)?")


def members_at_stake(call: FileCall, files: list[str], holder: str = "") -> Iterator[str]:
    """The members of these files, seen by the caller or not, where a deny that depends on the place may reach them.

    `holder` is the container on the disk, if the files are themselves inside one.
    """
    at_stake = {
        path for deny in _denies(call) for path in files if deny.may_cover_below(path) and not deny.covering(path)
    }
    return _members_of(call, at_stake, holder)


def unmasks_a_member(call: FileCall, file: str, destination: str, holder: str = "") -> bool:
    """Under another ending a container may be served as it is: `mail.txt` shows the attachments of `mail.eml`."""
    if suffix_of(file) == suffix_of(destination):
        return False
    return not all(map(call.rights.can_read, _members_of(call, {file}, holder)))


def _members_of(call: FileCall, files: set[str], holder: str) -> Iterator[str]:
    with call.folder_handles() as handles:
        for path in [holder] if holder and files else sorted(files):
            call.check_deadline()
            # What the server cannot list, it cannot serve at the new place either.
            with suppress(OSError, Unreadable), open_file(handles, path) as file:
                if kind_of_file(file) is Kind.CONTAINER:
                    inside = tuple(f"{one}/" for one in (files if holder else [path]))
                    members = call.workspace.containers.members(file, *call.job)
                    yield from (member.path for member in members if member.path.startswith(inside))


def _denies(call: FileCall) -> Iterator[PathPatterns]:
    """The paths of each deny. One such as **/hr is left out, since it holds wherever the container goes."""
    for rule in call.access.policy.settings.rules:
        if "read" in rule.deny:
            patterns = [pattern for pattern in for_anybody(rule.paths) if not _ANYWHERE.fullmatch(pattern)]
            patterns += [pattern for move in call.access.moves for pattern in followed(for_anybody(rule.paths), move)]
            yield PathPatterns([(pattern, "denied") for pattern in patterns], folded)
