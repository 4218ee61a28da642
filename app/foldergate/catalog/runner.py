"""Runs every tool, resource, prompt and completion under the same deadline and error translation."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import anyio
import structlog

from foldergate.access.gatekeeper import Call
from foldergate.errors import Refusal, TimedOut
from foldergate.store.database import StoreError, describe
from foldergate.workspace.view import View, WouldBlock
from foldergate.workspace.workspace import Workspace

log = structlog.get_logger()

T = TypeVar("T")

# Work stops itself at its deadline, with what it has so far. After this much more it is taken to be stuck.
_GRACE_SECONDS = 1.0
# Threads start only when needed. There are enough that a few callers' slow calls leave room for the others'.
_THREADS = 256


class Runner:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._threads = ThreadPoolExecutor(_THREADS, "call")

    async def run(self, call: Call, work: Callable[[View], T], *, quick: bool = False, changes: bool = False) -> T:
        """The result of `work` on the caller's view. Whatever goes wrong is raised as a Refusal."""
        view = View(self._workspace, call.access, call.record, on_loop=quick)
        try:
            if quick:
                # The calls in flight take each stage together, while its code is in the processor's cache.
                await asyncio.sleep(0)
                try:
                    result = work(view)
                    await asyncio.sleep(0)
                    return result
                except WouldBlock:
                    view.on_loop = False
                    call.record.paths.clear()
            return await self._in_thread(work, view, changes)
        except Refusal:
            raise
        except StoreError as error:
            raise Refusal("The server's database is unavailable. Try again.", f"store: {describe(error)}") from None
        except OSError as error:
            # Only the cause: the exception's own text may hold a host path.
            cause = error.strerror or type(error).__name__
            raise Refusal(f"The server could not use the file: {cause}.", cause) from None
        except Exception as error:
            request_id = call.record.request_id
            log.exception("call crashed", request_id=request_id, operation=call.record.operation)
            raise Refusal(f"Internal error in request {request_id}.", f"crash: {type(error).__name__}") from None

    async def _in_thread(self, work: Callable[[View], T], view: View, changes: bool) -> T:
        result = asyncio.get_running_loop().run_in_executor(self._threads, work, view)
        if changes:
            # Giving up on a change would report an outcome that may not be the real one.
            with anyio.CancelScope(shield=True):
                return await result
        try:
            async with asyncio.timeout(view.access.limits.call_timeout_seconds + _GRACE_SECONDS):
                return await result
        except TimeoutError:
            raise TimedOut from None
        finally:
            view.deadline = 0  # stops work whose caller has gone


def capped(text: str, max_bytes: int) -> str:
    """The last defence of the size cap. Tools page their own results, so as to name the next call."""
    if text.isascii() and len(text) <= max_bytes:
        return text
    content = text.encode(errors="backslashreplace")  # a lone surrogate would break the reply
    if len(content) > max_bytes:
        note = f"\n[cut at {max_bytes} bytes: ask for less at once]"
        return content[: max_bytes - len(note)].decode(errors="ignore") + note
    return content.decode()
