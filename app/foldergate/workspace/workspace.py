"""What all callers' views share in one process."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING

import structlog

from foldergate.access.reload import PolicySource
from foldergate.config.settings import Settings
from foldergate.disk.tree import Tree
from foldergate.formats.encodings import detect
from foldergate.processes.memory import limit_kept_memory
from foldergate.processes.pool import Pool
from foldergate.processes.sandbox import UNCONFINED, landlock_version
from foldergate.store.database import Store
from foldergate.workspace.denied_folders import DeniedFolders
from foldergate.workspace.deny_survey import DenySurvey
from foldergate.workspace.documents import Documents
from foldergate.workspace.documents.cache import Cache
from foldergate.workspace.documents.containers import Containers
from foldergate.workspace.documents.recognising import Recogniser
from foldergate.workspace.matching.searcher import Searcher
from foldergate.workspace.sandboxes import Sandboxes

if TYPE_CHECKING:  # numpy is slow to load, and most commands never need it
    from foldergate.workspace.matching.library import Library

log = structlog.get_logger()

_TICK_SECONDS = 0.25
_SETTLING_SECONDS = 3  # the first calls after a start go before the ranked index, unless one of them needs it


class Workspace:
    def __init__(self, settings: Settings, store: Store, *, takes_host_paths: bool = False) -> None:
        self.settings = settings
        self.store = store
        self.tree = Tree(settings.roots)
        self.takes_host_paths = takes_host_paths
        self.pool = Pool(*settings.helpers.budget(settings.workers), settings.state_path / "helpers.lock")
        cache = Cache(settings.state_path / "cache" / "documents", settings.helpers.cache_bytes)
        self.sandboxes = Sandboxes(settings, self.tree, cache)
        self.documents = Documents(self.pool, cache, self.sandboxes.for_parsing)
        self.containers = Containers(self.documents)
        ocr_lock = settings.state_path / "ocr.lock"
        self.recogniser = Recogniser(
            self.tree, self.pool, self.documents, self.containers, ocr_lock, is_wanted=settings.helpers.ocr
        )
        self.denied_folders = DeniedFolders(store, self.tree)
        self.deny_survey = DenySurvey(self.tree, self.denied_folders)
        self.searcher = Searcher(
            settings, self.tree, self.pool, self.documents, self.containers, self.recogniser, self.sandboxes
        )
        self._library: Library | None = None
        self._making_library = threading.Lock()

    def library(self) -> "Library":
        from foldergate.workspace.matching.library import Library

        with self._making_library:
            self._library = self._library or Library(self.settings, self.pool, self.searcher)
            return self._library

    @contextmanager
    def running(self, policies: PolicySource) -> Iterator[None]:
        """Keep the helper processes going; only a server needs them."""
        detect("é".encode("cp1252"))  # loads its models, which the first read would do while all other calls waited
        # A read gives up the interpreter some twenty times, and waits this long each time if a search is using it.
        sys.setswitchinterval(0.0005)
        limit_kept_memory()
        if not landlock_version():
            log.warning("helper processes are not confined", reason=UNCONFINED)
        self.documents.cache.make_folder()
        self.documents.cache.sweep()
        closing_down = threading.Event()
        upkeep = threading.Thread(target=self._tend, args=[closing_down], name="upkeep", daemon=True)
        upkeep.start()
        with closing(self.pool), self.deny_survey.running(policies):
            try:
                yield
            finally:
                closing_down.set()
                upkeep.join(timeout=2)

    def _tend(self, closing_down: threading.Event) -> None:
        settled_at = time.monotonic() + _SETTLING_SECONDS
        while not closing_down.wait(_TICK_SECONDS):
            try:
                self.pool.end_idle_helpers()
                self.documents.cache.give_way()
                self.searcher.tend(closing_down)
                if self._library or time.monotonic() > settled_at:
                    self.library().tend(closing_down)
            except Exception:
                log.exception("upkeep failed")
                closing_down.wait(60)
