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
    """For each (line number, offset of that line) in UTF-8 text, what holds it: "HttpRequest.body 385-415"."""
    found: Iterable[Section | None]
    if language := language_of(name):
        from foldergate.formats.outline.definitions import definition_at

        found = (definition_at(language, text, line, offset) for line, offset in hits)
    else:
        sections = outline(name, text).sections
        found = (innermost(sections, line) for line, _ in hits)
    return [f"{section.label} {section.first}-{section.last}" if section else None for section in found]
