"""Small things that the layers do with requests and replies."""

from collections import defaultdict
from collections.abc import Mapping

from starlette.responses import JSONResponse
from starlette.types import Scope

from foldergate.access.limiter import OverLimit

_HEADERS = "foldergate.headers"


def header(scope: Scope, name: bytes) -> str | None:
    """A request header. Repeats are joined, so that a second value fails the check that the first would pass."""
    headers: dict[bytes, bytes] | None = scope.get(_HEADERS)
    if headers is None:
        headers = scope[_HEADERS] = dict(scope["headers"])
        if len(headers) < len(scope["headers"]):
            repeats = defaultdict(list)
            for key, value in scope["headers"]:
                repeats[key].append(value)
            headers.update((key, b", ".join(values)) for key, values in repeats.items())
    value = headers.get(name)
    return None if value is None else value.decode("latin-1")


def client_address(scope: Scope) -> str:
    """`Forwarding` has already replaced a trusted proxy's address by the one that it forwarded."""
    return str(scope["client"][0]) if scope.get("client") else ""


def refusal(status: int, error: str, description: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": error, "error_description": description}, status, headers)


def unavailable() -> JSONResponse:
    description = "The server cannot check or record requests just now, so it does not answer them. Try again."
    return refusal(503, "temporarily_unavailable", description, {"Retry-After": "1"})


def too_many(over: OverLimit) -> JSONResponse:
    return refusal(429, "rate_limited", str(over), {"Retry-After": str(over.retry_after)})
