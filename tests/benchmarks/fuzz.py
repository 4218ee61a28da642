"""A short coverage-guided fuzz of the parsers that Foldergate has of its own, with Atheris (Linux only).

Any exception but a Refusal is a crash, and so is an input that takes over ten seconds. Only the readers of files may
raise others, since the helper process that runs them reports any exception as damage.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.common import cached, print_table, run, verdict
from tests.benchmarks.fuzz_seeds import all_seeds
from tests.support.tools import PROJECT

SECONDS = 25


def fuzz(name, seeds, atheris):
    with tempfile.TemporaryDirectory() as scratch:
        corpus = Path(scratch, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(seeds):
            (corpus / str(number)).write_bytes(seed)
        longest = max(400, 2 * max(map(len, seeds)))
        options = [f"-max_total_time={SECONDS}", "-timeout=10", f"-max_len={longest}", f"-artifact_prefix={scratch}/"]
        done = subprocess.run(
            [sys.executable, "-m", "tests.benchmarks.fuzz_targets", name, scratch, corpus, *options],
            cwd=PROJECT,
            env=os.environ | {"PYTHONPATH": str(atheris)},
            capture_output=True,
            text=True,
            errors="replace",
        )
    if done.returncode:
        print(done.stdout[-3000:], done.stderr[-1500:], sep="\n", file=sys.stderr)
    inputs, edges = [(0, 0), *re.findall(r"^#(\d+)\s.*cov: (\d+)", done.stderr, re.MULTILINE)][-1]
    return [name, f"{int(inputs):,}", edges, verdict(done.returncode == 0)]


def main():
    atheris = cached(
        "atheris", lambda folder: run(sys.executable, "-m", "pip", "install", "--target", folder, "atheris==3.0.0")
    )
    rows = [fuzz(name, seeds, atheris) for name, seeds in all_seeds().items()]
    print_table([f"{SECONDS} s each", "Inputs", "Edges reached", "No crash"], rows)
