"""Outlines of source files and Markdown. Parsers are imported when they are first needed."""

from collections.abc import Iterable

from foldergate.formats.outline.languages import language_of
from foldergate.formats.sections import Outline, Section, innermost

MARKDOWN = (".md", ".markdown", ".mdx")


def has_outline(name: str) -> bool:
    return language_of(name) is not None or name.lower().endswith(MARKDOWN)


def outline(name: str, text: bytes) -> Outline:
    """Every definition or heading. This parses all of the text, so it belongs in a helper process."""
    if language := language_of(name):
        from foldergate.formats.outline.definitions import all_definitions

        return all_definitions(language, text)
    from foldergate.formats.outline.markdown import headings

    return Outline(headings(text))


def enclosing(name: str, text: bytes, hits: Iterable[tuple[int, int]]) -> list[str | None]:
    """For each (line number, offset of that line) in UTF-8 text, what holds it: "HttpRequest.body 385-415".

    Only the first and last lines of the blocks around a hit are parsed, so the cost hardly depends on the size of
    the file. Blocks are found by their indentation: in code that is not indented, a hit may get no name.
    """
    found: Iterable[Section | None]
    if language := language_of(name):
        from foldergate.formats.outline.skeleton import Source

        source = Source(language, text)
        found = (source.definition_at(line, offset) for line, offset in hits)
    elif has_outline(name):
        from foldergate.formats.outline.markdown import headings

        sections = headings(text)
        found = (innermost(sections, line) for line, _ in hits)
    else:
        found = (None for _ in hits)
    return [f"{section.label} {section.first}-{section.last}" if section else None for section in found]
