"""What all the searches in one worker share: the index, and the way to have helper processes read files."""

import io
import math
import threading
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

from foldergate.config.settings import Settings
from foldergate.disk.tree import Tree
from foldergate.disk.walk import is_gone
from foldergate.errors import Refusal, TimedOut
from foldergate.formats.names import is_document
from foldergate.index.client import Index
from foldergate.index.entries import Signed, Task, encoding_from_json
from foldergate.processes.helper import Deadline, Job
from foldergate.processes.pool import BACKGROUND, Pool
from foldergate.processes.protocol import Reply, Unreadable
from foldergate.workspace.documents import Documents, StillOpening
from foldergate.workspace.documents.containers import Containers
from foldergate.workspace.documents.recognising import Recogniser
from foldergate.workspace.matching.worklist import Worklist
from foldergate.workspace.sandboxes import Sandboxes

_MOST_LEARNED = 200_000
_SIGNED_AT_ONCE = 128
_LARGEST_BATCH = 512
_BATCH_SECONDS = 600  # of processor time; a search's deadline comes much sooner


class Unread(NamedTuple):
    path: str
    is_gone: bool = False


class Searcher:
    def __init__(
        self,
        settings: Settings,
        tree: Tree,
        pool: Pool,
        documents: Documents,
        containers: Containers,
        recogniser: Recogniser,
        sandboxes: Sandboxes,
    ) -> None:
        self._tree, self._pool, self._documents, self._sandboxes = tree, pool, documents, sandboxes
        self._containers, self._recogniser = containers, recogniser
        self.index = Index(settings, tree, self._sign)
        self.learned: dict[str, Task] = {}  # the encodings that searches have had to find out, by path
        self._was_ready = False

    def learn(self, tasks: list[Task]) -> None:
        if len(self.learned) > _MOST_LEARNED:
            self.learned.clear()
        self.learned.update((task[0], task) for task in tasks)

    def tend(self, closing_down: threading.Event) -> None:
        """Call it a few times a second, from one thread."""
        self.index.tend(closing_down)
        if self.index.status.state == "ready" and not self._was_ready:
            self._was_ready = True
            self.learned.clear()  # the index knows them now
            # From now on a search takes less time than starting its helpers would.
            job = Job(f"{__package__}.scan:load_parsers", (), self._sandboxes.for_matching())
            for _ in range(self._pool.most_for_a_user):
                self._pool.threads.submit(self._pool.run, job, "", lambda: math.inf)

    def read(
        self,
        function: str,
        tasks: list[Task],
        arguments: Callable[[], tuple[object, ...]],
        user: str | None,
        deadline: Deadline,
        is_wanted: Callable[[str], bool] | None = None,
        *,
        backwards: bool = False,
    ) -> Iterator[Reply | Unread]:
        """Have helpers call `function(handle, batch, *arguments())` until it has been through all the files.

        Its reply's details are the number of files done and the result, which is given here. When it stops at a
        document, that is extracted, and the rest goes to a helper again, along with a handle on the text.

        With `is_wanted`, a container is followed by those of its members whose paths pass that test. A task that
        does not pass it stands only for its members.
        """
        work = Worklist(
            self._tree, self._documents, self._containers, tasks, is_wanted, user, deadline, backwards=backwards
        )
        size, has_run = _LARGEST_BATCH, False
        while work.tasks or not has_run:
            try:
                work.prepare()
            except TimedOut:
                raise StillOpening from None
            except (OSError, Refusal) as error:
                yield Unread(work.drop(1)[0][0], isinstance(error, OSError) and is_gone(error))
                continue
            batch = work.batch(size, has_ocr=self._recogniser.is_on)
            call = f"{__package__}.{function}", batch, *arguments()
            job = Job(f"{__package__}.source:run", call, self._sandboxes.for_matching(), work.handed, _BATCH_SECONDS)
            try:
                (done, result, for_ocr), body = self._pool.run(job, user, deadline)
            except Unreadable:
                if not batch.tasks:
                    raise
                if len(batch.tasks) == 1:
                    yield Unread(work.drop(1)[0][0])
                size = 1  # one of the files is too much for a helper, and the others must not be lost with it
                continue
            has_run = True
            for path, _, _ in batch.tasks if for_ocr else ():
                if path in for_ocr:  # a helper's word alone opens no file
                    # A scanned document is far likelier to hold words than a picture is.
                    self._recogniser.ask_for(path, batch.members.get(path), is_urgent=is_document(path))
            yield Reply(result, body)
            work.drop(done)
            work.is_held_up = done < len(batch.tasks)

    def _sign(self, tasks: list[Task], roomy: bool) -> Iterator[Signed | None]:
        def sign_batch(start: int) -> list[Signed | None]:
            results: list[Signed | None] = []
            batch = tasks[start : start + _SIGNED_AT_ONCE]
            for part in self.read("signing:sign", batch, lambda: (roomy,), BACKGROUND, lambda: math.inf):
                details, body = ([None], b"") if isinstance(part, Unread) else part
                signatures = io.BytesIO(body)
                for file in details:
                    results.append(file and Signed(file[0], encoding_from_json(file[1]), signatures.read(file[2])))
            return results

        return chain.from_iterable(self._pool.map(sign_batch, range(0, len(tasks), _SIGNED_AT_ONCE)))
