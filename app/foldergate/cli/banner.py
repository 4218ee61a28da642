"""What `serve` tells the operator at the start."""

import dataclasses
import shlex

import click

from foldergate.auth.tickets import link_command, new_link
from foldergate.auth.users import ensure_user
from foldergate.cli.options import admin_flags
from foldergate.config.loading import Launch
from foldergate.config.program import program
from foldergate.config.settings import OWNER, Settings
from foldergate.store.database import Store


def echo_banner(launch: Launch, settings: Settings, store: Store) -> None:
    lines = [
        f"Serving {root.path}{f' as {name}/' if name else ''} ({'writable' if root.writable else 'read-only'})"
        for name, root in settings.roots.items()
    ]
    user = "USER" if launch.config else OWNER
    lines += [
        "",
        f"  Connector URL   {settings.connector_url}",
        *_ways_in(launch, settings, store),
        f"  Make a token    {program()} token create {user} {admin_flags(launch, settings)}",
        f"  Claude Code     claude mcp add --transport http foldergate {settings.connector_url}",
        "",
    ]
    click.echo("\n".join(lines))


def _ways_in(launch: Launch, settings: Settings, store: Store) -> list[str]:
    if launch.config is None:
        with store.write() as connection:
            ensure_user(store, connection, OWNER)
            link = new_link(connection, settings, OWNER)
        return [
            f"  Sign in         {link}  (as {OWNER}; works once, for 15 minutes)",
            f"  Another link    {link_command(settings)}",
        ]
    if any(provider.client_id for provider in settings.auth.providers.values()):
        return [f"  Sign in         {settings.base_url}/sign-in"]
    command = f"{program()} user link USER {admin_flags(launch, settings)}"
    # The command cannot see the flags that this server was started with.
    if dataclasses.replace(launch, flags={}).settings().base_url != settings.base_url:
        command += f" --public-url {shlex.quote(settings.base_url)}"
    return [f"  Sign in         {command}"]
