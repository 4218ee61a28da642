"""Small things that the layers do with requests and replies."""

from collections.abc import Mapping

from starlette.responses import JSONResponse
from starlette.types import Scope

from foldergate.access.limiter import OverLimit


def header(scope: Scope, name: bytes) -> str | None:
    """A request header. Repeats are joined, so that a second value fails the check that the first would pass."""
    values = [value for key, value in scope["headers"] if key == name]
    return b", ".join(values).decode("latin-1") if values else None


def client_address(scope: Scope) -> str:
    """A trusted proxy's address has already been replaced by the one that it forwarded."""
    return str(scope["client"][0]) if scope.get("client") else ""


def refusal(status: int, error: str, description: str, headers: Mapping[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"error": error, "error_description": description}, status, headers)


def unavailable() -> JSONResponse:
    description = "The server cannot check or record requests just now, so it does not answer them. Try again."
    return refusal(503, "temporarily_unavailable", description, {"Retry-After": "1"})


def too_many(over: OverLimit) -> JSONResponse:
    return refusal(429, "rate_limited", str(over), {"Retry-After": str(over.retry_after)})
