"""foldergate user add | list | passwd | link | disable | enable | remove"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

import click
from sqlalchemy import Connection, select

from foldergate.access.record import printable
from foldergate.auth import tickets
from foldergate.auth.disabling import disable_user, enable_user
from foldergate.auth.events import audited, by_operator
from foldergate.auth.passwords import hash_password, set_password
from foldergate.auth.users import caller_named, ensure_user, find_user, is_local, way_in
from foldergate.cli.options import admin_options, duration, echo_table, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.errors import SetupError
from foldergate.store.database import Store
from foldergate.store.tables.identity import users
from foldergate.store.tables.oauth import clients

_name = click.argument("name", type=printable)
_password_stdin = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input, as is done when that is a pipe."
)


@click.group("user")
def command() -> None:
    """Manage the people who can sign in."""


@command.command()
@_name
@admin_options
@_password_stdin
def add(launch: Launch, name: str, password_stdin: bool) -> None:
    """Add a local user with a password. To let them choose their own, use `user link`."""
    with opened_store(launch.settings()) as store:
        user = find_user(store, _local(name))
        if user is not None and user.password_hash:
            raise SetupError(f"There is a user {name} already. `foldergate user passwd` changes the password.")
        _save_password(store, name, password_stdin, "user-add")
    click.echo(f"Added {name}. The rules decide what they can reach.")


@command.command()
@_name
@admin_options
@_password_stdin
def passwd(launch: Launch, name: str, password_stdin: bool) -> None:
    """Set a user's password, and sign their browsers out."""
    with opened_store(launch.settings()) as store:
        _existing(store, _local(name))
        _save_password(store, name, password_stdin, "user-passwd")
    click.echo(f"Set the password of {name}.")


@command.command()
@_name
@admin_options
@click.option("--expires", default="15m", show_default=True, callback=duration, help="How long the link lasts.")
@click.option("--public-url", metavar="URL", help="As given to `serve`.")
@click.option("--port", type=int, help="As given to `serve`.")
def link(launch: Launch, name: str, expires: float) -> None:
    """Print a link that signs NAME in once. The user is made if need be."""
    settings = launch.settings()
    with opened_store(settings) as store:
        caller_named(store, _local(name))  # refuses a disabled user
        with audited(store, by_operator("user-link", user=name)) as connection:
            ensure_user(store, connection, name)
            url = tickets.new_link(connection, settings, name, expires)
    click.echo(url)


@command.command("list")
@admin_options
def list_(launch: Launch) -> None:
    """List local users, people from identity providers, and services."""
    with opened_store(launch.settings()) as store, store.read() as connection:
        found = connection.execute(select(users).order_by(users.c.name)).all()
    rows = [
        [
            printable(user.name),
            way_in(user),
            "unknown" if user.groups is None else printable(",".join(user.groups)) or "-",
            show_time(user.created_at),
            "disabled" if user.disabled else "active",
        ]
        for user in found
    ]
    echo_table(["NAME", "SIGN-IN", "PROVIDER'S GROUPS", "CREATED", "STATUS"], rows)


@command.command()
@_name
@admin_options
def disable(launch: Launch, name: str) -> None:
    """Keep a user out, and revoke their tokens. Every worker follows within a second."""
    with _changing(launch, name, "user-disable") as connection:
        disable_user(connection, name)
    click.echo(f"Disabled {name}.")


@command.command()
@_name
@admin_options
def enable(launch: Launch, name: str) -> None:
    """Let a disabled user sign in again. Their old tokens stay revoked."""
    with _changing(launch, name, "user-enable") as connection:
        enable_user(connection, name)
    click.echo(f"Enabled {name}.")


@command.command()
@_name
@admin_options
def remove(launch: Launch, name: str) -> None:
    """Forget a user and their tokens, which frees the name. To keep a provider's person out, use `disable`."""
    with _changing(launch, name, "user-remove") as connection:
        if service := connection.scalar(select(clients.c.id).where(("client:" + clients.c.id) == name)):
            raise SetupError(f"{name} is a service. Remove it with `foldergate client remove {service}`.")
        connection.execute(users.delete().where(users.c.name == name))
    click.echo(f"Removed {name}. Rules that name them will apply to the next user of that name.")


@contextmanager
def _changing(launch: Launch, name: str, operation: str) -> Iterator[Connection]:
    with opened_store(launch.settings()) as store:
        _existing(store, name)
        with audited(store, by_operator(operation, user=name)) as connection:
            yield connection


def _local(name: str) -> str:
    if not is_local(name):
        raise SetupError(f"{name} is not a local user's name: a name with a colon belongs to a provider or a service.")
    return name


def _existing(store: Store, name: str) -> None:
    if find_user(store, name) is None:
        raise SetupError(f"There is no user {name}. `foldergate user list` shows the names.")


def _save_password(store: Store, name: str, from_stdin: bool, operation: str) -> None:
    if from_stdin or not sys.stdin.isatty():
        password = sys.stdin.readline().rstrip("\r\n")
    else:
        password = click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True)
    password_hash = hash_password(password)
    with audited(store, by_operator(operation, user=name)) as connection:
        ensure_user(store, connection, name)
        set_password(connection, name, password_hash)
