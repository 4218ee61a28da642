"""foldergate doctor"""

import sys
from pathlib import Path

import click

from foldergate.cli.doctor.catalog import Catalog
from foldergate.cli.doctor.discovery import Discovery
from foldergate.cli.doctor.report import Report
from foldergate.cli.doctor.target import Target
from foldergate.errors import SetupError


@click.command("doctor")
@click.argument("url")
@click.option("--token", envvar="FOLDERGATE_TOKEN", show_envvar=True, help="Also check tools, resources and prompts.")
@click.option(
    "--ca-file",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Trust this certificate authority instead of the system's.",
)
@click.option(
    "--timeout", type=click.FloatRange(0.1, 3600), default=40, show_default=True, help="Seconds to wait for an answer."
)
def command(url: str, token: str | None, ca_file: Path | None, timeout: float) -> None:
    """Check a live deployment from outside, as a client would. No file is changed."""
    token = (token or "").strip()
    if not (token.isascii() and token.isprintable()) or " " in token:
        raise SetupError("--token takes the token alone, as `foldergate token create` prints it.")
    target, report = Target(url, ca_file, timeout), Report()
    with target.http:
        if not Discovery(target).run(report):
            report.add("all further checks", "skip", "mend this failure first")
        elif token:
            Catalog(target, token).run(report)
        else:
            report.add("protocol and catalog", "skip", "no --token was given")
    counts = report.verdicts
    click.echo(f"\n{counts['ok']} passed, {counts['FAIL']} failed, {counts['warn']} warned, {counts['skip']} skipped")
    sys.exit(1 if counts["FAIL"] else 0)
