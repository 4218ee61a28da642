"""The commands: each module holds the `command` of its name."""
