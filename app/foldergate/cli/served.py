"""A note in the state of the folders that a server was given, so that other commands mean the same ones."""

import dataclasses
import json
from contextlib import suppress
from pathlib import Path

from foldergate.config.loading import Launch
from foldergate.config.settings import Settings

_FILE = "served.json"


def note_folders(launch: Launch, settings: Settings) -> None:
    if launch.folders or "" in settings.roots:
        note = {"folders": _folders(settings), "writable": launch.writable}
        (settings.state_path / _FILE).write_text(json.dumps(note))


def as_served(launch: Launch) -> Launch:
    """`launch` with the folders, where it names none, and the `--writable` of the last server on its state."""
    settings = launch.settings()
    with suppress(OSError, ValueError):
        note = json.loads((settings.state_path / _FILE).read_text())
        if _folders(settings) == note["folders"] if launch.folders else "" in settings.roots:
            folders = tuple(map(Path, note["folders"]))
            return dataclasses.replace(launch, folders=folders, writable=launch.writable or note["writable"])
    return launch


def _folders(settings: Settings) -> list[str]:
    return sorted(str(root.path) for root in settings.roots.values())
