"""Times as callers give them."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from foldergate.config.values import parse_duration
from foldergate.errors import Refusal


def parse_since(text: str) -> float:
    """The time that a duration ago, a date or a time stands for. Without a zone it is in UTC, as replies show it."""
    with suppress(ValueError):
        return max(0, time.time() - parse_duration(text))
    with suppress(ValueError):
        moment = datetime.fromisoformat(text.strip().removesuffix("UTC").strip())
        return max(0, moment.replace(tzinfo=moment.tzinfo or UTC).timestamp())
    raise Refusal("since must be a duration such as 15m, 2h or 7d, or a time in UTC such as 2026-03-14 09:30.")


def beyond_history(since: float, days: float) -> list[str]:
    """A note, if `since` reaches further back than the history does."""
    is_beyond = time.time() - since > days * 86_400 + 60
    return [f"the history reaches back only {days:g} days"] if is_beyond else []


def exact_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%dT%H:%M:%S.%f}Z"
