"""list_directory: what a folder holds."""

from pydantic import Field

from foldergate.catalog.tool import Arguments, tool
from foldergate.workspace.listing import listing
from foldergate.workspace.view import View


class ListDirectory(Arguments):
    dir_path: str = Field(default="", description="Folder to list; empty for the top of the served tree")
    depth: int = Field(default=1, ge=1, description="How many levels to list, shallowest first")
    offset: int = Field(default=0, ge=0, le=10**9, description="Entries to skip, to get the next page")
    include_ignored: bool = Field(default=False, description="Also list what .gitignore hides")


@tool("List a folder")
def list_directory(view: View, arguments: ListDirectory) -> str:
    """List a folder's files with their sizes, and its folders. Start here to get your bearings. To look for a file
    by name at any depth, use find_files instead."""
    return listing(view, arguments.dir_path, arguments.depth, arguments.offset, arguments.include_ignored)
