"""A FUSE mount, which stands in for a network share."""

import subprocess

from tests.support.tools import program, unavailable


def mount_with_fuse(site):
    """Make the site's root a mount. Gives the folder behind it, in which a change is as another machine's would be."""
    behind = site.folder / "behind"
    behind.mkdir()
    timeouts = "attr_timeout=0,entry_timeout=0,negative_timeout=0"
    if subprocess.run([program("bindfs"), "--no-allow-other", "-o", timeouts, behind, site.root]).returncode:
        unavailable("FUSE")
    site.cleanup.callback(subprocess.run, [program("fusermount"), "-uz", site.root], check=True)
    return behind
