"""Logging: JSON lines, or readable text on a terminal; always on standard error."""

import logging
import select
import sys
from contextlib import suppress
from types import SimpleNamespace
from typing import Any

import orjson
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from foldergate.config.settings import Settings


def _as_json(_logger: WrappedLogger, _level: str, event: EventDict) -> str:
    return orjson.dumps(event, default=str).decode()


def _as_one_line(_logger: WrappedLogger, _level: str, event: EventDict) -> EventDict:
    """Libraries put callers' text into their messages; it must not forge a line or steer the terminal."""
    return {key: _printable(value) if key != "exception" else value for key, value in event.items()}


def _printable(value: Any) -> Any:
    return repr(value) if isinstance(value, str) and not value.isprintable() else value


class Burst:
    """A logger for records that come many at a time. A write costs as much as making a record, so they share one."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._output = structlog.WriteLogger(sys.stderr)
        self.log = structlog.wrap_logger(SimpleNamespace(info=self._keep, error=self._keep)).bind()
        self._size = 0

    def _keep(self, line: str) -> None:
        size = len(line.encode(errors="backslashreplace")) + 1
        if self._size + size > select.PIPE_BUF:  # a pipe may mix a longer write with another worker's
            self.flush()
        self._lines.append(line)
        self._size += size

    def flush(self) -> None:
        lines, self._lines, self._size = self._lines, [], 0
        if lines:
            with suppress(OSError):  # a full or closed log must not stop the answers of calls that are in the trail
                self._output.msg("\n".join(lines))


def configure_logging(settings: Settings) -> None:
    readable = settings.log_format == "text" or (settings.log_format == "auto" and sys.stderr.isatty())
    processors: list[Processor] = [
        structlog.processors.add_log_level,
        structlog.processors.TimeStamper(fmt="%H:%M:%S" if readable else "iso", utc=not readable),
        # Plain tracebacks only: the richer ones print local variables, which hold tokens and file contents.
        structlog.processors.format_exc_info,
    ]
    if readable:
        plain = structlog.dev.plain_traceback
        processors += [_as_one_line, structlog.dev.ConsoleRenderer(pad_event_to=0, exception_formatter=plain)]
    else:
        processors.append(_as_json)

    level = logging.getLevelNamesMapping()[settings.log_level.upper()]
    structlog.configure(
        processors=processors,
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.WriteLoggerFactory(sys.stderr),
        cache_logger_on_first_use=True,
    )
    handler = logging.StreamHandler(sys.stderr)
    strip = structlog.stdlib.ProcessorFormatter.remove_processors_meta
    handler.setFormatter(structlog.stdlib.ProcessorFormatter(processors=[strip, *processors]))
    # Libraries stay at WARNING whatever the setting: below it they log tokens, URLs and message bodies.
    logging.basicConfig(handlers=[handler], level=max(level, logging.WARNING), force=True)
