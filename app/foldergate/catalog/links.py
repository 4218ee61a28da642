"""Links that a person can open."""

from urllib.parse import quote, urlencode

from foldergate.workspace.paths import show
from foldergate.workspace.view import View
from foldergate.workspace.workspace import Workspace

FILES = "/files/"


def link_to(view: View, path: str, line: int | None = None, page: int | None = None) -> str:
    """The page of a file or folder. Over stdio there are no pages, so the link leads to the file itself."""
    if host_path := view.host_path(path):
        return host_path.as_uri() + (f"#page={page}" if page else "")
    return view.settings.base_url + address_of(path, line=line, page=page)


def address_of(path: str, **query: str | int | None) -> str:
    """A page's address on this server. Query values that are empty are left out."""
    address = FILES + quote(show(path)) if path else FILES
    values = {name: value for name, value in query.items() if value}
    return f"{address}?{urlencode(values)}" if values else address


def how_to_link(workspace: Workspace) -> str:
    """A sentence to end the server's instructions with. Over stdio there is none, since no page is served."""
    if workspace.takes_host_paths:
        return ""
    return (
        f" To give a person a link to a file or folder, write {workspace.settings.base_url}{FILES} and then its "
        "percent-encoded path; ?line=212 or ?line=212-240 marks lines, and ?page=7 opens a PDF's page."
    )
