"""The text within a Markdown paragraph, as Word's runs."""

import hashlib
import re
from urllib.parse import unquote
from xml.sax.saxutils import escape

from markdown_it.tree import SyntaxTreeNode

# In the order that Word requires.
LOOKS = {
    "code_inline": '<w:rStyle w:val="InlineCode"/>',
    "link": '<w:rStyle w:val="Hyperlink"/>',
    "strong": "<w:b/><w:bCs/>",
    "em": "<w:i/><w:iCs/>",
    "s": "<w:strike/>",
}
SIGNS = {"\n": "<w:br/>", "\t": "<w:tab/>"}
BREAK_TAG = re.compile(r"<br ?/?>", re.IGNORECASE)  # the only way to break a line in a table's cell
ADDRESS = re.compile(r"""(https?://[^\s<>"]*[^\s<>".,;:!?')\]])""")


class Inlines:
    def __init__(self) -> None:
        self.links: dict[str, str] = {}  # the id of each address
        self.remarks: dict[str, None] = {}

    def runs(self, node: SyntaxTreeNode, looks: frozenset[str] = frozenset()) -> str:
        match node.type:
            case "text":
                pieces = [node.content] if "link" in looks else ADDRESS.split(node.content)
                return "".join(
                    self._link(text, run(text, looks | {"link"}))
                    if index % 2
                    else run(BREAK_TAG.sub("\n", text), looks)
                    for index, text in enumerate(pieces)
                )
            case "code_inline":
                return run(node.content, looks - {"link"} | {"code_inline"})
            case "softbreak" | "hardbreak":  # an address or a signature is written line under line
                return run("\n", looks)
            case "image":
                self.remarks["pictures are not put in: each is a link to its address"] = None
                address = str(node.attrs["src"])
                text = run(node.content or address, looks | {"link"})
                return text if "link" in looks else self._link(address, text)
        inner = "".join(self.runs(each, looks | {node.type}) for each in node.children)
        return self._link(str(node.attrs["href"]), inner) if node.type == "link" else inner

    def _link(self, address: str, runs: str) -> str:
        if address.startswith("#") or not address:
            return f'<w:hyperlink w:anchor="{bookmark(unquote(address))}">{runs}</w:hyperlink>'
        link_id = self.links.setdefault(address, f"link{len(self.links)}")
        return f'<w:hyperlink r:id="{link_id}">{runs}</w:hyperlink>'


def run(text: str, looks: frozenset[str] = frozenset()) -> str:
    properties = "".join(xml for look, xml in LOOKS.items() if look in looks)
    pieces = filter(None, re.split("([\n\t])", text))
    content = "".join(SIGNS.get(piece) or f'<w:t xml:space="preserve">{escape(piece)}</w:t>' for piece in pieces)
    return f"<w:r>{properties and f'<w:rPr>{properties}</w:rPr>'}{content}</w:r>" if text else ""


def bookmark(title: str) -> str:
    """The same for a heading and for a link to it, such as #next-steps. Word allows 40 letters, digits and _."""
    return "_" + hashlib.sha256(re.sub(r"[\W_]", "", title.lower()).encode()).hexdigest()[:16]
