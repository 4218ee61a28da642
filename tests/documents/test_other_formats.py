"""DOC, RTF, ODT, PPT, ODP and EPUB. One text and one presentation are saved by LibreOffice in each format."""

import functools

import pptx
import pytest

from foldergate.formats.reading import extract
from tests.support.samples import make_zip, saved
from tests.support.workbooks import resaved

ACCEPTED = "[this document has tracked changes, shown here as if accepted: see read_file(tracked_changes=true)]"
NAMESPACES = " ".join(
    f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"' for name in ("office", "style", "text", "table")
)
CHANGE = (
    "<office:change-info><dc:creator>Editor</dc:creator><dc:date>2026-01-01T00:00:00</dc:date></office:change-info>"
)
TERMS = f"""<?xml version="1.0" encoding="UTF-8"?>
<office:document {NAMESPACES} xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:xlink="http://www.w3.org/1999/xlink"
 xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
 office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.text">
<office:styles>
 <style:style style:name="Heading_20_1" style:display-name="Heading 1" style:family="paragraph"
  style:default-outline-level="1"><style:text-properties fo:font-weight="bold"/></style:style>
 <style:style style:name="Aside" style:family="text"><style:text-properties text:display="none"/></style:style>
 <style:style style:name="Loud" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>
</office:styles>
<office:automatic-styles>
 <style:style style:name="hid" style:family="text"><style:text-properties text:display="none"/></style:style>
 <style:style style:name="up" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>
 <style:style style:name="em" style:family="text">
  <style:text-properties fo:font-weight="bold" fo:font-style="italic"/></style:style>
 <style:style style:name="out" style:family="text">
  <style:text-properties style:text-line-through-style="solid"/></style:style>
 <style:style style:name="sign" style:family="text">
  <style:text-properties fo:font-family="Symbol" style:font-charset="x-symbol"/></style:style>
 <text:list-style style:name="L">
  <text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="." text:start-value="7"/>
  <text:list-level-style-number text:level="2" style:num-format="a" style:num-prefix="(" style:num-suffix=")"/>
 </text:list-style>
 <style:page-layout style:name="page"/>
</office:automatic-styles>
<office:master-styles><style:master-page style:name="Standard" style:page-layout-name="page">
 <style:header><text:p>Draft</text:p></style:header></style:master-page></office:master-styles>
<office:body><office:text>
<text:tracked-changes>
 <text:changed-region text:id="c1"><text:deletion>{CHANGE}<text:p>sixty</text:p></text:deletion></text:changed-region>
 <text:changed-region text:id="c2"><text:insertion>{CHANGE}</text:insertion></text:changed-region>
</text:tracked-changes>
<text:h text:style-name="Heading_20_1" text:outline-level="1">Terms</text:h>
<text:p>Delivery is <text:span text:style-name="hid">not </text:span>included.</text:p>
<text:p><text:span text:style-name="Loud">Tax</text:span> is <text:span text:style-name="Aside">never </text:span
 ><text:span text:style-name="em">due</text:span>.</text:p>
<text:p>Fee $500<text:span text:style-name="up">1</text:span>, <text:span
 text:style-name="out">void</text:span>, für 東京
 <text:note text:id="n" text:note-class="footnote"><text:note-citation>1</text:note-citation>
 <text:note-body><text:p>A note.</text:p></text:note-body></text:note></text:p>
<text:p>Gap <text:span text:style-name="sign">&#xf0a3;</text:span> 5 mm</text:p>
<text:p>Pay in <text:change text:change-id="c1"/><text:change-start text:change-id="c2"/>thirty<text:change-end
 text:change-id="c2"/> days at <text:a xlink:href="https://example.com/pay">our site</text:a></text:p>
<text:list text:style-name="L" xml:id="first"><text:list-item><text:p>Rent</text:p>
 <text:list><text:list-item><text:p>monthly</text:p></text:list-item></text:list></text:list-item></text:list>
<text:p>Between<office:annotation>
 <dc:creator>Editor</dc:creator><text:p>Check this</text:p></office:annotation></text:p>
<text:list text:style-name="L" text:continue-list="first"><text:list-item><text:p>Notice</text:p></text:list-item>
</text:list>
<table:table><table:table-column table:number-columns-repeated="3"/>
 <table:table-row><table:table-cell table:number-columns-spanned="2"><text:p>Out</text:p></table:table-cell>
  <table:covered-table-cell/><table:table-cell><text:p>In</text:p></table:table-cell></table:table-row>
 <table:table-row><table:table-cell><text:p>Rent</text:p></table:table-cell><table:table-cell/>
  <table:table-cell><text:p>800</text:p></table:table-cell></table:table-row>
</table:table>
</office:text></office:body></office:document>"""


def presentation():
    deck = pptx.Presentation()
    first, _, third = (deck.slides.add_slide(deck.slide_layouts[layout]) for layout in (5, 6, 5))
    first.shapes.title.text, first.notes_slide.notes_text_frame.text = "Plan", "Speak up"
    paragraph = first.shapes.add_textbox(0, 2 * 10**6, 10**6, 10**6).text_frame.paragraphs[0]
    paragraph.add_run().text = "Fee $500"
    raised = paragraph.add_run()
    raised.text = "1"
    raised.font._element.set("baseline", "30000")
    third.shapes.title.text = "Money"
    third.element.set("show", "0")
    table = third.shapes.add_table(2, 3, 0, 2 * 10**6, 6 * 10**6, 10**6).table
    for place, text in enumerate(["Item", "Out", "In", "Rent", "", "800"]):
        table.cell(*divmod(place, 3)).text = text
    return saved(deck)


@pytest.fixture(scope="module")
def saved_as(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")

    @functools.cache
    def saved_as(kind):
        if kind in ("ppt", "odp"):
            return resaved(presentation(), "deck.pptx", kind, folder)
        return resaved(TERMS.encode(), "terms.fodt", kind, folder)

    return saved_as


@pytest.mark.parametrize("kind", ["doc", "rtf", "odt"])
def test_a_text_reads_as_its_page_does(read, client, saved_as, kind):
    lines = [line.replace("[comment 1]", "") for line in read(f"terms.{kind}", saved_as(kind))]
    assert lines[:15] == [
        ACCEPTED,
        "# Terms",
        "Delivery is [hidden: not] included.",
        "Tax is [hidden: never] due.",
        "Fee $500^1, ~~void~~, für 東京 [footnote 1]",
        "Gap ≤ 5 mm",
        "Pay in thirty days at our site <https://example.com/pay>",
        *("7. Rent", "(a) monthly", "Between", "8. Notice"),
        *("| Out | [merged left] | In |", "| Rent |  | 800 |"),
        *("--- footnotes ---", "[footnote 1] A note."),
    ]
    assert "Draft" in lines and any(line.endswith("Check this") for line in lines)
    assert client.ok("outline_file", file_path=f"terms.{kind}").startswith("2-13 # Terms\n")


@pytest.mark.parametrize("kind", ["rtf", "odt"])
def test_tracked_changes_can_be_shown_with_their_authors(saved_as, kind):
    text = extract(saved_as(kind), "", "on").body.decode()
    assert "Pay in [deleted by Editor: sixty][inserted by Editor: thirty] days" in text


def test_a_doc_says_that_it_cannot_show_its_tracked_changes(saved_as):
    assert (
        "to see the changes and their authors, save this file as DOCX"
        in extract(saved_as("doc"), "", "on").body.decode()
    )


def test_a_docx_gets_the_choice_of_tracked_changes_too(saved_as):
    assert "[deleted by Editor: sixty]" in extract(saved_as("docx"), "", "on").body.decode()


@pytest.mark.parametrize("kind", ["doc", "odt", "ppt"])
def test_half_a_file_is_refused(refusal, saved_as, kind):
    assert "damaged" in refusal(f"half.{kind}", saved_as(kind)[: len(saved_as(kind)) // 2])


def test_half_an_rtf_file_says_so(read):
    assert read("half.rtf", r"{\rtf1\ansi Die K\'fcndigung gilt{\b nicht}") == [
        "[this file is cut short or damaged: some of its content may be missing]",
        "Die Kündigung giltnicht",
    ]


def test_hidden_text_in_rtf_ends_with_its_group_or_its_switch(read):
    source = r"{\rtf1\ansi a {\v b\'e4 {\b c}} d \v e\v0  f \v g\par h\plain  i {\deleted j\par}k\par}"
    assert read("hidden.rtf", source)[1:] == ["a [hidden: bä c] d [hidden: e] f [hidden: g]", "[hidden: h] i k"]


def test_a_misplaced_star_in_rtf_loses_no_text(read):
    assert read("old.rtf", r"{\rtf1{\*\unknown skipped}{\b0\*\cs7 The words}\par}") == ["The words"]


def test_symbols_in_rtf_are_read_as_word_writes_them(read):
    field = r'{\field{\*\fldinst SYMBOL 163 \\f "Symbol" \\s 12}{\fldrslt\f3\fs24}}'
    fonts = r"{\fonttbl{\f0 Arial;}{\f3\fcharset2{\*\panose 0505}Symbol;}}"
    assert read("signs.rtf", rf"{{\rtf1\ansi{fonts}\f0 Gap {field} 5 {{\f3 m}}m\par}}") == ["Gap ≤ 5 µm"]


@pytest.mark.parametrize("kind", ["ppt", "odp"])
def test_slides_keep_their_numbers_notes_and_tables(read, saved_as, kind):
    assert read(f"deck.{kind}", saved_as(kind)) == [
        *("--- slide 1 ---", "Plan", "Fee $500^1", "[notes]", "Speak up"),
        *("--- slide 2 ---", "[no text on this slide]"),
        *("--- slide 3 (hidden) ---", "Money", "| Item | Out | In |", "| Rent |  | 800 |"),
    ]


def book(chapters, **others):
    items = "".join(f'<item id="{name}" href="text/{name}.xhtml"/>' for name in sorted(chapters))
    spine = "".join(f'<itemref idref="{name}"/>' for name in chapters)
    head = '<?xml version="1.0"?><html><head><title/><link rel="stylesheet" href="../a.css"/></head>'
    return make_zip(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
            "book/a.opf": f"<package><metadata><title>Guide</title></metadata>{items}<spine>{spine}</spine></package>",
            "book/a.css": ".up { vertical-align: super } p.key { display: none } @media print { p { display: none } }",
            **{f"book/text/{name}.xhtml": f"{head}<body>{body}</body></html>" for name, body in chapters.items()},
            **{f"META-INF/{name}.xml": content for name, content in others.items()},
        }
    )


def test_a_book_reads_in_the_order_of_its_chapters(read):
    first = '<h1>Start</h1><p>10<span class="up">6</span>\n  cells, <del>old</del></p><p class="key">Answer</p>'
    second = (
        '<ol start="4" type="i"><li>four</li><li value="9"><p>nine</p></li></ol>'
        '<table><tr><td rowspan="2">A</td><td>1</td></tr><tr><td>2</td></tr></table>'
        "<p><math><mfrac><mn>1</mn><mn>2</mn></mfrac></math></p>"
    )
    assert read("guide.epub", book({"z": first, "a": second})) == [
        *("[title: Guide]", "# Start", "10^6 cells, ~~old~~", "[hidden: Answer]"),
        *("iv. four", "ix. nine", "| A | 1 |", "| [merged up] | 2 |", "1/2"),
    ]


def test_a_book_with_drm_is_refused(refusal):
    locked = book({"a": "?"}, encryption='<encryption><CipherReference URI="book/text/a.xhtml"/></encryption>')
    assert "encrypted with DRM" in refusal("locked.epub", locked)
