"""Keeps what changes destroy.

`identities` tells files apart, `places` knows where each changed file is now, `versions` who may have its versions,
and `contents` how they are stored. `keeping` adds a version, `past` gives those of a path, `pruning` removes
them, and `adopting` ties those that have no served folder to one. `journal` lists the changes themselves.
"""
