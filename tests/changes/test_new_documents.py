"""write_file makes a Word document from Markdown."""

import docx
import pytest

from tests.support.redlines import text_of
from tests.support.workbooks import resaved

MARKDOWN = """\
# Offer for R&D

Dear **Ann**, see *the* [terms](https://example.com/a?b=1&c=2), https://example.com/x. <b>as typed</b>

Acme Ltd
London

## Steps

3. Order
   - [x] by mail
   - by `phone`
4. Pay

Then:

1. Relax

| Item | Price |
|---|---|
| Setup<br>once | $1,200.00 |
| a \\| b | 7% |

> ~~Old~~ words

```
x = 1
  y = 2
```
"""
TEXT = """\
# Offer for R&D
Dear Ann, see the terms <https://example.com/a?b=1&c=2>, https://example.com/x. <b>as typed</b>
Acme Ltd
London
## Steps
3. Order
  - ☒ by mail
  - by phone
4. Pay
Then:
1. Relax
| Item | Price |
| Setup ↵ once | $1,200.00 |
| a \\| b | 7% |
~~Old~~ words
x = 1
  y = 2
"""


def test_markdown_becomes_real_headings_lists_tables_and_links(sandbox, tmp_path):
    reply = sandbox.ok("write_file", file_path="new/Offer 1.docx", content=MARKDOWN)
    assert reply.split("\n")[1].endswith(f"/files/{sandbox.name}/new/Offer%201.docx")
    path = sandbox / "new/Offer 1.docx"
    assert text_of(path.read_bytes()) == TEXT
    document = docx.Document(path)
    styles = {paragraph.text: paragraph.style.name for paragraph in document.paragraphs}
    assert [styles[text] for text in ("Steps", "Order", "by phone")] == ["Heading 2", "List Number", "List Bullet"]
    assert [run.text for run in document.paragraphs[1].runs if run.bold or run.italic] == ["Ann", "the"]
    assert document.tables[0].cell(1, 1).paragraphs[0].alignment.name == "RIGHT"
    assert text_of(resaved(path.read_bytes(), "a.docx", "docx", tmp_path)).startswith(TEXT)


def test_a_document_is_not_overwritten_but_the_same_call_can_be_sent_again(sandbox):
    sandbox.ok("write_file", file_path="a.docx", content="One")
    assert "already has this text" in sandbox.ok("write_file", file_path="a.docx", content="One")
    message = sandbox.refused(
        "write_file", file_path="a.docx", content="Two", expected_version=sandbox.version("a.docx")
    )
    assert "would lose its formatting" in message


def test_a_picture_is_not_fetched_and_the_reply_says_so(sandbox):
    assert "pictures are not put in" in sandbox.ok("write_file", file_path="a.docx", content="![Logo](logo.png)")
    assert text_of((sandbox / "a.docx").read_bytes()) == "Logo <logo.png>\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [("| a |\n|---|\n| b | c |", "line 3 has more cells"), (">" * 200 + " deep", "too deeply"), ("a\1", "U+0001")],
    ids=["cells", "nesting", "control character"],
)
def test_text_that_would_be_lost_is_refused(sandbox, content, cause):
    assert cause in sandbox.refused("write_file", file_path="a.docx", content=content)
