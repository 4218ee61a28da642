"""The record of one call, filled in as the call goes."""

import random
import re
import time
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Literal, TypedDict

import orjson

from foldergate.access.kinds import LASTING, RANKS, Kind
from foldergate.errors import Outcome, Refusal

_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_LONGEST_TEXT = 4200


def _as_bytes(match: re.Match[str]) -> str:
    # Python stands a byte that is not UTF-8 in as one of the surrogates U+DC80 to U+DCFF.
    errors = "surrogateescape" if "\udc80" <= match[0] <= "\udcff" else "surrogatepass"
    return "".join(f"\\x{byte:02x}" for byte in match[0].encode("utf-8", errors))


def printable(text: str) -> str:
    r"""`text` on one line of valid Unicode: what cannot be printed becomes its bytes, as in `\x0a`."""
    return text if text.isprintable() else _UNPRINTABLE.sub(_as_bytes, text)


def new_request_id() -> str:
    return f"{random.getrandbits(64):016x}"  # unique, and no secret


class Details(TypedDict, total=False):
    """What a row says beside its outcome and reason. docs/audit.md explains each."""

    user: str
    client: str
    client_name: str
    grant: str
    grant_type: str
    scopes: str
    redirect_uri: str
    revoked: Literal["grant", "access token"]
    method: Literal["password", "link", "provider"]
    provider: str
    limit: str
    message: str
    format: str
    filters: str
    allow_wider_access: bool
    versions: int
    from_path: str


@dataclass(slots=True)
class CallRecord:
    operation: str = ""
    user: str = ""
    client: str = ""
    address: str = ""
    paths: list[str] = field(default_factory=list)
    outcome: Outcome = Outcome.OK
    reason: str = ""
    details: Details = field(default_factory=lambda: Details())
    bytes_in: int = 0
    bytes_out: int = 0
    count: int = 1
    version_before: str = ""
    version_after: str = ""
    # Once a file has changed, the reply must say so whatever fails next. The intent is in the trail by then.
    has_changed_files: bool = False
    request_id: str = field(default_factory=new_request_id)
    time: float = field(default_factory=time.time)
    # What happened to the paths. One that is not here was only named, unless it is a link to one that is.
    kinds: dict[str, Kind] = field(default_factory=dict)
    links: dict[str, str] = field(default_factory=dict)  # the path reached, by the path asked
    moves: tuple[tuple[str, str], ...] = ()
    refusal_shows_content: bool = False

    def note(self, kind: Kind, paths: Iterable[str]) -> None:
        """Add paths, and what happened to them."""
        for path in paths:
            self.paths.append(path)
            if path not in self.kinds or RANKS[kind] > RANKS[self.kinds[path]]:
                self.kinds[path] = kind

    def refuse(self, refusal: Refusal) -> None:
        self.outcome, self.reason = refusal.outcome, refusal.reason
        if refusal.outcome is Outcome.LIMITED:
            self.details["limit"] = refusal.reason

    def row(self) -> dict[str, str | int | float]:
        """The record as it stands now, in the order of the audit table's columns."""
        paths = dict.fromkeys(self.paths)
        return {
            "time": round(self.time, 6),
            "request_id": self.request_id,
            "user_name": printable(self.user),
            "client": printable(self.client),
            "address": printable(self.address[:100]),
            "operation": printable(self.operation[:200]),
            "paths": "\n".join([printable(path[:_LONGEST_TEXT]) for path in paths]),
            "outcome": str(self.outcome),
            "reason": printable(self.reason[:_LONGEST_TEXT]),
            "bytes_in": self.bytes_in,
            "bytes_out": self.bytes_out,
            "duration_ms": round((time.time() - self.time) * 1000, 2),
            "count": self.count,
            "version_before": self.version_before,
            "version_after": self.version_after,
            "details": _as_json(self.details) if self.details else "",
            "access": self._access(paths),
        }

    def _access(self, paths: Iterable[str]) -> str:
        """The column that `accesses_of` reads."""
        words: list[str] = [self.kinds.get(self.links.get(path, path), "named") for path in paths]
        if self.outcome != Outcome.OK and not self.refusal_shows_content:
            failure = "denied" if self.outcome == Outcome.DENIED else "named"
            words = [word if word in LASTING else failure for word in words]
        if self.moves:
            places = {path: place for place, path in enumerate(paths)}
            words += [f"{places[old]}>{places[new]}" for old, new in self.moves if old in places and new in places]
        return " ".join(words)


# Lets the code that writes to the disk, which knows nothing of callers, set `has_changed_files`.
current_record: ContextVar[CallRecord] = ContextVar("current_record")


def _as_json(details: Details) -> str:
    texts = {name: printable(value[:_LONGEST_TEXT]) for name, value in details.items() if isinstance(value, str)}
    return orjson.dumps({**details, **texts}).decode()
