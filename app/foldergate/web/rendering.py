"""The templates, and the ways in which they show values."""

import re
import time
from datetime import UTC, datetime
from urllib.parse import urlsplit

import jinja2

from foldergate.access.record import printable
from foldergate.access.trail import explanation
from foldergate.auth.redirects import is_on_device
from foldergate.auth.tokens import grant_name, stops_at
from foldergate.auth.users import lapse
from foldergate.catalog.links import address_of
from foldergate.workspace.amounts import show_size
from foldergate.workspace.paths import show

# A table's cell that holds an amount, which is set against the right edge.
_FIGURE = re.compile(r"[-+(]?[$€£¥]? ?[-(]?[0-9][0-9,.]*\)? ?[%€]?")
_UNITS = (("day", 86_400), ("hour", 3600), ("minute", 60))


def moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def relative(seconds: float) -> str:
    distance = seconds - time.time()
    for unit, length in _UNITS:
        if abs(distance) >= length:
            count = round(abs(distance) / length)
            amount = f"1 {unit}" if count == 1 else f"{count} {unit}s"
            return f"in {amount}" if distance > 0 else f"{amount} ago"
    return "in under a minute" if distance > 1 else "just now"


def minute(seconds: float) -> str:
    """A file's time can lie outside the years that `datetime` holds."""
    return time.strftime("%Y-%m-%d %H:%M", time.gmtime(seconds))


def destination(redirect_uri: str) -> str | None:
    return "a local program" if is_on_device(redirect_uri) else urlsplit(redirect_uri).hostname


templates = jinja2.Environment(
    loader=jinja2.PackageLoader("foldergate.web"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
templates.filters |= {"moment": moment, "relative": relative, "size": show_size, "number": "{:,.0f}".format}
templates.filters |= {"destination": destination, "explanation": explanation, "printable": printable}
templates.filters |= {"shown": show, "minute": minute}
templates.globals["address_of"] = address_of
templates.globals |= {"grant_name": grant_name, "stops_at": stops_at, "lapse": lapse}
templates.tests["figure"] = _FIGURE.fullmatch
