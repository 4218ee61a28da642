"""Links that a person can open."""

from urllib.parse import quote, urlencode

from foldergate.workspace.paths import show
from foldergate.workspace.view import View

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
