"""Runs every tool, resource, prompt and completion under the same deadline and error translation."""

import asyncio
import contextvars
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import structlog

from foldergate.access.control import Call
from foldergate.access.record import CallRecord, current_record
from foldergate.errors import Cancelled, Refusal, ServerFault, TimedOut, WouldBlock
from foldergate.store.database import StoreError, describe
from foldergate.workspace.view import View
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
                # Yielding lets the calls in flight take each stage together, which saves a tenth of their time.
                await asyncio.sleep(0)
                try:
                    result = work(view)
                    await asyncio.sleep(0)
                    return result
                except WouldBlock:
                    view = View(self._workspace, call.access, call.record)
                    call.record.paths.clear()
            return await self._in_thread(call, work, view, changes)
        except Refusal:
            raise
        except Exception as error:
            refusal = _as_refusal(error, call.record)
            if call.record.has_changed_files:
                message = "The change was made, but a later step failed. Do not repeat it: check the result."
                raise ServerFault(message, f"made, but then: {refusal.reason}") from None
            raise refusal from None

    async def _in_thread(self, call: Call, work: Callable[[View], T], view: View, changes: bool) -> T:
        """Only work in a thread takes long enough to be worth cancelling, so only here is the caller watched."""
        context = contextvars.Context()
        context.run(current_record.set, call.record)
        result = asyncio.get_running_loop().run_in_executor(self._threads, context.run, work, view)
        cancelled = asyncio.ensure_future(call.cancelled())
        try:
            seconds = call.access.limits.call_timeout_seconds
            either: list[asyncio.Future[Any]] = [result, cancelled]
            await asyncio.wait(either, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            is_cancelled = cancelled.done()
            cancelled.cancel()
            view.stop_at(0)  # stops the work, if it is still running
        if not result.done():
            # Giving up on a change would report an outcome that may not be the real one.
            await asyncio.wait([result], timeout=None if changes else _GRACE_SECONDS)
        is_stuck = result.cancel()
        has_stopped = is_stuck or isinstance(result.exception(), TimedOut)
        if is_cancelled and (has_stopped or not changes):
            raise Cancelled("The call was cancelled.", "the caller gave up")
        if is_stuck:
            raise TimedOut
        return result.result()


def _as_refusal(error: Exception, record: CallRecord) -> Refusal:
    if isinstance(error, StoreError):
        return ServerFault("The server's database is unavailable. Try again.", f"store: {describe(error)}")
    if isinstance(error, OSError):
        # Only the cause: the exception's own text may hold a host path.
        cause = error.strerror or type(error).__name__
        return ServerFault(f"The server could not use the file: {cause}.", cause)
    log.exception("call crashed", request_id=record.request_id, operation=record.operation)
    return ServerFault(f"Internal error in request {record.request_id}.", f"crash: {type(error).__name__}")
