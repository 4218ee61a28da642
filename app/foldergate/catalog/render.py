"""Turns a tool's data into text within the caller's size cap, with a footer that says what was left out."""

import bisect
import json
from collections.abc import Callable, Iterable
from typing import Any


def fitted(max_bytes: int, count: int, render: Callable[[int], str]) -> str:
    """The text that `render(n)` gives for the most of `count` items that fit, header and footer included.

    At least one item is rendered. If even that is too long, `capped` cuts it.
    """
    whole = render(count)
    if count <= 1 or fits(whole, max_bytes):
        return whole
    fitting = bisect.bisect_left(range(1, count), True, key=lambda shown: not fits(render(shown), max_bytes))
    return render(max(1, fitting))


def fitted_object(max_bytes: int, count: int, make: Callable[[int], dict[str, Any]]) -> dict[str, Any]:
    """The same for a result that is sent as JSON."""
    result: dict[str, Any] = json.loads(fitted(max_bytes, count, lambda shown: as_json(make(shown))))
    return result


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, ensure_ascii=False, separators=(",", ":"))


def fits(text: str, max_bytes: int) -> bool:
    return len(text) <= max_bytes and (text.isascii() or len(text.encode(errors="backslashreplace")) <= max_bytes)


def capped(text: str, max_bytes: int) -> str:
    """The last defence of the size cap, which every result passes."""
    if text.isascii() and len(text) <= max_bytes:
        return text
    content = text.encode(errors="backslashreplace")  # a lone surrogate would break the reply
    if len(content) > max_bytes:
        note = f"\n[cut at {max_bytes} bytes: ask for less at once]"
        return content[: max_bytes - len(note)].decode(errors="ignore") + note
    return content.decode()


def with_footer(lines: Iterable[str], notes: Iterable[str]) -> str:
    footer = "; ".join(notes)
    return "\n".join([*lines, f"[{footer}]"] if footer else lines)


def next_call(tool: str, *before: str, **arguments: str | int | None) -> str:
    """A call as a model should make it. Arguments that are None are left out."""
    given = [
        f"{name}={json.dumps(value, ensure_ascii=False)}" for name, value in arguments.items() if value is not None
    ]
    return f"{tool}({', '.join([*before, *given])})"


def same_call(tool: str, **changes: str | int | None) -> str:
    return next_call(tool, "same arguments", **changes)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
