"""The helper processes' side of a search: they read the files that a call has cleared, and match their lines."""
