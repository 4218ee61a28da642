"""The first and the second read of a 300-page PDF, through a real server."""

import random
import statistics
import time

from tests.benchmarks.common import print_table, temporary_site, verdict
from tests.support.samples import make_pdf

PAGES = 300
ROUNDS = 5
WORDS = "the supplier shall give written notice of any change in price or delivery within thirty days".split()  # noqa: SIM905


def prose(rng, lines):
    return "\n".join(" ".join(rng.choices(WORDS, k=14)) for _ in range(lines))


def contract(seed):
    rng = random.Random(seed)
    return make_pdf(prose(rng, 45) for _ in range(PAGES))


def timed_read(client, name):
    start = time.perf_counter()
    text = client.ok("read_file", file_path=name)
    return (time.perf_counter() - start) * 1000, text


def main():
    with temporary_site() as site:
        names = [f"contract-{seed}.pdf" for seed in range(ROUNDS)]
        site.write({name: contract(name) for name in names} | {"warm.pdf": make_pdf(["Warm"])})
        client = site.serve().client()
        # Starting the helper process would make a first read slower, and so flatter the ratio.
        client.ok("read_file", file_path="warm.pdf")
        first, second = [], []
        for name in names:
            for times in first, second:
                elapsed, text = timed_read(client, name)
                assert "--- page 2 ---" in text, text[:200]
                times.append(elapsed)
    cold, warm = statistics.median(first), statistics.median(second)
    print_table(
        [f"{PAGES}-page PDF, median of {ROUNDS}", "First read", "Second read", "Ratio", "Under 0.1"],
        [["read_file", f"{cold:.0f} ms", f"{warm:.1f} ms", f"{warm / cold:.3f}", verdict(warm < cold / 10)]],
    )
