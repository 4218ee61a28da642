"""foldergate check"""

import click

from foldergate.access.reload import PolicySource
from foldergate.catalog.server import check_tool_names
from foldergate.cli.options import admin_options, require_tls
from foldergate.config.loading import Launch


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
    for warning in policies.warnings:
        click.echo(f"Warning: {warning}.", err=True)
    if not any(rule.allow for rule in settings.rules):
        click.echo("No rule allows anything, so every caller will see an empty tree.", err=True)
