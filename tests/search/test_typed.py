"""A search finds what a person types, however the page sets it, and the index loses none of it."""

import random

import numpy as np
import pytest

from foldergate.index import requirements, signatures
from foldergate.index.prose import Style
from foldergate.workspace.matching.wraps import matcher_for
from foldergate.workspace.text import BLOCK_BYTES
from tests.search.indexes import FILLER, indexed
from tests.search.test_patterns import random_lines, random_matchers
from tests.support.samples import make_docx, make_pdf

PASTED = "Under Section\xa012 the buyer’s “ﬁnal oﬀer”  of 2020–24 needs main\xadtenance and Grö\xadße.\n"
WRAPPED = "Intro\n\n> Either side gives a notice\n> period of ten days to a third-\n> party agent.\n\nword\n\nstands\n"
MARKED = ["Less CO_2 and 10^6 m^2", "Pay €1,200.00 in ~~30 days~~ or less", "It is there-fore third-party", "We resign"]
# For each encoding, a line of UTF-8 that is too short to be told from it.
OLD = {
    "cp1251": ("Договор вступает в силу с момента подписания обеими сторонами.\n", "Да"),
    "cp932": ("この契約は、双方が署名した日から効力を生じるものとします。\n", "東京"),
    "gbk": ("本合同自双方签字之日起生效，有效期为三年。\n", "5 €"),
}
FILES = {
    "pasted.md": PASTED,
    "pasted.csv": PASTED,
    "rows.tsv": "notice\tperiod\nnotice\nperiod\n1,200\t25\u202f000\t７５０\n",
    "quoted.csv": 'rent,"$1,200.50"\n',
    "cells.csv": '"rent",1,200\n',
    "pasted.py": PASTED,
    "pasted.docx": make_docx([PASTED.strip()]),
    "marked.docx": make_docx(MARKED),
    "marked.txt": "\n".join(MARKED),
    "wrapped.md": WRAPPED,
    "wrapped.txt": WRAPPED.replace("\n", "\r\n").encode("utf-16"),
    "wrapped.eml": f"From: a@example.com\nSubject: Terms\n\n{WRAPPED}",
    "wrapped.log": WRAPPED,
    "wrapped.pdf": make_pdf(["Either side gives a notice\nperiod of ten days."]),
    "paragraphs.docx": make_docx(["a notice", "period of"]),
    "japanese.txt": "契約を解\n除する\n",
    **{f"{codec}.log": (old * 20).encode(codec) + f"{new}\n".encode() for codec, (old, new) in OLD.items()},
}
PROSE = {"pasted.md", "pasted.csv", "pasted.docx"}
WRAPS = {"wrapped.md", "wrapped.txt", "wrapped.eml"}
FOUND = {
    "Section 12": PROSE,
    "buyer's": PROSE,
    '"final offer" of 2020-24': PROSE,
    "(?i)FINAL OFFER": PROSE,
    "FINAL": set(),
    r"\bmaintenance\b": PROSE,
    "Größe": PROSE,
    "Section\xa012 the buyer’s": {*PROSE, "pasted.py"},
    r"notice\xa0period": set(),
    "notice period": {*WRAPS, "wrapped.pdf"},
    r"notice\s+period": {*WRAPS, "rows.tsv", "wrapped.pdf"},
    "notice period of ten days to a third-party agent": WRAPS,
    "notice[^x]+period": {"rows.tsv", "wrapped.pdf"},
    r"notice\s{2,}period": set(),
    "word stands": set(),
    "解除": {"japanese.txt"},
    "CO2 and 10^6 m2": {"marked.docx"},
    "25000.750": {"rows.tsv"},
    "106": set(),
    "1200": {"marked.docx", "marked.txt", "quoted.csv"},
    "in 30 days or": {"marked.docx"},
    "therefore third-party": {"marked.docx"},
    "re-sign": set(),
    **{f"^{new}$": {f"{codec}.log"} for codec, (_, new) in OLD.items()},
    "Договор": {"cp1251.log"},
}


@pytest.fixture(scope="module")
def client(shared_site):
    shared_site.write(FILLER | {f"typed/{name}": content for name, content in FILES.items()})
    # The index does not read ignored files, so these copies are scanned.
    shared_site.write({".gitignore": "scanned/"} | {f"scanned/{name}": content for name, content in FILES.items()})
    return indexed(shared_site).client()


@pytest.mark.parametrize("folder", ["typed", "scanned"])
def test_a_phrase_is_found_as_typed_in_prose_and_exactly_in_code(client, folder):
    def names(pattern):
        result = client.ok("search_files", pattern=pattern, directory=folder, files_only=True)
        return {line.partition("/")[2] for line in result.splitlines()[1:-1]}

    assert {pattern: names(pattern) for pattern in FOUND} == FOUND


def test_a_wrapped_hit_is_counted_once_and_shown_with_the_lines_that_it_runs_through(client):
    result = client.ok("search_files", pattern="notice period", directory="typed/wrapped.txt").splitlines()
    assert result[0] == "1 match in 1 file"
    assert result[2:-1] == ["3:> Either side gives a notice", "4-> period of ten days to a third-"]


def test_every_wrap_of_a_long_text_is_followed_in_both_directions(shared_site, client):
    paragraph = "first " * 100 + "notice\nperiod " + "last " * 5 + "\n\n"
    count = BLOCK_BYTES // len(paragraph) + 100
    shared_site.write({"long.txt": paragraph * count})
    for from_end, number in ((False, 3 * count - 2), (True, 1)):
        result = client.ok(
            "search_files", pattern="notice period", directory="long.txt", offset=count - 1, from_end=from_end
        )
        assert result.startswith("1 match") and f"\n{number}:" in result and "notice\n" in result


def test_a_utf8_line_in_an_older_file_is_shown_as_it_was_written(client):
    assert "\n21:Да\n" in client.ok("search_files", pattern="^..$", directory="typed/cp1251.log")


SETTINGS = {
    " ": ["\xa0", "  ", "\n", " \n> ", "~~ ", "\t"],
    "-": ["–", "-\n"],
    "oo": ["o\xado", "o-\no", "o-o"],
    "ar": ["a\u200br", "a-\n  r"],
    "st": ["ﬆ"],
    "é": ["e\u0301"],
    "42": ["４２"],
    "r4": ["r_4", "r₄"],
}


def as_set(rng, text):
    for typed, ways in SETTINGS.items():
        if rng.random() < 0.3:
            text = text.replace(typed, rng.choice(ways))
    return text + "\n"


@pytest.mark.parametrize("style", [Style.TEXT, Style.TABLE, Style.DOCUMENT, Style.WRAPPED_DOCUMENT])
def test_widening_loses_no_line_and_a_signature_never_rules_out_what_it_adds(style):
    rng = random.Random(5)
    plain = random_lines(rng, 120)
    texts = [as_set(rng, line) for line in plain]
    matrices = [signatures.turned([signatures.signature([text + "\n" * 40], style)]) for text in texts]
    patterns = [pattern for pattern, _ in random_matchers(rng, 150)]
    patterns += [line.replace("[", r"\[") for line in plain if line]
    added = ruled_out = 0
    for pattern in patterns:
        packed = signatures.may_hold(matrices, requirements.requirement_of(pattern))
        kept = np.ones(len(texts), np.bool_) if packed is None else packed >= 128
        ruled_out += len(texts) - np.count_nonzero(kept)
        for text, is_kept in zip(texts, kept, strict=True):
            exact, wide = ({line.number for line in matcher_for(pattern, s).lines(text)} for s in (Style.EXACT, style))
            assert exact <= wide, (pattern, text)
            assert is_kept or not wide, (pattern, text)
            added += bool(wide and not exact)
    assert added > 30 and ruled_out > len(patterns) * len(texts) / 3
