"""foldergate audit list | verify"""

import sys
import time
from collections.abc import Callable
from typing import Any

import click
import orjson

from foldergate.access import audit, trail
from foldergate.access.kinds import LABELS
from foldergate.cli.options import admin_options, duration, opened_store, show_time
from foldergate.config.loading import Launch
from foldergate.errors import SetupError
from foldergate.store.database import DATABASE_FILE


@click.group("audit")
def command() -> None:
    """Read and verify the audit trail."""


def _read_by(read: Callable[[str], float]) -> Callable[[click.Context, click.Parameter, str | None], float | None]:
    def callback(_context: click.Context, _option: click.Parameter, text: str | None) -> float | None:
        try:
            return None if text is None else read(text)
        except ValueError as error:
            raise click.BadParameter(str(error)) from None

    return callback


@command.command("list")
@admin_options
@click.option("--user", help="Only this user's calls.")
@click.option("--file", metavar="PATH", help="This file's story, followed through moves and links.")
@click.option("--path", metavar="GLOB", help="Only calls on this path, or on those that match this pattern.")
@click.option("--kind", type=click.Choice(list(LABELS)), help="Only this kind of access.")
@click.option("--from", "start", callback=_read_by(trail.start_of), metavar="DATE", help="The first day, in UTC.")
@click.option("--to", "until", callback=_read_by(trail.end_of), metavar="DATE", help="The last day, which is included.")
@click.option("--since", callback=duration, metavar="2h", help="Only calls this recent.")
@click.option("--denied", "refused", is_flag=True, help="Only calls refused by the policy, a limit or the token check.")
@click.option("--json", "as_json", is_flag=True, help="One JSON object a line.")
def list_(launch: Launch, start: float | None, since: float | None, as_json: bool, **filters: Any) -> None:
    """List calls, oldest first."""
    if since is not None:
        start = max(start or 0, time.time() - since)
    wanted = trail.Filter(since=start, **filters)
    with opened_store(launch.settings()) as store:
        for entry, places in trail.find(store, wanted):
            entry["time"] = show_time(entry["time"], "milliseconds" if as_json else "seconds")
            sys.stdout.buffer.write((orjson.dumps(entry) if as_json else _line(entry, places).encode()) + b"\n")


def _paths(entry: trail.Entry, places: list[int]) -> str:
    """Those that were asked about, each with what happened to it."""
    moved = {end: f"{old} (moved to {new})" for old, new in entry["moves"] for end in (old, new)}
    described = []
    for place in places:
        path, kind = entry["paths"][place], entry["access"][place]
        described.append(moved.get(path) or (f"{path} ({LABELS[kind]})" if kind in LABELS else path))
    return ", ".join(dict.fromkeys(described))


def _line(entry: trail.Entry, places: list[int]) -> str:
    explanation = trail.explanation(entry)
    parts = [
        entry["time"],
        entry["user"] or entry["address"],
        entry["client"],
        entry["operation"],
        _paths(entry, places),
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
