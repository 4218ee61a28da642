"""The name of this program, for commands that the operator is told to run."""

import shlex
import shutil
import sys
from pathlib import Path


def program() -> str:
    """How to run this same installation from the operator's shell."""
    own, on_path = Path(sys.argv[0]).absolute(), shutil.which("foldergate")
    return "foldergate" if on_path and own.samefile(on_path) else shlex.quote(str(own))
