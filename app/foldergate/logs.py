"""Logging: JSON lines, or readable text on a terminal; always on standard error."""

import logging
import sys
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
