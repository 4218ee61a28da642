"""What all callers' views share in one process."""

from collections.abc import Iterator
from contextlib import contextmanager

from foldergate.access.reload import PolicySource
from foldergate.config.settings import Settings
from foldergate.formats.encodings import detect
from foldergate.store.database import Store
from foldergate.workspace.changes import in_place
from foldergate.workspace.denied_folders import DeniedFolders
from foldergate.workspace.deny_survey import DenySurvey
from foldergate.workspace.documents import Documents
from foldergate.workspace.search.searcher import Searcher
from foldergate.workspace.tree import Tree


class Workspace:
    def __init__(self, settings: Settings, store: Store, *, takes_host_paths: bool = False) -> None:
        self.settings = settings
        self.store = store
        self.tree = Tree(settings.roots)
        self.takes_host_paths = takes_host_paths
        self.documents = Documents(settings.state_path / "cache" / "documents")
        self.denied_folders = DeniedFolders(store, self.tree)
        self.deny_survey = DenySurvey(self.tree, self.denied_folders)
        self.searcher = Searcher(settings)

    @contextmanager
    def running(self, policies: PolicySource) -> Iterator[None]:
        """Keep the helper processes going; only a server needs them."""
        detect("é".encode("cp1252"))  # loads its models, which the first read would do while all other calls waited
        in_place.repair(self.settings.state_path)
        with self.searcher.running(), self.deny_survey.running(policies):
            yield
