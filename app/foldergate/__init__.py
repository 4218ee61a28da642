"""Foldergate: a team's folders behind one MCP connector URL."""
