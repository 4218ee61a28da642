"""A hyphen at the end of a line may be part of the word, or only break it. In doubt it stays."""

import re
from collections.abc import Container, Iterable
from functools import cache

from foldergate.formats.layout.model import Block

UNDECIDED = "\ufdd0"  # a code point that is never text; it stands for such a hyphen until the whole document is read
SOFT_HYPHEN = "\xad"
WORD = re.compile(f"[^\\W\\d_]+(?:[-{UNDECIDED}][^\\W\\d_]+)*")
BROKEN = re.compile(f"{UNDECIDED}([^\\W\\d_]*)")
LAST_WORD = re.compile(r"[^\W\d_]*$")
UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")
ADDRESS = re.compile(r"@|://|www\.")
# The word list holds these, but after a hyphen they are the end of a word.
ENDINGS = frozenset(("ing", "ed", "er", "es", "al", "ers", "ly", "ate", "ant", "ent", "est", "ive", "ion", "ions"))


def ends_in_hyphen(line: str) -> bool:
    return line[-1] in "-‐\xad" and line[-2:-1].isalnum()


def join_lines(lines: Iterable[str]) -> str:
    parts: list[str] = []
    for line in lines:
        if not parts:
            pass
        elif parts[-1].endswith(SOFT_HYPHEN):
            parts[-1] = parts[-1][:-1]
        elif ends_in_hyphen(parts[-1]):
            if line.startswith(("and ", "or ", "und ", "oder ")):  # "short- and long-term"
                parts.append(" ")
            elif line[0].isalpha() and not ADDRESS.search(parts[-1].rpartition(" ")[2] + line.partition(" ")[0]):
                parts[-1] = parts[-1][:-1] + UNDECIDED
        elif not (UNSPACED_SCRIPT.match(parts[-1][-1]) and UNSPACED_SCRIPT.match(line)):
            parts.append(" ")
        parts.append(line)
    return "".join(parts)


def decide(blocks: list[Block]) -> None:
    """Keep or drop each undecided hyphen, by how the document writes the word elsewhere, or else by a word list."""
    undecided = [block for block in blocks if UNDECIDED in block.text]
    if not undecided:
        return
    tokens = {token for block in blocks for token in block.text.lower().split()}
    words = set(WORD.findall(" ".join(tokens)))

    def replacement(broken: re.Match[str]) -> str:
        head = LAST_WORD.findall(broken.string[max(0, broken.start() - 40) : broken.start()])[0]
        return broken[1] if _is_one_word(head, broken[1], words) else f"-{broken[1]}"

    for block in undecided:
        block.text = BROKEN.sub(replacement, block.text)


def is_english(word: str) -> bool:
    return word.lower() in _english()


def _is_one_word(head: str, tail: str, words: set[str]) -> bool:
    if not head or (tail[:1].isupper() and not (head + tail).isupper()):
        return False
    head, tail = head.lower(), tail.lower()
    if f"{head}-{tail}" in words:
        return False
    if head + tail in words:
        return True
    return is_english(head + tail) and (tail in ENDINGS or not (is_english(head) and is_english(tail)))


@cache
def _english() -> Container[str]:
    from spellchecker import SpellChecker  # it takes a tenth of a second to load, and most documents never need it

    return SpellChecker(language="en").word_frequency.dictionary
