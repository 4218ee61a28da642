"""The matcher against ripgrep, and the index's reading of a pattern against the matcher."""

import random
import subprocess
import sys

import numpy as np
import pytest

from foldergate.errors import Refusal
from foldergate.index import requirements, signatures, syntax
from foldergate.workspace.matching.matcher import Matcher
from tests.support.tools import program

WORDS = ["foo", "Foo", "bar", "BARK", "café", "CAFÉ", "Müller", "straße", "STRAẞE", "ſtar", "bar\u212a", "σοφός", "x_1"]
GLUE = ["", "", " ", " ", "\t", ".", "-", "]", "[", "42", "٤", "\u00a0"]
ATOMS = [
    *WORDS,
    *["star", "bark", "ΣΟΦΌΣ", " ", "o", r"\.", r"\-", r"\x66oo", r"caf\u{e9}", r"\t", "]", ".", r"\w", r"\W", r"\s"],
    *[
        r"\S",
        r"\d",
        r"\D",
        r"\pL",
        r"\p{Greek}",
        r"\P{Ll}",
        "[Ff]",
        "[^o]",
        "[]a]",
        "[^]k]",
        "[[:alpha:]]",
        "[a-f&&[^b]]",
    ],
    *["[A-[]", r"[\w--\d]", r"[\]\s]", r"\b", r"\B", r"\<", r"\b{end}", "^", "$", r"\A", r"\z"],
]
REPEATS = ["?", "*", "+", "+?", "{2}", "{0,2}", "{1,}", "{0}"]
GROUPS = ["(", "(?:", "(?i:", "(?-i:", "(?s:", "(?x:"]


def random_pattern(rng, depth=2):
    def piece():
        text = rng.choice(ATOMS if rng.random() < 0.6 else WORDS)
        if depth and rng.random() < 0.25:
            text = rng.choice(GROUPS) + random_pattern(rng, depth - 1) + ")"
        return text + (rng.choice(REPEATS) if rng.random() < 0.2 else "")

    branches = ["".join(piece() for _ in range(rng.randint(1, 3))) for _ in range(rng.choice([1, 1, 2, 3]))]
    return rng.choice(["", "", "", "(?i)"]) + "|".join(branches)


def random_lines(rng, count):
    return ["".join(rng.choice(WORDS) + rng.choice(GLUE) for _ in range(rng.randint(0, 3))) for _ in range(count)]


def random_matchers(rng, count):
    for pattern in (random_pattern(rng) for _ in range(count)):
        try:
            yield pattern, Matcher(pattern)
        except Refusal:
            assert "(?x:" in pattern  # where a space is dropped, a repeat can be left with nothing to repeat


def test_random_patterns_match_the_lines_that_ripgrep_does(tmp_path):
    rng = random.Random(1)
    text = "".join(line + "\n" for line in random_lines(rng, 300))
    (tmp_path / "sample").write_text(text, "utf-8")
    compared = 0
    for pattern, matcher in random_matchers(rng, 400):
        run = subprocess.run(
            [program("rg"), "--no-config", "-n", "-e", pattern, tmp_path / "sample"], capture_output=True
        )
        if run.returncode == 2 or r"\A" in pattern or r"\z" in pattern:
            continue  # older versions of ripgrep lack some syntax, and differ on these anchors
        compared += 1
        expected = [int(line.split(b":")[0]) for line in run.stdout.splitlines()]
        assert [line.number for line in matcher.lines(text)] == expected, pattern
        assert [line.number for line in matcher.lines(text, backwards=True)] == expected[::-1], pattern
    assert compared > 200


@pytest.mark.parametrize("roomy", [False, True])
def test_a_signature_never_rules_out_a_matching_text_and_rules_out_most_others(roomy):
    rng = random.Random(2)
    lines = random_lines(rng, 400)
    padded = [signatures.signature([line + "\n" * 40], roomy=roomy) for line in lines]
    width = max(set(map(len, padded)), key=list(map(len, padded)).count)
    lines = [line for line, bits in zip(lines, padded, strict=True) if len(bits) == width]
    matrix = signatures.turned([bits for bits in padded if len(bits) == width])
    ruled_out = others = 0
    for pattern, matcher in random_matchers(rng, 600):
        packed = signatures.may_hold([matrix], requirements.requirement_of(pattern))
        kept = set(range(len(lines)) if packed is None else np.flatnonzero(np.unpackbits(packed)[: len(lines)]))
        matching = {line.number for line in matcher.lines("\n".join(lines) + "\n", 0)}
        assert matching <= kept, pattern
        ruled_out += len(lines) - len(kept)
        others += len(lines) - len(matching)
    assert ruled_out > others / 3


@pytest.mark.parametrize("text", ["foo", "o.", "café", "K", " "])
@pytest.mark.parametrize("end", ["", "\n"])
def test_plain_text_is_found_on_the_lines_that_hold_it(text, end):
    lines = [*random_lines(random.Random(3), 300), text * 2]
    block = "\n".join(lines) + end
    found = list(Matcher(syntax.escaped(text)).lines(block))
    assert [(line.number, line.text) for line in found] == [(n, s) for n, s in enumerate(lines, 1) if text in s]
    assert all(block.startswith(line.text, line.start) for line in found)


def is_kept(pattern, text):
    packed = signatures.may_hold(
        [signatures.turned([signatures.signature([text])])], requirements.requirement_of(pattern)
    )
    return packed is None or np.unpackbits(packed)[0]


def test_a_short_whole_word_rules_out_the_texts_that_only_hold_its_letters():
    for text in ("zap", "a.zap()", "«zap»", "zap\nper"):
        assert is_kept(r"\bzap\b", text)
    for text in ("zapper", "unzap", "zap_page", "zap2"):
        assert not is_kept(r"\bzap\b", text)
        assert is_kept("zap", text)
    assert is_kept(r"\Bzap\B", "unzapped")


def test_blank_space_in_a_pattern_makes_the_words_beside_it_whole():
    pattern = r"int\s+main\s*\("
    assert all(is_kept(pattern, text) for text in ("int main(", "print\u00a0\tmain  (", "int\tmain ("))
    assert not is_kept(pattern, "int domain(x), mainly (")


@pytest.mark.parametrize(
    ("pattern", "holding", "lacking"),
    [
        (r"\d{4}-\d\d-\d\d", "due 2027-01-04.", "2027-01 and 04-05"),
        (r"(\d{1,3}\.){3}\d{1,3}", "host=10.0.0.1:80", "version 1.2.3"),
        (r"([0-9a-f]{2}:){5}[0-9a-f]{2}", "(00:1b:44:11:3a:b7)", "at 12:30:59"),
        (r"(\w+\s+){8,}", "un\u00a0café\tnoir  " * 3, "un café noir\n" * 3),
        (r"(\w+, ){4}", "x, y, z, w, ", "x,y,z,w,v"),
    ],
)
def test_a_shape_rules_out_texts_although_the_pattern_holds_no_text(pattern, holding, lacking):
    assert Matcher(pattern).may_match(holding)
    assert is_kept(pattern, holding) and not is_kept(pattern, lacking)


# Pieces of patterns, each with texts that it matches.
WORD_SHAPES = {
    r"\w+": ["a", "x_1", "Müller", "e\u0301"],
    r"\w*": ["", "ab"],
    r"\d{1,3}": ["7", "٤2"],
    r"\d?": ["", "1"],
    "(?i:[a-z]{2})": ["ab", "ſ\u212a"],
    r"[[:xdigit:]_]+?": ["fF_"],
    r"\pL": ["σ", "b"],
    r"\S+": ["a-b", "-", "c"],
    "[+-9]": [",", "5", "."],
    r"[^\d]": ["a", " ", "-"],
    "(x|-)": ["x", "-"],
    "“": ["“"],
    r"(\w\w){0}": [""],
}
GAP_SHAPES = {
    r"\s": [" ", "\t", "\u00a0", "\r", "\x85", "\u3000"],
    r"\s+": [" ", " \t\u2003"],
    r"\s*": ["", "  "],
    r",[ \t]*": [",", ",\t "],
    "\u00a0": ["\u00a0"],
    r"\.": ["."],
    "-+": ["-", "---"],
    "-?": ["", "-"],
    "[-:]": ["-", ":"],
    r"\W": ["-", "—", " "],
    "::": ["::"],
    ".": ["-", "a"],
    "_": ["_"],
}


def test_a_shape_never_rules_out_a_text_that_matches():
    rng, narrowed = random.Random(4), 0
    for _ in range(1500):
        word, gap, last = rng.choice([*WORD_SHAPES]), rng.choice([*GAP_SHAPES]), rng.choice([*WORD_SHAPES])
        least = rng.choice([1, 2, 3, 4, 7, 9])
        repeat, count = rng.choice([(f"{{{least}}}", least), (f"{{{least},}}", least + 1), ("+", 3), ("{0,2}", 1)])
        pattern = f"{last}{gap}(?:{word}{gap}){repeat}{last}"
        pieces = [last, gap, *[word, gap] * count, last]
        before, after = rng.choices(["", "a", " ", "-", "é"], k=2)
        line = before + "".join(rng.choice((WORD_SHAPES | GAP_SHAPES)[piece]) for piece in pieces) + after
        assert list(Matcher(pattern).lines(line + "\n")), (pattern, line)
        assert is_kept(pattern, line), (pattern, line)
        narrowed += not is_kept(pattern, "")
    assert narrowed > 200


def test_the_index_parts_words_at_every_space_that_the_engine_knows_and_at_no_letter():
    characters = "\n".join(chr(code) for code in range(0x110000) if code != 10 and not 0xD800 <= code < 0xE000)
    spaces = [line.text for line in Matcher(r"\s").lines(characters)]
    assert len(spaces) > 20 and all(is_kept(r"(\w\s){3}", f"a{space}" * 3) for space in spaces)
    assert not list(Matcher(r"[\w\pL\pN]").lines("\n".join(filter(str.isspace, characters))))


def test_the_index_folds_case_wherever_the_engine_does():
    letters = [chr(code) for code in range(32, 0x1F000) if not 0xD800 <= code < 0xE000]
    cased = [line.text for line in Matcher(r"\p{Cased}").lines("\n".join(letters))]
    assert len(cased) > 4000
    for letter in cased:
        pattern = f"(?i){letter}"
        if requirements.requirement_of(pattern) == requirements.AnyOf((requirements.Text(letter, True),)):
            others = {line.text.casefold() for line in Matcher(pattern).lines("\n".join(cased))}
            assert others == {letter.casefold()}, f"U+{ord(letter):04X} on Python {sys.version}"


@pytest.mark.parametrize(
    ("pattern", "line", "start", "end"),
    [("b+", "aabbb", 0, 3), ("a$", "aaaa", 0, 4), (r"\bab\b", "abc ab x", 0, 6), ("^a", "aaa", 1, None)],
)
def test_the_end_of_a_match_is_found_within_a_line(pattern, line, start, end):
    assert Matcher(pattern).match_end(line, start) == end
