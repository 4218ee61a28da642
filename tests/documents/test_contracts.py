"""Clause numbers and tracked changes in Word documents."""

import pytest

from tests.support.wordml import in_list, level, make_styled_docx, paragraph, run, style

LEVELS = [level(0, "decimal", "%1."), level(1, "decimal", "%1.%2"), level(2, "lowerRoman", "(%3)")]
DELETED_MARK = '<w:rPr><w:del w:author="Bob"/></w:rPr>'


def deleted(text):
    return f'<w:del w:author="Bob"><w:r><w:delText xml:space="preserve">{text}</w:delText></w:r></w:del>'


def inserted(content):
    return f'<w:ins w:author="Ann">{content}</w:ins>'


@pytest.fixture
def numbers(read):
    def numbers(levels, depths):
        content = make_styled_docx([paragraph("x", in_list(depth)) for depth in depths], levels=levels)
        return [line.removesuffix(" x") for line in read("numbers.docx", content)]

    return numbers


def test_a_docx_shows_its_automatic_clause_numbers(numbers):
    assert numbers(LEVELS, [0, 1, 1, 2, 2, 0, 1]) == ["1.", "1.1", "1.2", "(i)", "(ii)", "2.", "2.1"]


@pytest.mark.parametrize(("restart", "expected"), [(0, ["(i)", "(ii)", "(iii)"]), (1, ["(i)", "(ii)", "(i)"])])
def test_a_level_restarts_only_after_the_levels_that_it_names(numbers, restart, expected):
    levels = [*LEVELS[:2], level(2, "lowerRoman", "(%3)", f'<w:lvlRestart w:val="{restart}"/>')]
    assert [each for each in numbers(levels, [0, 1, 2, 1, 2, 0, 1, 2]) if each.startswith("(")] == expected


@pytest.mark.parametrize(
    ("numerals", "expected"),
    [
        ("upperLetter", ["A", "L", "DD"]),
        ("ordinal", ["1st", "12th", "30th"]),
        ("ordinalText", ["First", "Twelfth", "Thirtieth"]),
        ("chineseCounting", ["一", "十二", "三十"]),
    ],
)
def test_numbers_are_written_as_the_list_writes_them(numbers, numerals, expected):
    written = numbers([level(0, numerals, "%1")], [0] * 30)
    assert [written[0], written[11], written[29]] == expected


def test_a_style_takes_the_level_that_names_it_and_a_number_alone_is_shown(read):
    in_first_list = '<w:numPr><w:numId w:val="1"/></w:numPr>'
    levels = [LEVELS[0], level(1, "decimal", "%1.%2", '<w:pStyle w:val="Sub"/>')]
    blocks = [
        paragraph("", in_list(0)),
        paragraph("", in_list(0) + "<w:sectPr/>"),
        paragraph("Term", '<w:pStyle w:val="Sub"/>'),
    ]
    content = make_styled_docx(blocks, [style("Sub", properties=in_first_list)], levels)
    assert read("linked.docx", content) == ["1.", "1.1 Term"]


def test_changes_show_their_authors_and_move_no_clause_number(read, client):
    def row(text, change=""):
        return f"<w:tr><w:trPr>{change}</w:trPr><w:tc>{paragraph(text, in_list(0))}</w:tc></w:tr>"

    rows = row("Dropped", '<w:del w:author="Bob"/>') + row("Added", '<w:ins w:author="Ann"/>')
    blocks = [
        paragraph(run("Give ") + deleted("30") + inserted(run("45") + deleted("0")) + run(" days"), in_list(0)),
        paragraph(deleted("No refunds"), in_list(0) + DELETED_MARK),
        paragraph("Pay monthly ", in_list(0) + DELETED_MARK),
        paragraph("in advance", in_list(0)),
        f"<w:tbl>{rows}</w:tbl>",
        paragraph(f'<w:moveTo w:author="Ann">{run("Law")}</w:moveTo>', in_list(0)),
    ]
    content = make_styled_docx(blocks, levels=LEVELS)
    assert read("changed.docx", content) == [
        "[this document has tracked changes, shown here as if accepted: see read_file(tracked_changes=true)]",
        *("1. Give 45 days", "2. Pay monthly in advance", "| 3. Added |", "4. Law"),
    ]
    start = client.ok("read_file", file_path="changed.docx", tracked_changes=True, max_lines=1)
    assert "read_file(start_line=2, tracked_changes=true)" in start
    assert read("changed.docx", content, tracked_changes=True) == [
        "[this document has tracked changes, shown here with their authors]",
        "1. Give [deleted by Bob: 30][inserted by Ann: 45][inserted by Ann, deleted by Bob: 0] days",
        "[deleted by Bob: No refunds]",
        "2. Pay monthly [deleted by Bob: ¶]in advance",
        "[row deleted by Bob] | Dropped |",
        "[row inserted by Ann] | 3. Added |",
        "4. [moved here by Ann: Law]",
    ]


@pytest.mark.parametrize("step", [720, 0], ids=["indented", "flush"])
def test_a_hit_is_labelled_with_the_clause_that_holds_it(shared_site, client, step):
    def indented(text, steps, heading=0):
        numbering = f'<w:pStyle w:val="heading {heading}"/>{in_list(heading - 1)}' if heading else ""
        return paragraph(text, f'{numbering}<w:ind w:left="{steps * step}"/>')

    blocks = [
        *(indented("Terms", 1, heading=1), indented("Definitions", 1, heading=2), indented("Affiliate means:", 1)),
        *(indented("a parent; or", 2, heading=3), indented("a subsidiary.", 2, heading=3)),
        indented("Business Day means a needle.", 1),
        *(indented("Fees", 1, heading=2), indented("Late payment", 2, heading=3), indented("Interest is a needle.", 2)),
    ]
    levels = [*LEVELS[:2], level(2, "lowerLetter", "(%3)")]
    styles = [style(f"heading {number}") for number in (1, 2, 3)]
    shared_site.write({"clauses/a.docx": make_styled_docx(blocks, styles, levels)})
    result = client.ok("search_files", pattern="needle", directory="clauses")
    assert "@ 1.1 Definitions\n6:Business Day" in result
    assert "@ (a) Late payment\n9:Interest" in result
    assert "    5-5 ### (b) a subsidiary.\n" in client.ok("outline_file", file_path="clauses/a.docx")
