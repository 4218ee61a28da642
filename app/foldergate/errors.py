"""The few ways in which Foldergate says no."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path


class Outcome(StrEnum):
    """How a call ended, as the audit trail and the metrics say it."""

    OK = "ok"
    ERROR = "error"
    DENIED = "denied"
    LIMITED = "limited"
    UNAUTHORIZED = "unauthorized"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"
    # Not an end: the row that is written before a change touches a file.
    INTENT = "intent"


class SetupError(Exception):
    """The operator has something to mend. The message names the cause and the fix."""


class Refusal(Exception):
    """A call cannot be served.

    The message goes to the caller, so it says what to do next and names nothing that they may not see.
    `reason` goes to the audit trail and the log, so it tells the truth and holds no file content.
    """

    outcome = Outcome.ERROR

    def __init__(self, message: str, reason: str = "invalid request") -> None:
        super().__init__(message)
        self.reason = reason


class Denied(Refusal):
    """The policy, a scope or a root's setting forbids the call."""

    outcome = Outcome.DENIED


class Exists(Refusal):
    """An upload would replace a file unasked. Naming `version` is how the caller asks."""

    def __init__(self, message: str, version: str) -> None:
        super().__init__(message, "exists")
        self.version = version


class ServerFault(Refusal):
    """The call failed, and nothing was wrong with the request."""


class Cancelled(Refusal):
    """The caller hung up or cancelled the request before it was done."""

    outcome = Outcome.CANCELLED


class TimedOut(ServerFault):
    """The call's deadline passed before it had anything to show."""

    outcome = Outcome.TIMEOUT

    def __init__(self, message: str = "The call ran out of time. Ask for less at once.") -> None:
        super().__init__(message, "deadline passed")


class WouldBlock(Exception):
    """A call that began on the event loop has met slow work. It is run again in a thread."""


@contextmanager
def as_setup_error(config_file: Path | None) -> Iterator[None]:
    """For checks of the settings, which raise ValueError."""
    try:
        yield
    except ValueError as error:
        raise SetupError(f"{config_file}: {error}" if config_file else str(error)) from None
