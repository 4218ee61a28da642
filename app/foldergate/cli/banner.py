"""What `serve` tells the operator at the start."""

import dataclasses
import shlex
import shutil
import sys
from pathlib import Path

import click

from foldergate.auth.tickets import new_link
from foldergate.auth.users import ensure_user
from foldergate.cli.options import admin_flags
from foldergate.config.loading import Launch
from foldergate.config.settings import OWNER, Settings
from foldergate.store.database import Store


def program() -> str:
    """How to run this same installation from the operator's shell."""
    own, on_path = Path(sys.argv[0]).absolute(), shutil.which("foldergate")
    return "foldergate" if on_path and own.samefile(on_path) else shlex.quote(str(own))


def echo_banner(launch: Launch, settings: Settings, store: Store) -> None:
    lines = [
        f"Serving {root.path}{f' as {name}/' if name else ''} ({'writable' if root.writable else 'read-only'})"
        for name, root in settings.roots.items()
    ]
    user = "USER" if launch.config else OWNER
    lines += [
        "",
        f"  Connector URL   {settings.connector_url}",
        f"  Sign in         {_way_in(launch, settings, store)}",
        f"  Make a token    {program()} token create {user} {admin_flags(launch, settings)}",
        f"  Claude Code     claude mcp add --transport http foldergate {settings.connector_url}",
        "",
    ]
    click.echo("\n".join(lines))


def _way_in(launch: Launch, settings: Settings, store: Store) -> str:
    if launch.config is None:
        with store.write() as connection:
            ensure_user(store, connection, OWNER)
            return f"{new_link(connection, settings, OWNER)}  (as {OWNER}; works once, for 15 minutes)"
    if any(provider.client_id for provider in settings.auth.providers.values()):
        return f"{settings.base_url}/sign-in"
    command = f"{program()} user link USER {admin_flags(launch, settings)}"
    # The command cannot see the flags that this server was started with.
    if dataclasses.replace(launch, flags={}).settings().base_url != settings.base_url:
        command += f" --public-url {shlex.quote(settings.base_url)}"
    return command
