"""Listing the tree, and searching it by name and by content.

A `Selection` gives the files that a call covers, under the caller's policy. It takes them from the index where that
is known to be current, and from a walk elsewhere.
"""
