"""The `foldergate` command."""
