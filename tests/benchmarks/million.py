"""The speed of ranked search on a million passages. It needs about 3 GB of disk."""

from tests.benchmarks.asking import measure


def main():
    measure(1_000_000, 100)
