"""Reads the settings: flags override `FOLDERGATE_*` variables, which override the file."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import EnvSettingsSource, SettingsError

from foldergate.config.settings import OWNER, PREFIX, Settings
from foldergate.config.values import base_folder
from foldergate.errors import SetupError


@dataclass(frozen=True)
class Launch:
    """What the command line said. With the file's text, it yields the settings."""

    config: Path | None = None
    folders: tuple[Path, ...] = ()
    writable: bool = False
    flags: Mapping[str, Any] = field(default_factory=dict)

    def read(self) -> bytes:
        try:
            return self.config.read_bytes() if self.config else b""
        except OSError as error:
            raise SetupError(f"{self.config}: {error.strerror}") from None

    def settings(self, content: bytes | None = None) -> Settings:
        """The settings with `content` as the file's text; by default, with the file as it is now."""
        prefix = f"{self.config}: " if self.config else ""
        token = base_folder.set(self.config.parent if self.config else Path())
        try:
            return Settings(**self._values(self.read() if content is None else content))
        except ValidationError as error:
            raise SetupError("\n".join(_describe(problem, prefix) for problem in error.errors())) from None
        except UnicodeDecodeError:
            raise SetupError(f"{prefix}the file is not UTF-8; save it as UTF-8, as TOML requires") from None
        except ValueError as error:
            raise SetupError(f"{prefix}{error}") from None
        finally:
            base_folder.reset(token)

    def _values(self, content: bytes) -> dict[str, Any]:
        values = _merge(tomllib.loads(content.decode("utf-8-sig")), _variables())
        values |= {name: value for name, value in self.flags.items() if value is not None}
        values["config_file"] = self.config
        if not values.get("roots"):
            values["roots"] = self._roots()
        elif self.folders:
            raise ValueError("roots: folders are named both here and on the command line; keep one of the two")
        elif self.writable:
            raise ValueError("roots: --writable is for folders on the command line; set `writable = true` on a root")
        if self.config is None:
            values.setdefault("rules", [{"who": [OWNER], "allow": ["read", "write", "delete"], "paths": ["**"]}])
            values.setdefault("admins", [OWNER])
        return values

    def _roots(self) -> dict[str, Any]:
        folders = self.folders or (Path.cwd(),)
        names = [folder.resolve().name for folder in folders] if len(folders) > 1 else [""]
        if len(set(names)) < len(names):
            raise ValueError("two of the folders have the same name; name each as [roots.NAME] in a configuration file")
        return {name: {"path": path, "writable": self.writable} for name, path in zip(names, folders, strict=True)}


def _variables() -> dict[str, Any]:
    known = [PREFIX + key.upper() for key in Settings.model_fields]
    for name in os.environ:
        # Only a near miss is refused, because Kubernetes and scripts set variables with this prefix too.
        top = name.partition("__")[0]
        if name.startswith(PREFIX) and top not in (*known, "FOLDERGATE_CONFIG"):
            for close in difflib.get_close_matches(top, known, n=1, cutoff=0.93):
                raise SetupError(f"{name}: unknown variable; did you mean {close}?")
    try:
        return EnvSettingsSource(Settings)()
    except SettingsError as error:
        key = re.findall(r'"(\w+)"', str(error))[0]
        raise SetupError(f"""{PREFIX}{key.upper()}: write a list or a table as JSON, such as '["one"]'""") from None


def _merge(base: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    merged = dict(base)
    for key, value in over.items():
        both_tables = isinstance(value, dict) and isinstance(base.get(key), dict)
        merged[key] = _merge(base[key], value) if both_tables else value
    return merged


def _describe(problem: ErrorDetails, prefix: str) -> str:
    """One problem as `key: fix`. Entries of a list count from 1, as `explain` counts rules."""
    location = problem["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    message = problem["msg"].removeprefix("Value error, ")
    variable = PREFIX + "__".join(part for part in location if isinstance(part, str)).upper()
    if problem["type"] == "tuple_type":
        message = 'must be a list, such as ["one", "two"]'
    elif problem["type"] == "extra_forbidden":
        keys = _keys_at(location[:-1])
        close = difflib.get_close_matches(str(location[-1]), keys, n=1)
        message = "unknown key; " + (f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(keys)}")
    if os.environ.get(variable):
        return f"{variable}: {message}"
    return f"{prefix}{key}: {message}" if key else prefix + message


def _keys_at(location: tuple[int | str, ...]) -> list[str]:
    """The keys that the table at `location` takes."""
    schema = Settings.model_json_schema()

    def resolve(node: dict[str, Any]) -> dict[str, Any]:
        node = node.get("anyOf", [node])[0]
        return schema["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node  # type: ignore[no-any-return]

    node = schema
    for part in location:
        node = resolve(node.get("properties", {}).get(part) or node.get("items") or node["additionalProperties"])
    return [key for key in node["properties"] if key != "config_file"]
