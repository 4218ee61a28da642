"""Why a caller can or cannot do something to a path, from the same code that decides real calls."""

from typing import NamedTuple

from foldergate.config.policy import Action
from foldergate.errors import Denied
from foldergate.workspace.paths import readings, show
from foldergate.workspace.resolving import Hidden
from foldergate.workspace.view import View


class Verdict(NamedTuple):
    allowed: bool
    reason: str


def explain(view: View, action: Action, text: str) -> Verdict:
    """For operators only: the reason may name rules and files that the caller cannot see."""
    try:
        paths = readings(text)[-1:]
        if paths != [""] or not view.tree.has_named_roots:
            # Deleting a link removes the link, so only reading and writing depend on where it leads.
            with view.locate(text, follow=action != "delete") as location:
                paths = list(dict.fromkeys([location.asked, location.path]))
    except Hidden as hidden:
        return Verdict(False, str(hidden))
    except Denied as denied:
        return Verdict(False, denied.reason)
    for path in paths:
        if denial := view.rights.denial(action, path):
            return Verdict(False, denial if path == paths[0] else f"leads to {show(path)}: {denial}")
    return Verdict(True, f"allowed by {view.access.grant(action, paths[0])}")
