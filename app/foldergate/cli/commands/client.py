"""foldergate client add | list | remove"""

import json

import click

from foldergate.access.caller import SCOPES
from foldergate.access.record import printable
from foldergate.auth.clients import Client, add_client, list_clients, remove_client, scopes_within
from foldergate.auth.events import audited, by_operator
from foldergate.cli.options import admin_options, echo_table, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.errors import SetupError


@click.group("client")
def command() -> None:
    """Manage OAuth clients. Most assistants register themselves and need none of this."""


@command.command()
@click.argument("client_id", metavar="ID", type=printable)
@admin_options
@click.option("--redirect-uri", "uris", multiple=True, metavar="URI", help="Where people return after signing in.")
@click.option("--public", is_flag=True, help="Give it no secret, as for a program on people's own machines.")
@click.option("--name", type=printable, help="What the consent page calls it.  [default: ID]")
@click.option("--scope", "scopes", multiple=True, type=click.Choice(SCOPES), help="Narrow the client.  [default: both]")
@click.option("--json", "as_json", is_flag=True, help="Print a JSON object.")
def add(
    launch: Launch,
    client_id: str,
    uris: tuple[str, ...],
    public: bool,
    name: str | None,
    scopes: tuple[str, ...],
    as_json: bool,
) -> None:
    """Add a client and print its secret, which cannot be shown again.

    With --redirect-uri it acts for the people who sign in through it. Without, it is a service: it uses the client
    credentials grant, and gets what the rules give to "client:ID".
    """
    if public and not uris:
        raise SetupError("A service needs its secret. Leave out --public, or add --redirect-uri.")
    scope = " ".join(scopes_within(" ".join(scopes), " ".join(SCOPES)))
    client = Client(client_id, "preregistered" if uris else "service", name or client_id, uris, scope)
    settings = launch.settings()
    with opened_store(settings) as store, audited(store, by_operator("client-add", client=client_id)) as connection:
        secret = add_client(store, connection, settings.auth, client, public)
    fields = {"client_id": client_id} | ({"client_secret": secret} if secret else {})
    click.echo(json.dumps(fields) if as_json else "\n".join(f"{key}: {value}" for key, value in fields.items()))
    if not uris:
        click.echo(f'Give it access with a rule that has who = ["client:{client_id}"].', err=True)


@command.command("list")
@admin_options
def list_(launch: Launch) -> None:
    """List the clients that were added or have registered themselves."""
    with opened_store(launch.settings()) as store:
        found = list_clients(store)
    rows = [
        [c.id, c.kind, c.name, show_time(c.used_at) if c.used_at else "never", " ".join(c.redirect_uris)] for c in found
    ]
    echo_table(["ID", "KIND", "NAME", "LAST USED", "REDIRECTS"], rows)


@command.command()
@click.argument("client_id", metavar="ID", type=printable)
@admin_options
def remove(launch: Launch, client_id: str) -> None:
    """Remove a client and revoke all its tokens."""
    record = by_operator("client-remove", client=client_id)
    with opened_store(launch.settings()) as store, audited(store, record) as connection:
        remove_client(connection, client_id)
    click.echo(f"Removed {client_id}.")
