"""The kinds of value that settings and flags share."""

import ipaddress
import os
import re
from contextvars import ContextVar
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ByteSize, ConfigDict, Field

# Where relative paths start. pydantic-settings passes no validation context, so the loader sets this.
base_folder: ContextVar[Path] = ContextVar("base_folder", default=Path())

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800, "y": 31_536_000}


class Section(BaseModel):
    """A table of the configuration file. A misspelt key is an error, never a silent default."""

    model_config = ConfigDict(extra="forbid", frozen=True, validate_default=True)


def absolute(path: Path) -> Path:
    """As in a shell, the ~ of a user who does not exist is left as it is."""
    return (base_folder.get() / os.path.expanduser(path)).absolute()


HostPath = Annotated[Path, AfterValidator(absolute)]
Size = Annotated[ByteSize, Field(gt=0)]

KIB = 1024
MIB = 1024 * KIB


def parse_duration(text: str) -> float:
    """Seconds in a duration such as `90s`, `2h` or `30d`."""
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?([smhdwy])", text.strip().lower())
    if match is None or not float(match[1]):
        raise ValueError(f"{text!r} is not a duration; write a number above 0 and a unit, such as 90s, 15m, 2h or 30d")
    return float(match[1]) * _SECONDS[match[2]]


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False
