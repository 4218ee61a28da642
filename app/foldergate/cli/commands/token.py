"""foldergate token create | list | revoke"""

import time

import click

from foldergate.access.caller import SCOPES
from foldergate.access.record import printable
from foldergate.access.unknown_users import suggestion, user_names
from foldergate.auth import tokens
from foldergate.auth.events import audited, by_operator
from foldergate.auth.users import ensure_user, find_user, lapse, sign_in_due_at
from foldergate.cli.options import admin_options, duration, echo_table, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.errors import SetupError
from foldergate.store.tables.identity import grants

_LONGEST_SECONDS = 100 * 365 * 86_400


@click.group("token")
def command() -> None:
    """Make, list and revoke bearer tokens."""


@command.command()
@click.argument("user", type=printable)
@admin_options
@click.option("--scope", "scopes", multiple=True, type=click.Choice(SCOPES), help="Narrow the token.  [default: both]")
@click.option("--expires", default="30d", show_default=True, callback=duration, help="How long it lasts.")
def create(launch: Launch, user: str, scopes: tuple[str, ...], expires: float) -> None:
    """Print a new token for USER, who is made if need be. It cannot be shown again."""
    expires_at = time.time() + min(expires, _LONGEST_SECONDS)
    settings, record = launch.settings(), by_operator("token-create")
    with opened_store(settings) as store:
        if (known := find_user(store, user)) and (reason := lapse(known, settings.auth)):
            raise SetupError(f"A token for {user} would not work: {reason}.")
        with audited(store, record) as connection:
            ensure_user(store, connection, user)
            grant_id = tokens.create_grant(connection, user, tokens.COMMAND_LINE, scopes or SCOPES, expires_at)
            token = tokens.issue_token(connection, grant_id, expires_at)
            record.details = {"grant": grant_id, "user": user}
        if known is None:
            click.echo(f"Made the new user {user}{suggestion(user, user_names(store))}.", err=True)
    stops_at = min(expires_at, sign_in_due_at(known, settings.auth)) if known else expires_at
    unless = ", unless they sign in at their provider before then" if stops_at < expires_at else ""
    click.echo(f"Token {grant_id} for {user} expires {show_time(stops_at)}{unless}.", err=True)
    click.echo(token)


@command.command("list")
@admin_options
def list_(launch: Launch) -> None:
    """List tokens and connected clients."""
    settings = launch.settings()
    with opened_store(settings) as store:
        found = tokens.newest_grants(store)
    rows = []
    for grant in reversed(found):
        status = (lapse(grant, settings.auth) or "active") if grant.expires_at > time.time() else "expired"
        if grant.revoked_at:
            status = "revoked"
        user, client = printable(grant.user_name), printable(grant.client_id)
        expires = show_time(tokens.stops_at(grant, settings.auth))
        rows.append([grant.id, user, client, grant.scope.replace(" ", ","), expires, status])
    echo_table(["ID", "USER", "CLIENT", "SCOPES", "EXPIRES", "STATUS"], rows)


@command.command()
@click.argument("grant_id", metavar="ID", type=printable)
@admin_options
def revoke(launch: Launch, grant_id: str) -> None:
    """Revoke a token or a connected client. Every worker follows within a second."""
    record = by_operator("token-revoke", grant=grant_id)
    with opened_store(launch.settings()) as store, audited(store, record) as connection:
        if not tokens.revoke_grants(connection, grants.c.id == grant_id):
            raise SetupError("No token has that ID. `foldergate token list` shows the IDs.")
    click.echo(f"Revoked {grant_id}.")
