"""edit_file on Word documents."""

import io
import random
import re

import docx
import pytest

from tests.support import redlines
from tests.support.contracts import AGREEMENT, bold, field
from tests.support.redlines import changes, check_edit, parts_of, settled, text_of
from tests.support.samples import make_docx, make_zip
from tests.support.wordml import WORD, in_list, level, make_styled_docx, paragraph, run
from tests.support.workbooks import links, resaved_all

NAME = "agreement.docx"
REMARK = "[this document has tracked changes, shown here as if accepted: see read_file(tracked_changes=true)]\n"
BODY = "word/document.xml"


def edited(sandbox, content, old, new, **options):
    sandbox.put(NAME, content)
    sandbox.edit(NAME, old, new, **options)
    return (sandbox / NAME).read_bytes()


def refusal(sandbox, content, old, new, **options):
    sandbox.put(NAME, content)
    return sandbox.refused("edit_file", file_path=NAME, old_text=old, new_text=new, **options)


def test_only_the_words_that_differ_are_tracked_in_the_formatting_of_their_place(sandbox):
    before = make_docx(["Untouched &amp; kept", paragraph(run("Pay within th") + run("irty days to ") + bold("Acme"))])
    sandbox.put(NAME, before)
    reply = sandbox.edit(NAME, "Pay within thirty days to Acme", "Pay within sixty days to Zenith")
    assert reply.split("\n")[1:] == [
        "3\tPay within sixty days to Zenith",
        "[tracked as a change by owner, to be accepted or rejected in Word]",
    ]
    after = (sandbox / NAME).read_bytes()
    assert changes(after, "owner") == [("del", "thirty"), ("ins", "sixty"), ("del", "Acme"), ("ins", "Zenith")]
    content = settled(parts_of(after)[BODY], "owner", accept=True)[1][1]
    assert "".join(character for character, look, _ in content if look) == "Zenith"
    assert check_edit(before, after, "owner") == [BODY]
    sandbox.ok("restore_file", file_path=NAME)
    assert (sandbox / NAME).read_bytes() == before


def test_the_rest_of_the_changed_part_keeps_its_bytes(sandbox):
    head = f"<?xml version='1.0'?>\r\n<w:document {WORD}><w:body><!-- <w:p> -->"
    head += "<w:p ><w:r><w:t>&#233; &quot;></w:t></w:r></w:p>"
    tail = "\n<w:p w:rsidR='1'></w:p></w:body></w:document>"
    before = make_zip({BODY: head + paragraph("One word") + tail}, make_docx([]))
    xml = parts_of(edited(sandbox, before, "word", "line"))[BODY].decode()
    assert xml.startswith(head + "<w:p><w:pPr/>") and xml.endswith("</w:p>" + tail)


EDITS = {
    "across runs": ("within thirty (30) days", "within sixty (60) days"),
    "heading": ("# Payment", "# Fees and payment"),
    "cell": ("| Setup | $90 |", "| Setup | $95 |"),
    "empty cell": ("| Support | $40 |  |", "| Support | $40 | monthly |"),
    "second paragraph in a cell": ("| once |", "| once ↵ in advance |"),
    "no heading in a cell": ("| Item |", "| # of item |"),
    "new row": ("| Setup | $90 | once |", "| Setup | $90 | once |\n| Travel | $10 | a\\|b |"),
    "removed row": ("| Setup | $90 | once |\n", ""),
    "paragraph after a table": ("| Support | $40 |  |", "| Support | $40 |  |\nPrices are net."),
    "header on all pages": ("Draft of May", "Draft of June"),
    "footnote": ("Working days only", "Calendar days only"),
    "a colleague's insertion": ("a written notice", "a signed written warning"),
    "text of a link": ("the terms <", "the general terms <"),
    "all the text of a link": ("under the terms <", "per annex <"),
    "whole link": (" under the terms <https://example.com/terms>", ""),
    "beside a field": ("clause 2 applies", "clause 2 always applies"),
    "whole field": ("Then clause 2 applies", "Then nothing applies"),
    "raised text": ("m^2", "m^3"),
    "hidden text": ("[hidden: not]", "[hidden: never]"),
    "line of an address": ("1 High Street\nLondon", "9 Low Road\nSoho\nLondon"),
    "removed line of an address": ("\nLondon", ""),
    "text box": ("Boxed note", "Boxed remark"),
    "accent stored apart": ("café", "cafés"),
    "new heading and text": ("# Payment", "# Scope\nAll of it.\n# Payment"),
    "new last paragraph": ("Signed by both.", "Signed by both.\n# Annex"),
    "removed last paragraph": ("Signed by both.\n", ""),
    "split": ("The parties agree. They", "The parties agree.\nThey"),
    "join": ("They mean it.\nNothing else counts.", "They mean it. Nothing else counts."),
    "tab and signs": ("Nothing else counts.", "Nothing\telse <&> counts."),
}


@pytest.mark.parametrize(("old", "new"), EDITS.values(), ids=EDITS)
def test_accepting_gives_the_new_text_and_rejecting_the_old(sandbox, old, new):
    after, plain = (edited(sandbox, AGREEMENT, old, new, track_changes=each) for each in (True, False))
    assert text_of(after) == text_of(plain) == text_of(AGREEMENT).replace(old, new)
    for name in check_edit(AGREEMENT, after, "owner"):
        assert b"owner" not in parts_of(plain)[name]
        assert settled(parts_of(after)[name], "owner", accept=True) == settled(parts_of(plain)[name], "", accept=True)


def test_a_new_clause_is_numbered_by_word_and_the_reply_shows_the_numbers(sandbox):
    sandbox.put(NAME, AGREEMENT)
    reply = sandbox.edit(NAME, "2. Either", "2. Interest is due.\n3. Either")
    assert re.findall(r"\t(\d\. \w+)", reply) == ["2. Interest", "3. Either", "4. Then"]
    assert changes((sandbox / NAME).read_bytes(), "owner") == [("ins", "Interest is due.")]


def test_a_new_list_does_not_go_on_from_the_numbers_of_another(sandbox):
    assert "both.\n1. Ann\n2. Bob\n" in text_of(edited(sandbox, AGREEMENT, "both.", "both.\n1. Ann\n2. Bob"))


def test_words_far_apart_in_a_very_long_paragraph_are_still_marked_singly(sandbox):
    after = edited(sandbox, make_docx(["Buyer " + "and so on " * 2000 + "Buyer"]), "Buyer", "Client", replace_all=True)
    assert changes(after) == [("del", "Buyer"), ("ins", "Client")] * 2


def test_the_number_in_a_new_row_is_not_typed_a_second_time(sandbox):
    row = f"<w:tr><w:tc>{paragraph('', in_list(0))}</w:tc><w:tc>{paragraph('Setup')}</w:tc></w:tr>"
    before = make_styled_docx([f"<w:tbl>{row}</w:tbl>", "End"], levels=[level(0, "decimal", "%1.")])
    after = edited(sandbox, before, "| Setup |", "| Setup |\n| 2. | Travel |")
    assert "| 1. | Setup |\n| 2. | Travel |" in text_of(after)


def test_joined_paragraphs_keep_no_break_that_was_not_shown(sandbox):
    assert text_of(edited(sandbox, make_docx(["One\n", "", "\ntwo"]), "One\ntwo", "One two")) == REMARK + "One two\n"


def test_a_removed_paragraph_takes_its_footnote_along(sandbox):
    line = next(line for line in text_of(AGREEMENT).split("\n") if line.startswith("1. "))
    for track_changes in True, False:
        text = text_of(edited(sandbox, AGREEMENT, f"{line}\n", "", track_changes=track_changes))
        assert "1. Either" in text and "footnote" not in text


def test_a_text_box_is_changed_in_both_of_its_copies(sandbox):
    after = edited(sandbox, AGREEMENT, "Boxed note", "Boxed remark")
    assert changes(after, "owner") == [("del", "note"), ("ins", "remark")] * 2


def test_every_occurrence_can_be_replaced(sandbox):
    before = make_docx(["Buyer pays Buyer.", [["Buyer", "the Buyer"]], "# Buyer"])
    assert "occurs 5 times, at lines 1, 2, 3" in refusal(sandbox, before, "Buyer", "Client")
    after = edited(sandbox, before, "Buyer", "Client", replace_all=True)
    assert text_of(after) == REMARK + text_of(before).replace("Buyer", "Client")
    check_edit(before, after, "owner")


def test_what_an_author_takes_back_from_their_own_insertion_leaves_no_trace(sandbox):
    once = edited(sandbox, make_docx(["Pay in 30 days."]), "30", "45")
    assert sorted(changes(edited(sandbox, once, "45", "60"))) == [("del", "30"), ("ins", "60")]


def test_comments_go_on_the_change_or_on_unchanged_text(sandbox):
    first = edited(sandbox, make_docx(["Pay in 30 days, by cheque."]), "in 30 days", "in 45 days", comment="As agreed")
    second = edited(sandbox, first, "by cheque", "by cheque", comment="Still <possible>?\nAsk Bob.")
    assert "Pay in 45[comment 1] days, by cheque[comment 2]." in text_of(second)
    comments = [(each.author, each.text) for each in docx.Document(io.BytesIO(second)).comments]
    assert comments == [("owner", "As agreed"), ("owner", "Still <possible>?\nAsk Bob.")]
    ranges = re.findall("commentRangeStart.*?/>(.*?)<w:commentRangeEnd", parts_of(second)[BODY].decode())
    assert [re.sub("<.*?>", "", each) for each in ranges] == ["3045", "by cheque"]
    assert "[comment 2] owner" in text_of(edited(sandbox, second, ", by cheque[comment 2]", ""))


def test_a_dry_run_shows_the_lines_and_writes_nothing(sandbox):
    sandbox.put(NAME, AGREEMENT)
    assert "\tSigned by all." in sandbox.edit(NAME, "by both", "by all", dry_run=True)
    assert (sandbox / NAME).read_bytes() == AGREEMENT


def with_settings(xml):
    return make_zip({"word/settings.xml": f"<w:settings {WORD}>{xml}</w:settings>"}, make_docx(["Some text"]))


def in_control(properties):
    return make_docx(
        [f"<w:sdt><w:sdtPr>{properties}</w:sdtPr><w:sdtContent>{paragraph('Some text')}</w:sdtContent></w:sdt>"]
    )


SIGNED = links(("officeDocument", BODY), ("digital-signature/origin", "_xmlsignatures/origin.sigs"))
ONLY_TRACKED = with_settings('<w:documentProtection w:edit="trackedChanges" w:enforcement="1"/>')
REFUSED = {
    "cuts into a field (REF)": (make_docx([paragraph(run("See ") + field("REF a", "Some text"))]), "text", "word", {}),
    "cuts into a field (DATE)": (make_docx([paragraph(field("DATE", "May") + run(" on"))]), "May", "June", {}),
    "digitally signed": (make_zip({"_rels/.rels": SIGNED}, make_docx(["Some text"])), "text", "word", {}),
    "allows only reading": (
        with_settings('<w:documentProtection w:edit="readOnly" w:enforcement="1"/>'),
        "text",
        "a",
        {},
    ),
    "only tracked changes": (ONLY_TRACKED, "text", "word", {"track_changes": False}),
    "needs a password": (with_settings('<w:writeProtection w:hashValue="AA=="/>'), "text", "word", {}),
    "is locked": (in_control('<w:lock w:val="sdtContentLocked"/>'), "text", "word", {}),
    "from stored data": (in_control('<w:dataBinding w:xpath="/a"/>'), "text", "word", {}),
    "address of a link": (AGREEMENT, "example.com/terms", "example.com/other", {}),
    "shows formatting": (AGREEMENT, "[hidden: not]", "not", {}),
    "automatic numbers": (AGREEMENT, "2. Either", "7. Either", {}),
    "not added or moved": (AGREEMENT, "both.", "both.[footnote 2]", {}),
    "a row is one line": (AGREEMENT, "| once |", "| once\nin advance |", {}),
    "has 3 cells, not 4": (AGREEMENT, "| once |", "| once | more |", {}),
    "before or after a whole table": (AGREEMENT, "| once |\n", "| once |\nText\n", {}),
    "not text that is typed": (AGREEMENT, "--- footnotes ---", "--- notes ---", {}),
    "no comment in a header": (AGREEMENT, "of May", "of June", {"comment": "Why?"}),
    "control character U+0007": (AGREEMENT, "both", "b\ath", {}),
    "differ from it only": (AGREEMENT, "signed BY both", "x", {}),
    "has changed since": (AGREEMENT, "both", "all", {"expected_version": "0" * 12}),
    "damaged": (AGREEMENT[:3000], "both", "all", {}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_done_safely_is_refused_with_the_cause(sandbox, cause):
    content, old, new, options = REFUSED[cause]
    assert cause in refusal(sandbox, content, old, new, **options)


def test_a_paragraph_after_a_control_with_one_value_goes_outside_it(sandbox):
    after = edited(sandbox, in_control('<w:dataBinding w:xpath="/a"/>'), "text", "text\nMore")
    assert "More" in parts_of(after)[BODY].decode().partition("</w:sdt>")[2]


def test_filling_a_control_replaces_its_prompt(sandbox):
    after = edited(sandbox, in_control("<w:showingPlcHdr/>"), "Some text", "Acme", track_changes=False)
    assert text_of(after) == "Acme\n" and b"showingPlcHdr" not in parts_of(after)[BODY]


def test_a_document_that_allows_only_tracked_changes_takes_them(sandbox):
    assert changes(edited(sandbox, ONLY_TRACKED, "text", "word")) == [("del", "text"), ("ins", "word")]


def owner_file(name, padding, start):
    return (bytes([len(name)]) + name.encode("ascii", "replace")).ljust(start, padding) + (
        len(name).to_bytes(2, "little") + name.encode("utf-16-le")
    ).ljust(108, b"\0")


@pytest.mark.parametrize(
    ("name", "lock", "content"),
    [
        ("agreement.docx", "~$reement.docx", owner_file("Łucja Nowak", b"\0", 54)),
        ("letters.docx", "~$etters.docx", owner_file("Łucja Nowak", b"\0", 54)),
        ("memo.docx", "~$memo.docx", owner_file("Łucja Nowak", b"\0", 54)),
        ("quarterly.pptx", "~$quarterly.pptx", owner_file("Łucja Nowak", b" ", 55)),
        ("memo.docx", ".~lock.memo.docx#", "Łucja Nowak,pc,lucja,04.01.2027 10:00,file:///home;".encode()),
    ],
    ids=["long name", "seven letters", "short name", "PowerPoint", "LibreOffice"],
)
def test_a_file_that_office_has_open_is_refused_naming_who_has_it(sandbox, name, lock, content):
    sandbox.put(name, AGREEMENT)
    sandbox.put(lock, content)
    assert "Łucja Nowak has" in sandbox.refused("edit_file", file_path=name, old_text="both", new_text="all")
    (sandbox / lock).unlink()
    sandbox.edit(name, "both", "all")


def test_random_edits_can_be_rejected_and_libreoffice_reads_them_as_changes(sandbox, tmp_path):
    """Each file gets one edit on top of another. LibreOffice also saves the first, which writes it in its own way."""
    generator = random.Random(1)
    (resaved,) = resaved_all({NAME: AGREEMENT}, "docx", tmp_path).values()
    results = {}
    for number, original in enumerate([AGREEMENT, resaved] * 4):
        path = sandbox.put(NAME, original)
        for _ in range(12):
            text = text_of(path.read_bytes())
            if edit := redlines.random_edit(text, generator):
                reply = sandbox.call("edit_file", file_path=NAME, old_text=edit[1], new_text=edit[2])
                if not reply.is_error:
                    assert redlines.wording(text_of(path.read_bytes())) == redlines.wording(text.replace(*edit[1:]))
        check_edit(original, path.read_bytes(), "owner")
        results[f"{number}.docx"] = path.read_bytes()
    for name, saved in resaved_all(results, "docx", tmp_path).items():
        assert changes(saved, "owner")
        assert sorted(redlines.wording(text_of(saved))) == sorted(redlines.wording(text_of(results[name])))
