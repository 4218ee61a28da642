"""foldergate check"""

import os

import click

from foldergate.access.policy import Policy
from foldergate.access.reload import PolicySource
from foldergate.access.unknown_users import unknown_users, user_names
from foldergate.catalog.server import check_tool_names
from foldergate.cli.options import admin_options, opened_store, require_tls
from foldergate.config.loading import Launch
from foldergate.errors import SetupError
from foldergate.processes.sandbox import UNCONFINED, landlock_version
from foldergate.store.database import DATABASE_FILE
from foldergate.workspace.workspace import Workspace


@click.command("check")
@admin_options
def command(launch: Launch) -> None:
    """Validate the configuration."""
    policies = PolicySource(launch, check_tool_names)
    settings = policies.settings
    if settings.public_url:
        require_tls(settings)
    counts = f"roots: {len(settings.roots)}, groups: {len(settings.groups)}, rules: {len(settings.rules)}"
    click.echo(f"OK. {counts}. State is kept in {settings.state_path}")
    for name, root in settings.roots.items():
        click.echo(f"{name or '.'} is {root.path}")
    for warning in policies.warnings + _warnings_from_state(policies.current):
        click.echo(f"Warning: {warning}.", err=True)
    if not landlock_version():
        click.echo(f"Note: {UNCONFINED}.")
    if not any(rule.allow for rule in settings.rules):
        click.echo("No rule allows anything, so every caller will see an empty tree.", err=True)


def _warnings_from_state(policy: Policy) -> list[str]:
    settings = policy.settings
    if not settings.database_url and not os.path.exists(settings.state_path / DATABASE_FILE):
        return unknown_users(settings, [])  # a check makes no state, which might then belong to the wrong account
    try:
        # An older server may still be using the database, and people check a configuration before they upgrade.
        with opened_store(settings, may_migrate=False) as store:
            return Workspace(settings, store).deny_survey.warnings(policy) + unknown_users(settings, user_names(store))
    except SetupError as error:
        return [f"moved folders and users' names were not checked. {str(error).rstrip('.')}"]
