"""A change to a file of many short lines takes memory by the file's size, not by its lines."""

import tracemalloc

from foldergate.formats.encodings import Encoding
from foldergate.workspace.changes.matching import not_found
from foldergate.workspace.changes.splicing import Original, difference

ROWS = "".join(f"{number}\r\n" for number in range(100_000))


def result_and_peak(work):
    tracemalloc.start()
    try:
        return work(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_hint_for_a_missed_edit_at_the_end_of_a_long_file():
    text = ROWS + "needle"
    refusal, peak = result_and_peak(lambda: not_found(text, "NEEDLE", "x"))
    assert str(refusal).endswith("\n100001\tneedle")
    assert peak < 5 * len(text)


def test_overwriting_a_long_file_that_has_mixed_line_ends():
    original = Original(f"head\n{ROWS}tail\n".encode(), Encoding("ascii"))
    content, peak = result_and_peak(lambda: original.with_splices([difference(original.text, "new\n7\nend")]))
    assert content == b"new\n7\r\nend"
    assert peak < 5 * len(ROWS)
