"""Slides read as the audience sees them."""

import io
from datetime import date

import pptx
from pptx.chart.data import CategoryChartData

from tests.support.samples import make_image, make_pptx, make_xlsx, saved


def blank_slide():
    deck = pptx.Presentation()
    return deck, deck.slides.add_slide(deck.slide_layouts[6]).shapes


def text_box(shapes, text, left=0, top=0):
    box = shapes.add_textbox(left, top, 1000, 1000)
    box.text = text
    return box


def test_slides_come_in_the_order_shown_with_groups_tables_charts_and_notes(read, client):
    deck = pptx.Presentation(io.BytesIO(make_pptx([("Later", "Body", ""), ("Plan", "One\nTwo", "Say it slowly")])))
    shapes = deck.slides[1].shapes
    shapes.add_group_shape().shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    shapes.add_table(1, 2, 0, 0, 9, 9).table.cell(0, 1).text = "Cell"
    sales = CategoryChartData()
    sales.categories = ["Q1", "Q2"]
    sales.add_series("Sales", [3, 4])
    shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.LINE, 0, 0, 9, 9, sales)
    order = deck.element.sldIdLst
    order.append(order[0])
    assert read("deck.pptx", saved(deck)) == [
        *("--- slide 1 ---", "Plan", "One", "Two", "Grouped", "|  | Cell |", "[chart]", "Sales = Q1: 3, Q2: 4"),
        *("[notes]", "Say it slowly", "--- slide 2 ---", "Later", "Body"),
    ]
    assert client.ok("outline_file", file_path="deck.pptx") == "1-10 slide 1: Plan\n11-13 slide 2: Later"


def test_what_the_audience_cannot_see_is_marked(read):
    deck, shapes = blank_slide()
    text_box(shapes, "Switched off").element.nvSpPr.cNvPr.set("hidden", "1")
    group = shapes.add_group_shape()
    text_box(group.shapes, "In a hidden group")
    group.element.nvGrpSpPr.cNvPr.set("hidden", "1")
    text_box(shapes, "Parked", left=-5000)
    text_box(shapes, "Old price", top=10_000)
    shapes.add_shape(pptx.enum.shapes.MSO_SHAPE.RECTANGLE, 0, 9000, 5000, 5000).text = "New price"
    text_box(shapes, "On top", top=10_000)
    text_box(shapes, "Framed", top=20_000)
    shapes.add_shape(pptx.enum.shapes.MSO_SHAPE.RECTANGLE, 0, 19_000, 5000, 5000).fill.background()
    text_box(shapes, "Pasted over", top=30_000)
    shapes.add_picture(io.BytesIO(make_image((9, 9), "PNG")), 0, 29_000, 5000, 5000)
    assert read("unseen.pptx", saved(deck))[1:] == [
        *("[hidden: Switched off]", "[hidden: In a hidden group]", "[off the slide: Parked]"),
        *("[behind a shape: Old price]", "New price", "On top", "Framed"),
        *("[behind a picture: Pasted over]", "[image: image.png]"),
    ]


def test_a_placeholder_is_covered_where_its_layout_puts_it(read):
    deck = pptx.Presentation(io.BytesIO(make_pptx([("Title", "Body", "")])))
    slide = deck.slides[0]
    body = slide.placeholders[1]
    slide.shapes.add_shape(pptx.enum.shapes.MSO_SHAPE.RECTANGLE, body.left, body.top, body.width, body.height)
    assert read("covered.pptx", saved(deck))[1:] == ["Title", "[behind a shape: Body]"]


def test_slide_text_keeps_its_marks_symbols_numbers_and_links(read):
    deck, shapes = blank_slide()
    frame = text_box(shapes, "").text_frame
    looks = [{}, {"baseline": "-25000"}, {}, {"baseline": "30000"}, {"strike": "sngStrike"}, {"strike": "sngStrike"}]
    for text, look in zip(["CO", "2", " 10", "6", " ol", "d"], looks, strict=True):
        run = frame.paragraphs[0].add_run()
        run.text = text
        run.font._element.attrib.update(look)
    for text in "Tick", "Terms":
        paragraph = frame.add_paragraph()
        properties = paragraph._element.get_or_add_pPr()
        properties.append(properties.makeelement(pptx.oxml.ns.qn("a:buAutoNum"), {"type": "alphaLcParenBoth"}))
        run = paragraph.add_run()
        run.text = text
    run.hyperlink.address = "https://example.com/terms"
    sign = frame.paragraphs[1].add_run()
    sign.text, sign.font.name = " ü", "Wingdings"
    assert read("marks.pptx", saved(deck))[1:] == [
        "CO_2 10^6 ~~old~~",
        "(a) Tick ✓",
        "(b) Terms <https://example.com/terms>",
    ]


def test_a_slide_shows_chart_dates_merged_cells_and_an_embedded_workbook(read):
    deck, shapes = blank_slide()
    rates = CategoryChartData(number_format="0%")
    rates.categories = [date(2024, 1, 31), date(2024, 2, 29)]
    rates.add_series("Rate", [0.25, 0.125])
    shapes.add_chart(pptx.enum.chart.XL_CHART_TYPE.LINE, 0, 0, 9, 9, rates)
    table = shapes.add_table(2, 3, 0, 0, 9, 9).table
    table.cell(0, 0).merge(table.cell(1, 1))
    table.cell(0, 0).text = "All"
    shapes.add_ole_object(io.BytesIO(make_xlsx({"Costs": [["Rent", 800]]})), pptx.enum.shapes.PROG_ID.XLSX, 0, 0)
    assert read("objects.pptx", saved(deck))[1:] == [
        *("[chart]", "Rate = 2024-01-31: 25%, 2024-02-29: 12.5%"),
        *("| All | [merged left] |  |", "| [merged up] | [merged up] |  |"),
        *("[embedded workbook, sheet Costs]", "A1: Rent | B1: 800", "[end of embedded workbook]"),
    ]
