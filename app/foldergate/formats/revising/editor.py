"""What Word and PowerPoint each do in their own way, and what they share."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from copy import deepcopy
from itertools import groupby
from typing import NamedTuple

from foldergate.formats.package import Element, Part, local_name
from foldergate.formats.revising.lines import Character
from foldergate.formats.revising.splicing import Draft
from foldergate.formats.revising.words import FORMATTING, MARKER, Change
from foldergate.formats.sources import ParagraphText, RowText
from foldergate.processes.protocol import Unreadable


class NewParagraph(NamedTuple):
    text: str
    model: ParagraphText | None  # the one whose formatting it takes
    level: int = 0  # of a heading for which there is no model


class Stretch(NamedTuple):
    node: Element
    start: int
    end: int  # 0 for all of the node


class Editor(ABC):
    """Changes come last first, so that the offsets of those still to come stay true."""

    def __init__(self) -> None:
        self._drafts: dict[str, Draft] = {}
        self.remarks: dict[str, None] = {}  # what the caller should know of the result, once each

    def draft(self, part: Part) -> Draft:
        if part.name not in self._drafts:
            self._drafts[part.name] = Draft(part)
        if self._drafts[part.name].part is not part:
            raise Unreadable("it is damaged: it uses one part in two places")
        return self._drafts[part.name]

    def check_new(self, text: str) -> None:
        """Typed as text, a marker would read back as if it were the real thing."""
        if marker := re.search(MARKER, text):
            raise Unreadable(f'"{marker[0].strip()}" is a marker, which can be kept or removed but not added or moved')
        if re.search(FORMATTING, text):
            self.remarks["~~ and <addresses> in the new text are typed as they are, and format nothing"] = None

    def finish(self) -> dict[str, bytes | None]:
        """The parts that have changed."""
        return {name: draft.content() for name, draft in self._drafts.items()}

    @abstractmethod
    def replace(self, paragraph: ParagraphText, change: Change) -> None: ...

    @abstractmethod
    def add_paragraphs(self, part: Part, beside: Element, new: list[NewParagraph], *, after: bool) -> None:
        """`beside` is a paragraph or a table."""

    @abstractmethod
    def remove_paragraph(self, paragraph: ParagraphText) -> None:
        """Its text is removed already."""

    @abstractmethod
    def join(self, first: ParagraphText, second: ParagraphText) -> None: ...

    @abstractmethod
    def add_row(self, beside: RowText, model: RowText, cells: list[list[NewParagraph]], *, after: bool) -> None:
        """`cells` has the paragraphs for each cell of the model."""

    @abstractmethod
    def remove_row(self, row: RowText) -> None: ...


def stretches(characters: list[Character]) -> Iterator[Stretch]:
    for node, group in groupby(characters, lambda character: character.node):
        own = list(group)
        if node is not None:
            yield Stretch(node, own[0].start, own[-1].end)


def parent(element: Element) -> Element:
    return next(element.iterancestors())


def ancestor(element: Element, *names: str) -> Element | None:
    return next(element.iterancestors(*(f"{{*}}{name}" for name in names)), None)


def paragraph_of(element: Element) -> Element:
    return next(element.iterancestors("{*}p"))


def made(like: Element, name: str) -> Element:
    """A new element in the namespace of `like`."""
    return like.makeelement(str(like.tag).removesuffix(local_name(like)) + name)


def copied(element: Element, *without: str) -> Element:
    copy = deepcopy(element)
    copy.tail = None
    for unwanted in list(copy.iterdescendants(*(f"{{*}}{name}" for name in without))) if without else ():
        remove(unwanted)
    return copy


def remove(element: Element) -> None:
    if (holder := element.getparent()) is not None:
        holder.remove(element)
