"""The index and the helpers that all the searches in one server process share."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import structlog

from foldergate.config.settings import Settings
from foldergate.workspace.search.index import Index
from foldergate.workspace.search.pool import CORES, Pool
from foldergate.workspace.search.scan import load_parsers, scan
from foldergate.workspace.search.source import Place, Task
from foldergate.workspace.search.turns import Turns
from foldergate.workspace.tree import Tree

log = structlog.get_logger()

_TICK_SECONDS = 0.25
_MOST_LEARNED = 200_000
_MANY_FILES = 20_000  # with these, one search can take a user over their share


class Searcher:
    def __init__(self, settings: Settings) -> None:
        place = Place(Tree(settings.roots), settings.state_path / "cache" / "documents")
        self.index = Index(settings, place)
        self.pool = Pool(place, scan, load_parsers)
        self.turns = Turns()
        self.learned: dict[str, Task] = {}  # the encodings that searches have had to find out, by path

    def learn(self, tasks: list[Task]) -> None:
        if len(self.learned) > _MOST_LEARNED:
            self.learned.clear()
        self.learned.update((task[0], task) for task in tasks)

    @contextmanager
    def running(self) -> Iterator[None]:
        # A read gives up the interpreter some twenty times, and waits this long each time if a search is using it.
        sys.setswitchinterval(0.0005)
        stopping = threading.Event()
        thread = threading.Thread(target=self._tend, args=[stopping], name="search", daemon=True)
        thread.start()
        with closing(self.pool), closing(self.index):
            try:
                yield
            finally:
                stopping.set()
                thread.join(timeout=2)

    def _forget(self, from_table: Callable[[str], Task | None]) -> None:
        self.learned = {path: task for path, task in self.learned.copy().items() if not from_table(path)}

    def _tend(self, stopping: threading.Event) -> None:
        table_name = None
        while not stopping.wait(_TICK_SECONDS):
            try:
                self.index.tend()
                if self.index.table and self.index.table.name != table_name:
                    table_name = self.index.table.name
                    self._forget(self.index.table.finder())
                if self.index.status.state != "scanning":
                    self.pool.warm(yielding=False)
                if self.index.status.state == "ready" and self.index.status.files > _MANY_FILES:
                    self.pool.warm(yielding=True)
                self.pool.keep(CORES, idle_seconds=60)
            except Exception:
                log.exception("search upkeep failed")
                stopping.wait(60)
