"""Runs the two outside checks that ship with Foldergate."""

import os
import subprocess

from click.testing import CliRunner

from foldergate.cli.main import main
from tests.support.tools import PROJECT


def doctor(url, *options):
    return CliRunner().invoke(main, ["doctor", url, *map(str, options)], catch_exceptions=False)


def smoke(url, token, ca_file=None):
    env = os.environ | {"FOLDERGATE_TOKEN": token} | ({"CURL_CA_BUNDLE": str(ca_file)} if ca_file else {})
    return subprocess.run([PROJECT / "deploy" / "smoke.sh", url], env=env, capture_output=True, text=True, timeout=120)
