"""foldergate stdio"""

import click
import uvloop

from foldergate.access.control import HOUR, AccessControl
from foldergate.access.reload import PolicySource
from foldergate.auth.users import caller_named
from foldergate.catalog.server import check_tool_names
from foldergate.catalog.stdio import serve_stdio
from foldergate.cli.options import opened_store, serving_options
from foldergate.cli.served import note_folders
from foldergate.config.loading import Launch
from foldergate.config.settings import OWNER
from foldergate.logs import configure_logging
from foldergate.workspace.changes import in_place
from foldergate.workspace.changes.history import adopting, pruning
from foldergate.workspace.workspace import Workspace


@click.command("stdio")
@serving_options
@click.option("--user", default=OWNER, show_default=True, metavar="NAME", help="Whose rules and limits apply.")
def command(launch: Launch, user: str) -> None:
    """Serve folders to a local client on standard input and output."""
    # A client starts this from a folder of its own choosing, often the top of the disk.
    if not launch.folders and not launch.config:
        raise click.UsageError("Name a folder to serve, or a configuration with --config.")
    policies = PolicySource(launch, check_tool_names)
    settings = policies.settings
    if not launch.folders and "" in settings.roots:
        raise click.UsageError(f"{launch.config} has no [roots]. Add one, or name a folder to serve.")
    configure_logging(settings)
    with opened_store(settings) as store:
        policies.log_warnings()
        note_folders(launch, settings)
        workspace = Workspace(settings, store, takes_host_paths=True)
        in_place.repair(settings.state_path)
        adopting.add_missing_readers(workspace, policies.current)
        control = AccessControl(policies, store)
        control.every(HOUR, lambda: pruning.prune(store, settings.history))
        uvloop.run(serve_stdio(control, workspace, caller_named(store, user, "stdio")))
