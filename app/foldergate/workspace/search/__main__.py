"""A helper process: runs one job at a time for the process that started it, and never outlives that process."""

import fcntl
import os
import pkgutil
import signal
import sys
from contextlib import suppress
from multiprocessing.connection import Connection

from foldergate.errors import Refusal
from foldergate.workspace.search.process import Recipe
from foldergate.workspace.search.source import Reader

_IDLE_SECONDS = 0.02  # longer than the gap between two batches of one search


def die_with_owner() -> None:
    """Only the owner holds the other end of standard input. On Linux its closing sends SIGIO, which is fatal."""
    signal.signal(signal.SIGIO, signal.SIG_DFL)
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)


def serve(owner: Connection) -> None:
    recipe: Recipe = owner.recv()
    job = pkgutil.resolve_name(recipe.job)
    reader = Reader(recipe.place)
    chores = pkgutil.resolve_name(recipe.chores)() if recipe.chores else None
    os.nice(recipe.niceness)
    owner.send(None)
    while True:
        while chores and not owner.poll(_IDLE_SECONDS):
            if next(chores, "done"):
                chores = None
        arguments, seconds = owner.recv()
        # SIGALRM has no handler either, so the kernel ends the process even in the middle of a match.
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            result = job(reader, *arguments)
        except Refusal as refusal:
            result = refusal
        signal.setitimer(signal.ITIMER_REAL, 0)
        owner.send(result)


if __name__ == "__main__":
    die_with_owner()
    with Connection(int(sys.argv[1])) as connection, suppress(EOFError, ConnectionError):
        serve(connection)
