"""What is known about the tree: one watcher, and the pattern index that it keeps current.

One worker keeps the index (`keeper`), and every worker asks it before each search (`client`). The index only rules
files out. It reads no file itself: whoever makes an `Index` gives it the function that signs files in helper processes.
"""
