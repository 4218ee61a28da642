"""The whole configuration as one model."""

import hashlib
import itertools
import os
import re
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

import platformdirs
from pydantic import AfterValidator, Field, IPvAnyNetwork, PositiveFloat, PositiveInt, SecretStr, model_validator
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from foldergate.config.auth import AuthSettings
from foldergate.config.folder import HostFolder
from foldergate.config.helpers import HelperSettings
from foldergate.config.history import HistorySettings
from foldergate.config.policy import LimitSettings, Rule, Secrets
from foldergate.config.search import SearchSettings
from foldergate.config.values import HostPath, Section, is_loopback

OWNER = "owner"
PREFIX = "FOLDERGATE_"


def default_state_home() -> Path:
    return platformdirs.user_state_path("foldergate")


def _origin(url: str) -> str:
    """`url` as a browser would send it in an Origin header."""
    parts = urlsplit(url)
    if not parts.hostname or parts.username or parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError(f"{url!r} must be a scheme and a host with no path, such as https://files.example.com")
    default_port = {"http": ":80", "https": ":443"}.get(parts.scheme, "")
    _ = parts.port  # raises for a port that is no number
    return f"{parts.scheme}://{parts.netloc.lower().removesuffix(default_port)}"


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _address(text: str) -> str:
    host, _, port = text.rpartition(":")
    if not (host and port.isdecimal() and 0 < int(port) <= 65535):
        raise ValueError("write a host and a port from 1 to 65535, such as 127.0.0.1:9464")
    return text


def _postgresql(url: SecretStr) -> SecretStr:
    if not re.match(r"postgres(ql)?(\+\w+)?://", url.get_secret_value()):
        raise ValueError("write postgresql://USER:PASSWORD@HOST/NAME, or leave it out to use SQLite")
    return url


Origin = Annotated[str, AfterValidator(_origin)]


class RootSettings(Section):
    given_path: HostPath = Field(alias="path")
    writable: bool = False
    _folder: HostFolder

    def model_post_init(self, _: object) -> None:
        self._folder = HostFolder(self.given_path)

    @property
    def folder(self) -> HostFolder:
        return self._folder

    @property
    def path(self) -> Path:
        return self._folder.path


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", frozen=True
    )

    public_url: Origin | None = None
    host: str = Field(default="127.0.0.1", pattern=r"^[\w.:%-]+$")
    port: int = Field(default=8000, ge=0, le=65535)
    workers: PositiveInt = 1
    allowed_origins: tuple[Origin, ...] = ("https://claude.ai", "https://claude.com", "https://chatgpt.com")
    trusted_proxies: tuple[IPvAnyNetwork, ...] = (ip_network("127.0.0.0/8"), ip_network("::1"))
    metrics_address: Annotated[str, AfterValidator(_address)] | None = None

    state_dir: HostPath | None = None
    database_url: Annotated[SecretStr, AfterValidator(_postgresql)] | None = None
    secret_key_file: HostPath | None = None
    audit_retention_days: PositiveFloat = 365
    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    # The name "" marks a single folder that is itself the top of the tree.
    roots: dict[str, RootSettings] = Field(default_factory=dict)
    groups: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    rules: tuple[Rule, ...] = ()
    secrets: Secrets = ()  # beside the defaults
    limits: LimitSettings = LimitSettings()
    admins: tuple[str, ...] = ()

    auth: AuthSettings = AuthSettings()
    history: HistorySettings = HistorySettings()
    helpers: HelperSettings = HelperSettings()
    search: SearchSettings = SearchSettings()

    config_file: Path | None = None

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        # The loader merges flags, variables and the file itself, because it must know where each came from.
        return (init_settings,)

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        if self.database_url and not self.secret_key_file:
            raise ValueError(
                "secret_key_file: needed with database_url, so that all replicas share one key; "
                "make one with `openssl rand -hex 32 > FILE`"
            )
        for name in self.roots:
            if "/" in name or "\\" in name or name in (".", "..") or (not name and len(self.roots) > 1):
                raise ValueError(f"roots.{name}: a root's name must be a plain folder name")
        for (name, root), (other_name, other) in itertools.permutations(self.roots.items(), 2):
            if root.path.is_relative_to(other.path):
                raise ValueError(f"roots.{name}: overlaps roots.{other_name}; serve only the outer folder")
        self.helpers.budget(self.workers)
        for root in self.roots.values():
            # A link that was turned towards another root would serve that one's files past its rules.
            others = [other.given_path for other in self.roots.values() if other is not root]
            root.folder.protect([*self.own_paths, *others])
        return self

    def require_folders(self) -> None:
        """Only a start needs them. Tokens can be revoked and rules reloaded while a disk is away."""
        for name, root in self.roots.items():
            if not root.path.is_dir():
                key = f"roots.{name}.path: " if name else ""
                raise ValueError(f"{key}{root.path} is not a folder; create it or correct the path")

    @property
    def base_url(self) -> str:
        """What every advertised URL starts with; no trailing slash."""
        if self.public_url:
            return self.public_url
        host = "localhost" if self.host in ("0.0.0.0", "::") else self.host
        return _origin(f"http://[{host}]:{self.port}" if ":" in host else f"http://{host}:{self.port}")

    @property
    def connector_url(self) -> str:
        return f"{self.base_url}/mcp"

    @property
    def is_local(self) -> bool:
        return is_loopback(urlsplit(self.base_url).hostname)

    @property
    def state_path(self) -> Path:
        """The state folder. The default differs for each configuration, so two servers never share tokens."""
        if self.state_dir:
            return self.state_dir
        file = self.config_file
        folders = sorted(root.folder.first_path for root in self.roots.values())
        identity = [_real(file.parent) / file.name] if file else folders
        digest = hashlib.sha256(b"\0".join(map(os.fsencode, identity))).hexdigest()
        return default_state_home() / digest[:16]

    @property
    def own_paths(self) -> list[Path]:
        """What must never be served. The default home holds other servers' state too."""
        return [self.state_path, self.key_path, default_state_home(), *filter(None, [self.config_file])]

    @property
    def key_path(self) -> Path:
        return self.secret_key_file or self.state_path / "secret.key"
