"""Saved mail, as EML and as Outlook's MSG."""

from email.message import EmailMessage

import compressed_rtf
import pytest

from foldergate.formats.containers.jobs import content, listing
from foldergate.formats.reading import extract
from tests.support.compound_files import make_compound_file, outlook_message

HEADERS = ["From: Büro <office@example.com>", "To: team@example.com", "Subject: Kündigung"]
SENTENCE = "Wie am Telefon besprochen bestätigen wir hiermit den Liefertermin für die Bestellung in Köln."
SUBJECT, PLAIN, RTF, HTML, NAME, ADDRESS, ROLE = 0x0037, 0x1000, 0x1009, 0x1013, 0x3001, 0x39FE, 0x0C15
FILE_NAME, FILE_DATA, SENT, CODE_PAGE = 0x3707, 0x3701, 0x0039, 0x3FFD


def mail(text=SENTENCE, **options):
    message = EmailMessage()
    for header in HEADERS:
        name, _, value = header.partition(": ")
        message[name] = value
    message.set_content(text, **options)
    return message


def lines(data):
    return extract(data, ".eml").body.decode().splitlines()


def members(data):
    paths = [member.path for member in listing(data).details]
    return {path: content(data, path).body for path in paths}


@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("charset", ["utf-8", "iso-8859-1"])
def test_a_mail_is_decoded_and_searched(read, client, transfer, charset):
    assert read("mail/a.eml", mail(cte=transfer, charset=charset).as_bytes()) == [*HEADERS, "", SENTENCE]
    assert SENTENCE in client.ok("search_files", pattern="Liefertermin für", directory="mail")


def test_a_mail_that_declares_its_encoding_wrongly_or_not_at_all_is_read():
    for declared in ("", "Content-Type: text/plain; charset=utf-8\n", "Content-Type: text/plain; charset=unknown\n"):
        data = f"From: Büro\n{declared}\n".encode() + SENTENCE.encode("cp1252")
        assert lines(data) == ["From: Büro", "", SENTENCE]


def test_flowed_lines_are_joined():
    data = b"From: a\nContent-Type: text/plain; format=flowed\n\nthe notice \nperiod\n-- \nOffice\n"
    assert lines(data)[2:] == ["the notice period", "-- ", "Office"]


def test_the_html_form_is_shown_once_with_its_table_and_quotes():
    message = mail("plain form")
    message.add_alternative(
        "<html><body><table><tr><td><p>Price <s>90</s> 80<span style='display:none'>0</span></p>"
        "<table><tr><td>Rent<td><td>800</table></table><blockquote>Agreed?<br>Yes?</blockquote></body></html>Notice",
        subtype="html",
    )
    expected = ["Price ~~90~~ 80[hidden: 0]", "| Rent |  | 800 |", "> Agreed?", "> Yes?", "Notice"]
    assert lines(message.as_bytes())[4:] == expected
    assert members(message.as_bytes()) == {}


def test_attachments_are_members_and_leave_no_trace_in_the_text():
    message = mail('<p>See <img src="cid:1" alt="salaries.png"></p>', subtype="html")
    message.add_related(b"picture", "image", "png", cid="<1>", filename="salaries.png")
    message.add_attachment("TOKEN=1\n", filename="../keys/.env", disposition="inline")
    message.add_attachment(b"first", "application", "pdf", filename="Rechnung März.pdf")
    message.add_attachment(b"second", "application", "pdf", filename="Rechnung März.pdf")
    message.add_attachment("BEGIN:VCALENDAR\n", subtype="calendar")
    assert lines(message.as_bytes()) == [*HEADERS, "", "See [image]"]
    assert members(message.as_bytes()) == {
        "salaries.png": b"picture",
        ".env": b"TOKEN=1\n",
        "Rechnung März.pdf": b"first",
        "(2)/Rechnung März.pdf": b"second",
        "attachment.ics": b"BEGIN:VCALENDAR\n",
    }


def test_a_forwarded_mail_is_a_container_within_the_mail():
    inner, outer = mail("Inner text"), mail("Outer text")
    inner.add_attachment(b"figures", "application", "octet-stream", filename="a.bin")
    outer.add_attachment(inner)
    found = members(outer.as_bytes())
    assert lines(outer.as_bytes())[4:] == ["Outer text"]
    assert lines(found["Kündigung.eml"]) == [*HEADERS, "", "Inner text"]
    assert found["Kündigung.eml/a.bin"] == b"figures"


def test_an_encrypted_mail_says_so():
    assert "is encrypted" in lines(b"From: a\nContent-Type: application/pkcs7-mime\n\nAAAA")[-1]


def test_an_outlook_message_has_its_headers_body_and_attachments():
    forwarded = outlook_message({SUBJECT: "Re: A/B", PLAIN: "Inner"}, [], [{FILE_NAME: "b.txt", FILE_DATA: b"b"}], 24)
    message = outlook_message(
        {SUBJECT: bytearray("Счёт".encode("cp1251")), CODE_PAGE: 1251, PLAIN: SENTENCE, SENT: 134_116_992 * 10**9},
        [{NAME: "Team", ADDRESS: "team@example.com", ROLE: 1}, {NAME: "Büro", ROLE: 2}],
        [{FILE_NAME: "invoice.pdf", FILE_DATA: b"?" * 5000}, {FILE_DATA: forwarded}],
    )
    data = make_compound_file(message)
    headers = ["To: Team <team@example.com>", "Cc: Büro", "Date: Thu, 01 Jan 2026 00:00:00 +0000", "Subject: Счёт"]
    assert lines(data) == [*headers, "", SENTENCE]
    found = members(data)
    assert found == members(data) and list(found) == ["invoice.pdf", "Re: A-B.eml", "Re: A-B.eml/b.txt"]
    assert found["invoice.pdf"] == b"?" * 5000
    assert lines(found["Re: A-B.eml"]) == ["Subject: Re: A/B", "", "Inner"]


def test_an_outlook_item_that_is_no_mail_says_what_is_left_out():
    contact = outlook_message({0x001A: "IPM.Contact", SUBJECT: "Front sandbox"})
    assert "other fields are not shown" in lines(make_compound_file(contact))[-1]


@pytest.mark.parametrize(
    "body",
    [
        {HTML: "<p>für <s>90</s> 80</p>".encode()},
        {RTF: compressed_rtf.compress(rb"{\rtf1\ansi f\'fcr {\strike 90} 80\par}")},
        {
            RTF: compressed_rtf.compress(
                rb"{\rtf1\ansi\fromhtml1{\fonttbl{\f0 Arial;}}{\*\htmltag64 <p>}f\u252?r {\*\htmltag84 <s>}"
                rb"\htmlrtf {\strike only in RTF\htmlrtf0 90\htmlrtf }\htmlrtf0 {\*\htmltag92 </s>} 80}"
            )
        },
    ],
    ids=["HTML", "RTF", "HTML within RTF"],
)
def test_an_outlook_messages_richest_body_is_shown(body):
    assert lines(make_compound_file(outlook_message({PLAIN: "für 90 80"} | body)))[-1] == "für ~~90~~ 80"
