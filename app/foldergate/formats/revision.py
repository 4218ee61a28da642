"""The version of what the readers make of a file."""

REVISION = 7  # raise it when a job's output changes, so that cached text and the search index are made afresh
