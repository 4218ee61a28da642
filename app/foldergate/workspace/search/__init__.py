"""Searching the tree by content and by name.

A `Selection` gives the files that a call covers, under the caller's policy. It takes them from the index where that
is known to be current, and from a walk elsewhere. Helper processes then match them (`scan`), whatever their origin.
"""
