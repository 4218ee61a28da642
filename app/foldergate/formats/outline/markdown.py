"""Markdown headings, as CommonMark defines them."""

import re

from markdown_it import MarkdownIt

from foldergate.formats.sections import Section, from_headings

FRONT_MATTER = re.compile(rb"\A(---|\+\+\+)\r?\n.*?\n\1\r?$", re.DOTALL | re.MULTILINE)
# Only these lines make a heading, or hide one in code or a comment. Parsing them alone is many times quicker.
SIGNIFICANT = re.compile(
    rb"\n {0,3}(?:#|(?:[-*+] |\d+\. )?(?:```|~~~)|<!--|(?P<underline>=+|-+)[ \t\r]*$).*", re.MULTILINE
)
PARSER = MarkdownIt("commonmark").disable("inline")


def headings(text: bytes) -> list[Section]:
    text = b"\n" + FRONT_MATTER.sub(lambda matter: b"\n" * matter[0].count(b"\n"), text)
    kept: list[tuple[int, bytes]] = []
    number = position = 0
    for found in SIGNIFICANT.finditer(text):
        start, line = found.start(), found[0][1:]
        if start < position:
            continue
        number += text.count(b"\n", position, start)
        if found["underline"] and start > position:
            kept += (number, b""), (number, text[text.rfind(b"\n", 0, start) + 1 : start])
        elif start > position:
            kept.append((number, b""))
        kept.append((number + 1, line))
        position = found.end()
        if line.lstrip().startswith(b"<!--") and b"-->" not in line:
            position = text.find(b"-->", position) % (len(text) + 1)
            kept.append((number + 1, b"-->"))
        number += text.count(b"\n", start, position)
    tokens = PARSER.parse(b"\n".join(line.replace(b"\r", b"") for _, line in kept).decode(errors="replace"))
    titles = (
        (kept[token.map[0]][0], int(token.tag[1]), tokens[index + 1].content)
        for index, token in enumerate(tokens)
        if token.type == "heading_open" and token.map
    )
    last_line = text.count(b"\n") - text.endswith(b"\n")
    return from_headings(((line, level, title, f"{'#' * level} {title}") for line, level, title in titles), last_line)
