"""The parts of a new Word document: its page, styles and lists. Lengths are in twentieths of a point."""

from typing import NamedTuple
from xml.sax.saxutils import quoteattr

PAGE_WIDTH, PAGE_HEIGHT, MARGIN = 11906, 16838, 1304  # A4
TEXT_WIDTH = PAGE_WIDTH - 2 * MARGIN
INDENT = 400
DEPTHS = 9
BULLETS = "•◦▪"
INK, FAINT, LINE, TINT = "1F3864", "595959", "BFC7D5", "EEF2F8"
HEADING_POINTS = (20, 15, 12, 11, 11, 11)

SCHEMAS = "http://schemas.openxmlformats.org"
LINK_KINDS = f"{SCHEMAS}/officeDocument/2006/relationships"
NAMESPACES = f'xmlns:w="{SCHEMAS}/wordprocessingml/2006/main" xmlns:r="{LINK_KINDS}"'
MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml"
FIXED_WIDTH = '<w:rFonts w:ascii="Consolas" w:hAnsi="Consolas" w:cs="Consolas"/>'
# Without this, Word opens the document in the mode for those of Word 2007.
SETTINGS = (
    '<w:compat><w:compatSetting w:name="compatibilityMode" w:uri="http://schemas.microsoft.com/office/word" '
    'w:val="15"/></w:compat>'
)
FOOTER = '<w:p><w:pPr><w:pStyle w:val="Footer"/></w:pPr><w:fldSimple w:instr="PAGE"><w:r/></w:fldSimple></w:p>'
PAGE = (
    f'<w:sectPr><w:footerReference w:type="default" r:id="footer"/><w:pgSz w:w="{PAGE_WIDTH}" w:h="{PAGE_HEIGHT}"/>'
    f'<w:pgMar w:top="{MARGIN}" w:right="{MARGIN}" w:bottom="{MARGIN}" w:left="{MARGIN}" w:header="624" '
    'w:footer="624" w:gutter="0"/></w:sectPr>'
)


class List(NamedTuple):
    is_numbered: bool
    depth: int
    start: int


def document(body: str, lists: list[List], addresses: list[str]) -> dict[str, bytes]:
    """The address at index N has the id linkN."""
    others = {"styles": _styles(), "numbering": _numbering(lists), "settings": SETTINGS, "footer": FOOTER}
    types = [
        '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>',
        '<Default Extension="xml" ContentType="application/xml"/>',
        f'<Override PartName="/word/document.xml" ContentType="{MEDIA_TYPE}.document.main+xml"/>',
        *(f'<Override PartName="/word/{kind}.xml" ContentType="{MEDIA_TYPE}.{kind}+xml"/>' for kind in others),
    ]
    links = [_link(kind, kind, f"{kind}.xml") for kind in others]
    links += [_link(f"link{index}", "hyperlink", address, "External") for index, address in enumerate(addresses)]
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">{"".join(types)}</Types>',
        "_rels/.rels": _links([_link("main", "officeDocument", "word/document.xml")]),
        "word/document.xml": _root("document", f"<w:body>{body or '<w:p/>'}{PAGE}</w:body>"),
        "word/_rels/document.xml.rels": _links(links),
        **{f"word/{kind}.xml": _root("ftr" if kind == "footer" else kind, xml) for kind, xml in others.items()},
    }
    declaration = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n'
    return {name: (declaration + xml).encode() for name, xml in parts.items()}


def _root(name: str, content: str) -> str:
    return f"<w:{name} {NAMESPACES}>{content}</w:{name}>"


def _link(link_id: str, kind: str, target: str, mode: str = "Internal") -> str:
    return f'<Relationship Id="{link_id}" Type="{LINK_KINDS}/{kind}" Target={quoteattr(target)} TargetMode="{mode}"/>'


def _links(links: list[str]) -> str:
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(links)}</Relationships>'


def _numbering(lists: list[List]) -> str:
    """Each list starts anew, from the scheme for bullets (0) or for numbers (1)."""
    pieces = []
    for scheme, kind in enumerate(("bullet", "decimal")):
        pieces.append(f'<w:abstractNum w:abstractNumId="{scheme}"><w:multiLevelType w:val="hybridMultilevel"/>')
        for depth in range(DEPTHS):
            label = BULLETS[depth % len(BULLETS)] if kind == "bullet" else f"%{depth + 1}."
            pieces.append(
                f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{label}"/>'
                f'<w:lvlJc w:val="left"/><w:pPr><w:ind w:left="{INDENT * (depth + 1)}" w:hanging="{INDENT}"/></w:pPr>'
                "</w:lvl>"
            )
        pieces.append("</w:abstractNum>")
    for number, (is_numbered, depth, start) in enumerate(lists, 1):
        pieces.append(
            f'<w:num w:numId="{number}"><w:abstractNumId w:val="{int(is_numbered)}"/>'
            f'<w:lvlOverride w:ilvl="{depth}"><w:startOverride w:val="{start}"/></w:lvlOverride></w:num>'
        )
    return "".join(pieces)


def _styles() -> str:
    in_list = _spacing(0, 140) + "<w:contextualSpacing/>"
    quote = f'<w:pBdr>{_border("left", 18, 8)}</w:pBdr><w:ind w:left="{INDENT // 2}"/>'
    table = (
        f"<w:tblPr><w:tblBorders>{''.join(map(_border, ('top', 'bottom', 'insideH')))}</w:tblBorders>"
        '<w:tblCellMar><w:left w:w="100" w:type="dxa"/><w:right w:w="100" w:type="dxa"/></w:tblCellMar></w:tblPr>'
        f'<w:tblStylePr w:type="firstRow"><w:tcPr>{_fill(TINT)}</w:tcPr></w:tblStylePr>'
    )
    styles = [
        '<w:docDefaults><w:rPrDefault><w:rPr><w:rFonts w:ascii="Calibri" w:hAnsi="Calibri" w:cs="Calibri"/>'
        f"{_size(11)}</w:rPr></w:rPrDefault><w:pPrDefault><w:pPr>{_spacing(0, 140)}</w:pPr></w:pPrDefault>"
        "</w:docDefaults>",
        '<w:style w:type="paragraph" w:default="1" w:styleId="Normal"><w:name w:val="Normal"/><w:qFormat/></w:style>',
        *(_heading(level, points) for level, points in enumerate(HEADING_POINTS, 1)),
        _paragraph_style("List Bullet", in_list),
        _paragraph_style("List Number", in_list),
        _paragraph_style("Quote", quote, _colour(FAINT)),
        _paragraph_style("Code", _fill(TINT) + _spacing(0, 140, 240), FIXED_WIDTH + _size(9.5)),
        _paragraph_style("Rule", f"<w:pBdr>{_border('bottom')}</w:pBdr>{_spacing(0, 200, 120)}"),
        _paragraph_style("Table Text", _spacing(60, 60, 240), _size(10)),
        _paragraph_style("Table Heading", "<w:keepNext/>" + _spacing(60, 60, 240), _emphasis(10)),
        _paragraph_style("After Table", _spacing(0, 0, 160)),
        _paragraph_style("footer", _spacing(0, 0) + '<w:jc w:val="right"/>', _colour(FAINT) + _size(9)),
        _style("character", "Hyperlink", f'<w:rPr>{_colour("0563C1")}<w:u w:val="single"/></w:rPr>'),
        _style("character", "Inline Code", f"<w:rPr>{FIXED_WIDTH}{_size(10)}{_fill(TINT)}</w:rPr>"),
        _style("table", "Table", table),
    ]
    return "".join(styles)


def _heading(level: int, points: int) -> str:
    layout = f'<w:keepNext/><w:keepLines/>{_spacing(160 + 10 * points, 100)}<w:outlineLvl w:val="{level - 1}"/>'
    return _paragraph_style(f"heading {level}", layout, _emphasis(points), '<w:next w:val="Normal"/>')


def _paragraph_style(name: str, layout: str, look: str = "", following: str = "") -> str:
    settings = f'<w:basedOn w:val="Normal"/>{following}<w:qFormat/><w:pPr>{layout}</w:pPr><w:rPr>{look}</w:rPr>'
    return _style("paragraph", name, settings)


def _style(kind: str, name: str, settings: str) -> str:
    style_id = name.title().replace(" ", "")
    return f'<w:style w:type="{kind}" w:styleId="{style_id}"><w:name w:val="{name}"/>{settings}</w:style>'


def _spacing(before: int, after: int, line: int = 269) -> str:
    return f'<w:spacing w:before="{before}" w:after="{after}" w:line="{line}" w:lineRule="auto"/>'


def _border(side: str, eighths: int = 4, gap: int = 0) -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="{gap}" w:color="{LINE}"/>'


def _emphasis(points: int) -> str:
    return "<w:b/><w:bCs/>" + _colour(INK) + _size(points)


def _size(points: float) -> str:
    return f'<w:sz w:val="{points * 2:.0f}"/><w:szCs w:val="{points * 2:.0f}"/>'


def _colour(colour: str) -> str:
    return f'<w:color w:val="{colour}"/>'


def _fill(colour: str) -> str:
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{colour}"/>'
