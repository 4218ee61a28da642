"""Completes a path as it is typed."""

import re
from urllib.parse import unquote

import mcp_types as types

from foldergate.access.patterns import folded
from foldergate.catalog.resources import name_of
from foldergate.workspace.paths import show
from foldergate.workspace.view import View

_MOST = 100  # the protocol's limit


def complete_path(view: View, typed: str) -> types.Completion:
    folder_text, _, start = typed.rpartition("/")
    folder = view.find_entry(folder_text)
    entries = view.entries(folder.path) if folder.kind == "folder" else []
    start = folded(start)
    matches = [entry for entry in entries if folded(show(entry.name)).startswith(start)]
    view.note_listed(entry.path for entry in matches[:_MOST])
    values = [f"{folder_text}/{name_of(entry)}" if folder_text else name_of(entry) for entry in matches[:_MOST]]
    return types.Completion(values=values, total=len(matches), has_more=len(matches) > _MOST)


def complete_uri_path(view: View, typed: str) -> types.Completion:
    """For the template's `{+path}`, which passes `%20` on as it is, so that it would be read as a space."""
    completion = complete_path(view, unquote(typed))
    completion.values = [re.sub("%(?=[0-9A-Fa-f]{2})", "%25", value) for value in completion.values]
    return completion
