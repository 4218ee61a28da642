"""Keeps the policy in step with the configuration file."""

import hashlib
import os
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import structlog

from foldergate.access.mistakes import idle_denies
from foldergate.access.policy import Policy
from foldergate.config.loading import Launch
from foldergate.config.settings import Settings
from foldergate.errors import SetupError, as_setup_error

log = structlog.get_logger()

RELOADED = ("rules", "groups", "limits", "secrets", "admins")
# A file that is half saved is valid TOML without its denies, so an edit must hold still this long.
_STILL_SECONDS = 1.0


class PolicySource:
    """The newest good policy. It is made once at start and copied to each worker."""

    def __init__(self, launch: Launch, check: Callable[[Settings], None]) -> None:
        """`check` raises SetupError for faults that only higher layers can see, such as an unknown tool."""
        self._launch = launch
        self._check = check
        self._content = self._seen = launch.read()
        self._problem = ""
        self._seen_at = 0.0
        self.listeners: list[Callable[[Policy], None]] = []
        self.settings = launch.settings(self._content)
        self.current, self.warnings = self._checked(self.settings, starting=True)

    @property
    def _copy(self) -> Path:
        digest = hashlib.sha256(os.fsencode(self._launch.config or "")).hexdigest()
        return self.settings.state_path / f"last-good-{digest[:8]}.toml"

    def remember(self) -> None:
        """Keep the good file, for a worker that is restarted while the real one is broken."""
        if self._launch.config:
            with tempfile.NamedTemporaryFile(dir=self._copy.parent, delete=False) as file:
                file.write(self._content)
            os.replace(file.name, self._copy)

    def resume(self) -> None:
        """In a new worker, catch up with what the others have loaded since the start."""
        with suppress(FileNotFoundError):
            if self._launch.config and (content := self._copy.read_bytes()) != self._content:
                self._load(content)

    def poll(self) -> None:
        try:
            content = self._launch.read()
        except SetupError as error:
            if self._seen_at >= 0:
                log.error("configuration not reloaded", problem=str(error))
            self._seen_at = -1
            return
        if content != self._seen or self._seen_at < 0:
            self._seen, self._seen_at = content, time.monotonic()
            self._problem = ""
        elif content != self._content and time.monotonic() - self._seen_at >= _STILL_SECONDS:
            self._seen_at = time.monotonic()  # a load that fails is tried again, as its cause may lie outside the file
            if self._load(content):
                self.remember()

    def _checked(self, settings: Settings, *, starting: bool = False) -> tuple[Policy, list[str]]:
        """The policy, and warnings about it."""
        self._check(settings)
        with as_setup_error(settings.config_file):
            if starting:
                settings.require_folders()
            return Policy(settings), list(idle_denies(settings))

    def _load(self, content: bytes) -> bool:
        try:
            edited = self._launch.settings(content)
            if _as_written(edited) != _as_written(self.settings):
                # Rules written for other folders could open up these ones.
                raise SetupError(f"{self._launch.config}: roots: a change of roots needs a restart")
            merged = self.settings.model_copy(update={key: getattr(edited, key) for key in RELOADED})
            self.current, self.warnings = self._checked(merged)
        except SetupError as error:
            if str(error) != self._problem:
                log.error("configuration not reloaded", problem=str(error))
            self._problem = str(error)
            return False
        self._content = content
        for listener in self.listeners:
            listener(self.current)
        waiting = [key for key, value in edited if key not in RELOADED and value != getattr(self.settings, key)]
        if edited.limits.body_timeout_seconds != self.settings.limits.body_timeout_seconds:
            waiting.append("limits.body_timeout_seconds")
        log.info("policy reloaded", rules=len(edited.rules), needs_restart=waiting)
        self.log_warnings()
        return True

    def log_warnings(self) -> None:
        for warning in self.warnings:
            log.warning("a deny may be mistyped", problem=warning)


def _as_written(settings: Settings) -> dict[str, object]:
    """The roots, whichever folder a link among them leads to just now."""
    return {name: (root.given_path, root.writable) for name, root in settings.roots.items()}
