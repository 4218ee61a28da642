"""foldergate explain"""

import click

from foldergate.access.policy import ACTIONS, Policy
from foldergate.access.record import CallRecord, printable
from foldergate.access.unknown_users import suggestion, user_names
from foldergate.auth.users import caller_named, find_user, obstacle
from foldergate.cli.options import admin_options, opened_store
from foldergate.config.loading import Launch
from foldergate.config.policy import Action
from foldergate.workspace.view import View
from foldergate.workspace.workspace import Workspace


@click.command("explain")
@click.argument("user")
@click.argument("action", type=click.Choice(ACTIONS))
@click.argument("path")
@admin_options
@click.option("--client", default="", metavar="CLIENT_ID", help="The client that USER calls through.")
@click.option("--group", "groups", multiple=True, help="Suppose that the identity provider reports these groups.")
def command(launch: Launch, user: str, action: Action, path: str, client: str, groups: tuple[str, ...]) -> None:
    """Say whether USER may read, write or delete PATH, and by which rule."""
    settings = launch.settings()
    policy = Policy(settings)
    with opened_store(settings) as store:
        caller = caller_named(store, user, client)
        if not caller.is_service and user not in (known := user_names(store)):
            click.echo(f"There is no user {user!r} yet{suggestion(user, known)}. This is what one would get.", err=True)
        if groups:
            caller = caller._replace(groups=frozenset(groups))
        allowed, reason, _ = View(Workspace(settings, store), policy.access(caller), CallRecord()).decide(action, path)
        row = find_user(store, user)
        if row and (kept_out := obstacle(row, settings.auth)):
            allowed, reason = False, kept_out
    word = "allowed" if allowed else "denied"
    click.echo(printable(reason if reason.startswith(f"{word} by") else f"{word}: {reason}"))
