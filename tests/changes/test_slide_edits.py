"""edit_file on presentations."""

import io

import pptx
import pytest

from tests.support.redlines import parts_of, text_of
from tests.support.samples import saved

NAME = "deck.pptx"


def make_deck():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "Results of 2025"
    frame = slide.placeholders[1].text_frame
    for text, is_bold in ("Sales ro", False), ("se by ", False), ("4%", True):
        run = frame.paragraphs[0].add_run()
        run.text, run.font.bold = text, is_bold
    for text, level in ("North did well", 1), ("Costs fell. Staff grew.", 0), ("First line\vSecond line", 0):
        paragraph = frame.add_paragraph()
        paragraph.text, paragraph.level = text, level
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    table = deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_table(3, 2, 0, 0, 4_000_000, 900_000).table
    for cell, text in zip(table.iter_cells(), ["Area", "Sum", "East", "10", "West", ""], strict=True):
        cell.text = text
    return saved(deck)


DECK = make_deck()
EDITS = {
    "title": ("of 2025", "of 2026"),
    "across runs": ("Sales rose by 4%", "Net sales grew by 5% again"),
    "notes": ("slowly", "up"),
    "new point": ("  North did well", "  North did well\n  South did not\nA plain one"),
    "removed point": ("  North did well\n", ""),
    "split": ("fell. Staff", "fell.\nStaff"),
    "join": ("grew.\nFirst line", "grew. First line"),
    "line within a paragraph": ("First line\n", "First line\nAnother\n"),
    "cells": ("| 10 |\n| West |  |", "| 11 |\n| West | 7 |"),
    "new row": ("| East | 10 |", "| East | 10 |\n| South | 3 |"),
    "removed row": ("| East | 10 |\n", ""),
}


@pytest.mark.parametrize(("old", "new"), EDITS.values(), ids=EDITS)
def test_text_is_replaced_plainly_and_one_part_changes(sandbox, old, new):
    path = sandbox.put(NAME, DECK)
    assert "tracked" not in sandbox.edit(NAME, old, new)
    assert text_of(path.read_bytes()) == text_of(DECK).replace(old, new)
    assert len(parts_of(path.read_bytes()).items() - parts_of(DECK).items()) == 1


def test_new_words_take_the_formatting_of_their_place(sandbox):
    path = sandbox.put(NAME, DECK)
    sandbox.edit(NAME, "rose by 4%", "fell by 9%")
    runs = pptx.Presentation(io.BytesIO(path.read_bytes())).slides[0].placeholders[1].text_frame.paragraphs[0].runs
    assert "".join(run.text for run in runs if run.font.bold) == "9%"


def test_a_line_added_under_the_title_is_the_first_point(sandbox):
    path = sandbox.put(NAME, DECK)
    sandbox.edit(NAME, "2025\nSales", "2025\n# of staff\nSales")
    title, body = pptx.Presentation(io.BytesIO(path.read_bytes())).slides[0].placeholders
    assert (title.text, body.text.split("\n")[0]) == ("Results of 2025", "# of staff")


def test_comments_are_only_for_word(sandbox):
    for name, content in (NAME, DECK), ("notes.txt", "Speak slowly"):
        sandbox.put(name, content)
        message = sandbox.refused("edit_file", file_path=name, old_text="slowly", new_text="up", comment="Why?")
        assert "only to a Word document" in message
