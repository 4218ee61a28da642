"""What the checks find, printed as they go."""

from collections import Counter
from collections.abc import Callable

import click

from foldergate.access.record import printable

_COLOURS = {"ok": "green", "skip": "yellow", "warn": "yellow", "FAIL": "red"}


class Problem(Exception):
    verdict = "FAIL"

    def __init__(self, cause: str, fix: str = "") -> None:
        super().__init__(cause)
        self.fix = fix


class Doubt(Problem):
    """Clients will work, but the operator should have a look."""

    verdict = "warn"


class Skipped(Problem):
    verdict = "skip"


class Report:
    def __init__(self) -> None:
        self.verdicts: Counter[str] = Counter()

    def check(self, name: str, check: Callable[[], str]) -> bool:
        """Run `check`, which returns what it saw or raises a Problem."""
        try:
            self.add(name, "ok", check())
        except Problem as problem:
            self.add(name, problem.verdict, str(problem), problem.fix)
            return False
        return True

    def add(self, name: str, verdict: str, detail: str, fix: str = "") -> None:
        self.verdicts[verdict] += 1
        # Names and details quote the server, which must not steer the terminal.
        label = click.style(f"{verdict:4}", fg=_COLOURS[verdict])
        click.echo(f"{label}  {printable(name[:100]):28}  {printable(detail[:400])}")
        if fix:
            click.echo(f"      Fix: {printable(fix[:600])}")
