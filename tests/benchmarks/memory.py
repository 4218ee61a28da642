"""The memory of a whole server with one worker and 2,050 files: at rest, under load, and under the worst inputs."""

import time

from tests.benchmarks.common import print_table, temporary_site, verdict
from tests.support.asking import wait_for_ranked_index
from tests.support.memory import SEARCH_OF_ALL_FILES, SOURCES, at_once, huge_png, long_notebook, megabytes
from tests.support.samples import make_ods
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

SETTLING_SECONDS = 3
USERS = [f"user{number}" for number in range(50)]
ENDLESS_ROW = (
    '<table:table-row><table:table-cell><text:p>a<text:s text:c="{}"/></text:p></table:table-cell></table:table-row>'
)


def heavy_files():
    files = {f"{number}.png": huge_png() for number in range(4)}
    files |= {f"{number}.ipynb": long_notebook(60_000_000) for number in range(4)}
    files |= {f"{number}.ods": make_ods({"S": ENDLESS_ROW.format(10**8 * (number + 2))}) for number in range(4)}
    return files | {f"{number}.min.js": "var a=1;" * 12_000_000 + "needle" for number in range(4)}


def reads(suffix):
    return [(USERS[number], "read_file", {"file_path": f"heavy/{number}.{suffix}"}) for number in range(4)]


def main():
    searches = [(user, *SEARCH_OF_ALL_FILES) for user in USERS]
    long_lines = [(USERS[n], "search_files", {"pattern": "ne+dle", "directory": f"heavy/{n}.min.js"}) for n in range(4)]
    heavy = {
        "Four PNGs of 249 million pixels": reads("png"),
        "Four documents with 60 MB of text": reads("ipynb"),
        "Four sheets that unfold to 200 MB or more": reads("ods"),
        "Four searches of a 96 MB line": long_lines,
    }
    with temporary_site() as site:
        # Ignored, so that the calls meet these files and not only the index.
        site.configure(NO_LIMITS + PATIENT + ALLOW_ALL).write(SOURCES | {".gitignore": "heavy/"})
        server = site.serve().wait_for_index()
        wait_for_ranked_index(server)
        time.sleep(SETTLING_SECONDS)
        rows = [("At rest", "", megabytes(server), 220)]

        def measure(name, calls, target):
            replies, peak = at_once(server, calls)
            rows.append((name, sum(reply.is_error for reply in replies), peak, target))

        measure("50 users search every file", searches, 550)
        measure("50 users ask a question", [(user, "search", {"query": "step return 7"}) for user in USERS], 550)
        files = {f"heavy/{name}": content for name, content in heavy_files().items()}
        site.write(files)
        for name, calls in heavy.items():
            measure(name, calls, 1100)
        site.write(files)  # so that nothing is cached
        measure("All of these together", [call for calls in (*heavy.values(), searches) for call in calls], 1100)
    print_table(
        ["At once", "Calls refused", "Peak", "Target", ""],
        [[name, refused, f"{mb:.0f} MB", f"{target} MB", verdict(mb <= target)] for name, refused, mb, target in rows],
    )
