"""The routes that a supervisor or load balancer polls."""

import asyncio
import os

from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from foldergate.access import audit
from foldergate.access.control import AccessControl
from foldergate.access.usage import Budget
from foldergate.disk.tree import Tree
from foldergate.errors import Refusal
from foldergate.store.database import StoreError

HEALTH_PATHS = ("/healthz", "/readyz")


def health_routes(control: AccessControl, tree: Tree) -> list[Route]:
    checking: asyncio.Task[dict[str, bool]] | None = None

    async def alive(_: Request) -> JSONResponse:
        return JSONResponse({"status": "ok"})

    async def ready(_: Request) -> JSONResponse:
        nonlocal checking
        # Anybody may ask, and a hung disk never answers, so there is only ever one check under way.
        if checking is None or checking.done():
            checking = asyncio.create_task(asyncio.to_thread(check))
        await asyncio.wait([checking], timeout=3)
        parts = checking.result() if checking.done() else {"store and roots": False}
        failing = [name for name, works in parts.items() if not works]
        return (
            JSONResponse({"status": "unavailable", "failing": failing}, 503)
            if failing
            else JSONResponse({"status": "ok"})
        )

    def check() -> dict[str, bool]:
        return {"store": _store_works(control), "roots": _roots_open(tree)}

    return [Route("/healthz", alive), Route("/readyz", ready)]


def _store_works(control: AccessControl) -> bool:
    try:
        # A store that is locked or full still reads. So take the locks that recording a call takes, and write.
        with control.store.write_quickly() as connection:
            audit.append(control.store, connection, [])
            control.counter.add(connection, "readiness", Budget(1))
    except StoreError:
        return False
    return True


def _roots_open(tree: Tree) -> bool:
    try:
        for root in tree.roots.values():
            os.close(root.open())
    except Refusal:
        return False
    return True
