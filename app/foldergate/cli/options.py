"""The options that say which server a command is about, and what commands do with them."""

import functools
import shlex
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import click

from foldergate.cli.served import as_served
from foldergate.config.loading import Launch
from foldergate.config.settings import Settings
from foldergate.config.values import absolute, parse_duration
from foldergate.errors import SetupError
from foldergate.store.database import Store, StoreError, describe

Command = Callable[..., None]

_PATH = click.Path(path_type=Path)
_SETTING_FLAGS = ("state_dir", "host", "port", "public_url", "workers")


def _with_launch(
    command: Command, folders: Callable[[Command], Command], complete: Callable[[Launch], Launch]
) -> Command:
    @folders
    @click.option("--config", type=_PATH, envvar="FOLDERGATE_CONFIG", metavar="FILE", help="Configuration file.")
    @click.option("--state-dir", type=_PATH, metavar="DIR", help="Where tokens, history and the audit trail are kept.")
    @click.option("--writable", is_flag=True, envvar="FOLDERGATE_WRITABLE", help="Allow changes in DIR.")
    @functools.wraps(command)
    def run(folders: tuple[Path, ...], config: Path | None, writable: bool, **options: Any) -> None:
        options["state_dir"] = options["state_dir"] and absolute(options["state_dir"])
        flags = {name: options.pop(name) for name in _SETTING_FLAGS if name in options}
        launch = Launch(config and absolute(config), tuple(map(absolute, folders)), writable, flags)
        command(complete(launch), **options)

    return run


def serving_options(command: Command) -> Command:
    """Give `command` a Launch as its first argument, with the folders as arguments."""
    return _with_launch(command, click.argument("folders", nargs=-1, type=_PATH, metavar="[DIR]..."), lambda same: same)


def admin_options(command: Command) -> Command:
    """Give `command` a Launch as its first argument, with the folders as `--dir`."""
    help_text = "A folder as given to `serve`, to find that server's state."
    return _with_launch(
        command, click.option("--dir", "folders", multiple=True, type=_PATH, metavar="DIR", help=help_text), as_served
    )


def admin_flags(launch: Launch, settings: Settings) -> str:
    """The options with which another command finds the same state, ready for a shell."""
    flags = ["--config", str(launch.config)] if launch.config else []
    if settings.state_dir and (launch.flags.get("state_dir") or not launch.config):
        flags += ["--state-dir", str(settings.state_dir)]
    elif not launch.config:
        flags += [word for root in settings.roots.values() for word in ("--dir", str(root.path))]
    return shlex.join(flags)


@contextmanager
def opened_store(settings: Settings, *, may_migrate: bool = True) -> Iterator[Store]:
    with closing(Store(settings, may_migrate=may_migrate)) as store:
        try:
            yield store
        except StoreError as error:
            raise SetupError(f"The database failed: {describe(error)}") from None


def duration(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
    """An option's callback: seconds for text such as `2h`."""
    try:
        return None if text is None else parse_duration(text)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


def require_tls(settings: Settings) -> None:
    if not settings.base_url.startswith("https://") and not settings.is_local:
        raise SetupError(
            f"{settings.base_url} is not HTTPS, so tokens and files would cross the network in the clear. Put a TLS "
            f"proxy in front, such as `caddy reverse-proxy --from files.example.com --to :{settings.port}`, and start "
            "with --public-url https://files.example.com"
        )


def show_time(seconds: float, precision: str = "seconds") -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec=precision).replace("+00:00", "Z")


def echo_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [headings, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        click.echo("  ".join(map(str.ljust, line, widths)).rstrip())
