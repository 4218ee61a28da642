"""The few ways in which Foldergate says no."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class SetupError(Exception):
    """The operator has something to mend. The message names the cause and the fix."""


class Refusal(Exception):
    """A call cannot be served.

    The message goes to the caller, so it says what to do next and names nothing that they may not see.
    `reason` goes to the audit trail and the log, so it tells the truth and holds no file content.
    """

    outcome = "error"

    def __init__(self, message: str, reason: str = "invalid request") -> None:
        super().__init__(message)
        self.reason = reason


class Denied(Refusal):
    """The policy, a scope or a root's setting forbids the call."""

    outcome = "denied"


class ServerFault(Refusal):
    """The call failed, and nothing was wrong with the request."""


class Cancelled(Refusal):
    """The caller hung up or cancelled the request before it was done."""

    outcome = "cancelled"


class TimedOut(ServerFault):
    """The call's deadline passed before it had anything to show."""

    outcome = "timeout"

    def __init__(self, message: str = "The call ran out of time. Ask for less at once.") -> None:
        super().__init__(message, "deadline passed")


@contextmanager
def as_setup_error(config_file: Path | None) -> Iterator[None]:
    """For checks of the settings, which raise ValueError."""
    try:
        yield
    except ValueError as error:
        raise SetupError(f"{config_file}: {error}" if config_file else str(error)) from None
