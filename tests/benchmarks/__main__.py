"""python -m tests.benchmarks [NAME ...]"""

import importlib
import os
import platform
import sys

USUAL = ["throughput", "interfaces", "fairness", "search", "tasks", "documents", "pdf", "memory"]
# These take minutes and compare with no peer, so they run only when named.
ON_REQUEST = ["soak", "fuzz"]

names = sys.argv[1:] or USUAL
if unknown := set(names) - {*USUAL, *ON_REQUEST}:
    sys.exit(f"No such benchmark: {', '.join(unknown)}. There are: {', '.join(USUAL + ON_REQUEST)}.")
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name in names:
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"tests.benchmarks.{name}").main()
