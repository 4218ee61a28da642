"""Markdown's blocks, as Word's paragraphs and tables."""

import re
from typing import NamedTuple

from markdown_it.tree import SyntaxTreeNode

from foldergate.formats.composing.inlines import Inlines, bookmark, run
from foldergate.formats.composing.parts import DEPTHS, INDENT, TEXT_WIDTH, List
from foldergate.processes.protocol import Unreadable

CHECK_BOXES = {"[ ] ": "☐ ", "[x] ": "☒ ", "[X] ": "☒ "}
AMOUNT = re.compile(r"[-−+(]?[$€£¥]? ?\d[\d.,' ]*(%|[kKmM]|[$€£¥])?\)?")
RIGHT_TO_LEFT = re.compile(r"[\W\d_]*[\u0590-\u08ff]")
MAX_COLUMNS = 63
# A column's share of the width, in characters: its text, but long text wraps.
PADDING, LONGEST = 3, 40


class Place(NamedTuple):
    style: str = ""
    depth: int = 0  # how many lists hold it


class Body:
    def __init__(self, text: str) -> None:
        self.inlines = Inlines()
        self.lists: list[List] = []
        self._lines = re.split(r"\r\n?|\n", text)
        self._bookmarks: set[str] = set()

    def blocks(self, parent: SyntaxTreeNode, place: Place | None = None) -> str:
        return "".join(self._block(node, place or Place()) for node in parent.children)

    def _block(self, node: SyntaxTreeNode, place: Place) -> str:
        indent = f'<w:ind w:left="{INDENT * min(place.depth, DEPTHS)}"/>' if place.depth else ""
        match node.type:
            case "heading":
                return self._heading(node)
            case "bullet_list" | "ordered_list":
                return self._list(node, place)
            case "blockquote":
                return self.blocks(node, place._replace(style="Quote"))
            case "fence" | "code_block":
                return _paragraph("Code", run(node.content.removesuffix("\n")), indent)
            case "hr":
                return _paragraph("Rule", "")
            case "table":
                return self._table(node)
        return _paragraph(place.style, self.inlines.runs(node), _direction(node) + indent)

    def _heading(self, node: SyntaxTreeNode) -> str:
        runs, name = self.inlines.runs(node), bookmark(_text(node))
        if name not in self._bookmarks:
            self._bookmarks.add(name)
            number = f'w:id="{len(self._bookmarks)}"'
            runs = f'<w:bookmarkStart {number} w:name="{name}"/>{runs}<w:bookmarkEnd {number}/>'
        return _paragraph(f"Heading{node.tag[1]}", runs, _direction(node))

    def _list(self, node: SyntaxTreeNode, place: Place) -> str:
        depth, is_numbered = min(place.depth, DEPTHS - 1), node.type == "ordered_list"
        self.lists.append(List(is_numbered, depth, int(node.attrs.get("start", 1))))
        number = f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{len(self.lists)}"/></w:numPr>'
        style, inside = "ListNumber" if is_numbered else "ListBullet", place._replace(depth=place.depth + 1)
        pieces = []
        for item in node.children:
            blocks = list(item.children)
            if blocks and blocks[0].type == "paragraph":
                first = blocks.pop(0)
                _show_check_box(first)
                pieces.append(_paragraph(style, self.inlines.runs(first), number + _direction(first)))
            else:
                pieces.append(_paragraph(style, "", number))
            pieces += [self._block(block, inside) for block in blocks]
        return "".join(pieces)

    def _table(self, node: SyntaxTreeNode) -> str:
        rows = [row for group in node.children for row in group.children]
        self._check_cells(rows)
        columns = [[_text(cell) for cell in column] for column in zip(*(row.children for row in rows), strict=True)]
        shares = [PADDING + min(LONGEST, max(map(len, column))) for column in columns]
        # Where the table is too wide for that, a column of short words is not narrowed as much as one of sentences.
        words = [PADDING + min(LONGEST, max(map(len, " ".join(column).split()), default=0)) for column in columns]
        shares = [share + 2 * word for share, word in zip(shares, words, strict=True)]
        widths = [TEXT_WIDTH * share // sum(shares) for share in shares]
        sides = [_side(head, column[1:]) for head, column in zip(rows[0].children, columns, strict=True)]
        pieces = [
            '<w:tbl><w:tblPr><w:tblStyle w:val="Table"/><w:tblW w:w="5000" w:type="pct"/>'
            '<w:tblLook w:val="0420" w:firstRow="1" w:noVBand="1"/></w:tblPr><w:tblGrid>',
            *(f'<w:gridCol w:w="{width}"/>' for width in widths),
            "</w:tblGrid>",
        ]
        for row in rows:
            pieces.append(f"<w:tr><w:trPr><w:cantSplit/>{'<w:tblHeader/>' if row is rows[0] else ''}</w:trPr>")
            for cell, width, side in zip(row.children, widths, sides, strict=True):
                style = "TableHeading" if row is rows[0] else "TableText"
                text = _paragraph(style, self.inlines.runs(cell), _direction(cell) + side)
                pieces.append(f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/></w:tcPr>{text}</w:tc>')
            pieces.append("</w:tr>")
        # Word joins two tables that have no paragraph between them, and puts no space under one.
        return "".join([*pieces, "</w:tbl>", _paragraph("AfterTable", "")])

    def _check_cells(self, rows: list[SyntaxTreeNode]) -> None:
        """Markdown drops the cells that a row has beyond those of the header."""
        count = len(rows[0].children)
        if count > MAX_COLUMNS:
            raise Unreadable(f"a table has {count} columns, and Word allows {MAX_COLUMNS}")
        for line in (row.map[0] for row in rows[1:] if row.map):
            cells = re.split(r"(?<!\\)\|", self._lines[line].lstrip("> \t").removeprefix("|"))
            if "".join(cells[count:]).strip():
                raise Unreadable(f"line {line + 1} has more cells than its table's header. Write | in a cell as \\|")


def _paragraph(style: str, runs: str, properties: str = "") -> str:
    properties = f'<w:pStyle w:val="{style}"/>{properties}' if style else properties
    return f"<w:p><w:pPr>{properties}</w:pPr>{runs}</w:p>" if properties else f"<w:p>{runs}</w:p>"


def _text(node: SyntaxTreeNode) -> str:
    return "".join(each.content for each in node.walk() if each.type in ("text", "code_inline"))


def _direction(node: SyntaxTreeNode) -> str:
    return "<w:bidi/>" if RIGHT_TO_LEFT.match(node.children[0].content) else ""


def _side(head: SyntaxTreeNode, texts: list[str]) -> str:
    """A column of amounts is set to the right, unless the table says otherwise."""
    side = str(head.attrs.get("style", "")).removeprefix("text-align:")
    if not side and any(texts) and all(AMOUNT.fullmatch(text) for text in texts if text):
        side = "right"
    return f'<w:jc w:val="{side}"/>' if side else ""


def _show_check_box(paragraph: SyntaxTreeNode) -> None:
    for first in paragraph.children[0].children[:1]:
        if first.token and first.type == "text" and (box := CHECK_BOXES.get(first.content[:4])):
            first.token.content = box + first.content[4:]
