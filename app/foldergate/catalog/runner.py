"""Runs every tool, resource, prompt and completion under the same deadline and error translation."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import anyio
import structlog

from foldergate.access.gatekeeper import Call
from foldergate.access.record import CallRecord, current_record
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
        except Exception as error:
            refusal = _as_refusal(error, call.record)
            if call.record.has_changed_files:
                message = "The change was made, but a later step failed. Do not repeat it: check the result."
                raise Refusal(message, f"made, but then: {refusal.reason}") from None
            raise refusal from None

    async def _in_thread(self, work: Callable[[View], T], view: View, changes: bool) -> T:
        loop = asyncio.get_running_loop()
        if changes:
            context = contextvars.Context()
            context.run(current_record.set, view.record)
            # Giving up on a change would report an outcome that may not be the real one.
            with anyio.CancelScope(shield=True):
                return await loop.run_in_executor(self._threads, context.run, work, view)
        try:
            async with asyncio.timeout(view.access.limits.call_timeout_seconds + _GRACE_SECONDS):
                return await loop.run_in_executor(self._threads, work, view)
        except TimeoutError:
            raise TimedOut from None
        finally:
            view.deadline = 0  # stops work whose caller has gone


def _as_refusal(error: Exception, record: CallRecord) -> Refusal:
    if isinstance(error, StoreError):
        return Refusal("The server's database is unavailable. Try again.", f"store: {describe(error)}")
    if isinstance(error, OSError):
        # Only the cause: the exception's own text may hold a host path.
        cause = error.strerror or type(error).__name__
        return Refusal(f"The server could not use the file: {cause}.", cause)
    log.exception("call crashed", request_id=record.request_id, operation=record.operation)
    return Refusal(f"Internal error in request {record.request_id}.", f"crash: {type(error).__name__}")


def capped(text: str, max_bytes: int) -> str:
    """The last defence of the size cap. Tools page their own results, so as to name the next call."""
    if text.isascii() and len(text) <= max_bytes:
        return text
    content = text.encode(errors="backslashreplace")  # a lone surrogate would break the reply
    if len(content) > max_bytes:
        note = f"\n[cut at {max_bytes} bytes: ask for less at once]"
        return content[: max_bytes - len(note)].decode(errors="ignore") + note
    return content.decode()
