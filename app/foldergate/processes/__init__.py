"""Helper processes, in which parsers meet untrusted bytes under time and memory caps."""
