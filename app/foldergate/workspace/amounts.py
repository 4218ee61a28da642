"""Sizes and times as callers read them."""

import time
from datetime import UTC, datetime

EDITABLE_BYTES = 16 * 2**20


def show_size(size: float) -> str:
    if size < 1024:
        return f"{size} B"
    for unit in ("KB", "MB", "GB", "TB"):  # noqa: B007 (the unit is used after the loop)
        size /= 1024
        if size < 1023.95:
            break
    return f"{size:.1f} {unit}"


def show_date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d", time.gmtime(seconds))


def show_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S} UTC"
