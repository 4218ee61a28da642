"""A deny with `{user}` follows its folder for that one person."""

import os

import pytest

from tests.access.test_moved_folders import SECRET, assert_kept_out, assert_reads
from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT

NOT_ONES_OWN = '[[rules]]\nwho = ["*"]\ndeny = ["read"]\npaths = ["*/reviews/{user}/**", "*/notes/*-{user}"]\n'
CASES = {
    "renamed": ("a/reviews/bob/r.md", "a/reviews/bob", "a/reviews/bob-2026"),
    "part of a name": ("b/notes/on-bob/r.md", "b/notes/on-bob", "b/notes/on-bob-old"),
    "parent": ("c/reviews/bob/r.md", "c/reviews", "c/feedback"),
}


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write({file: SECRET for file, _, _ in CASES.values()} | {"d/reviews/bob/r.md": "text"})
    return shared_site.configure(ALLOW_ALL + NOT_ONES_OWN + NO_LIMITS + PATIENT).serve("--writable")


@pytest.mark.parametrize("case", CASES)
def test_that_person_stays_out_and_the_others_keep_their_history(server, case):
    file, old, new = CASES[case]
    os.rename(server.site.root / old, server.site.root / new)
    moved, bob, carol = new + file.removeprefix(old), server.client("bob"), server.client("carol")
    assert_kept_out(bob, moved)
    assert f"was moved to {new}" in server.site.run("check").stderr

    carol.ok("edit_file", file_path=moved, old_text=SECRET, new_text="gone")
    carol.ok("restore_file", file_path=moved)
    assert_reads(carol, moved)
    assert "allow_wider_access" in carol.error("copy_file", source_path=moved, destination_path="open.md")


def test_a_move_after_which_the_rule_still_fits_needs_no_attention(server):
    os.rename(server.site.root / "d", server.site.root / "e")
    assert "moved to e" not in server.site.run("check").stderr
