"""foldergate audit list | verify"""

import sys
import time
from typing import Any

import click
import orjson

from foldergate.access import audit
from foldergate.cli.options import admin_options, duration, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.errors import SetupError
from foldergate.store.database import DATABASE_FILE


@click.group("audit")
def command() -> None:
    """Read and verify the audit trail."""


@command.command("list")
@admin_options
@click.option("--user", help="Only this user's calls.")
@click.option("--path", metavar="GLOB", help="Only calls on matching paths.")
@click.option("--since", callback=duration, metavar="2h", help="Only calls this recent.")
@click.option("--denied", is_flag=True, help="Only calls refused by the policy, a limit or the token check.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
def list_(launch: Launch, user: str | None, path: str | None, since: float | None, denied: bool, as_json: bool) -> None:
    """List calls, oldest first."""
    wanted = audit.Filter(user, path, since and time.time() - since, denied)
    with opened_store(launch.settings()) as store:
        for entry in audit.find(store, wanted):
            entry["time"] = show_time(entry["time"], "milliseconds" if as_json else "seconds")
            sys.stdout.buffer.write((orjson.dumps(entry) if as_json else _line(entry).encode()) + b"\n")


def _line(entry: dict[str, Any]) -> str:
    explanation = audit.explanation(entry)
    parts = [
        entry["time"],
        entry["user"] or entry["address"],
        entry["client"],
        entry["operation"],
        " ".join(entry["paths"]),
        f"{entry['outcome']} ({explanation})" if explanation else entry["outcome"],
        f"{entry['version_before'] or 'none'} -> {entry['version_after'] or 'none'}"
        if entry["version_before"] or entry["version_after"]
        else "",
        f"{entry['count']} times" if entry["count"] > 1 else "",
        f"{entry['bytes_in'] + entry['bytes_out']} B",
        f"{entry['duration_ms']:.0f} ms",
    ]
    return "  ".join(filter(None, parts))


@command.command()
@admin_options
def verify(launch: Launch) -> None:
    """Check that no row was changed or removed.

    It cannot detect changes made with the key, or the whole database being put back to an earlier copy. Against
    the second, keep this command's output elsewhere: the newest row's number must never go down.
    """
    settings = launch.settings()
    database = settings.state_path / DATABASE_FILE
    if not settings.database_url and not database.exists():
        if settings.key_path.exists() and not settings.secret_key_file:
            raise SetupError(f"The audit trail is broken: {database} is gone, though its key is there.")
        click.echo(f"Nothing to verify: there is no state in {settings.state_path}.")
        return
    with opened_store(settings) as store:
        try:
            count, newest, digest = audit.verify(store)
        except audit.Broken as broken:
            raise SetupError(f"The audit trail is broken: {broken}.") from None
    click.echo(f"OK: {count} rows verified." + (f" The newest is row {newest}, digest {digest[:16]}." if count else ""))
