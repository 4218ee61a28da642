"""python -m tests.benchmarks [NAME ...] [scifact FOLDER] [financebench FOLDER]"""

import importlib
import os
import platform
import sys
from pathlib import Path

USUAL = [
    "throughput",
    "interfaces",
    "fairness",
    "search",
    "asking",
    "tasks",
    "documents",
    "word_edits",
    "pdf",
    "workbook",
    "tables",
    "memory",
]
# These take minutes and compare with no peer, so they run only when named.
ON_REQUEST = ["million", "soak", "fuzz", "trail"]
# These measure on a public data set, whose folder follows the name.
WITH_FOLDER = ["scifact", "financebench"]

words, runs = iter(sys.argv[1:] or USUAL), []
for name in words:
    if name not in (known := USUAL + ON_REQUEST + WITH_FOLDER):
        sys.exit(f"No such benchmark: {name}. There are: {', '.join(known)}.")
    folders = (
        [Path(next(words, "") or sys.exit(f"Name the data's folder after {name}."))] if name in WITH_FOLDER else []
    )
    runs.append((name, folders))
print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
for name, folders in runs:
    print(f"\n## {name}\n", flush=True)
    importlib.import_module(f"tests.benchmarks.{name}").main(*folders)
