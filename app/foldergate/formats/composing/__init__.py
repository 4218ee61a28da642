"""The job that makes a Word document from Markdown."""

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from foldergate.formats.composing import parts
from foldergate.formats.composing.body import Body
from foldergate.formats.package import check_is_storable
from foldergate.formats.repacking import pack
from foldergate.processes.protocol import Reply, Unreadable

MAX_NESTING = 100  # the parser drops what is deeper


def from_markdown(data: bytes) -> Reply:
    """The details are remarks on what could not be shown as written."""
    text = data.decode().removeprefix("\ufeff")
    check_is_storable(text)
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": MAX_NESTING}).enable(["table", "strikethrough"])
    tokens = parser.parse(text)
    if any(token.level >= MAX_NESTING - 1 for token in tokens):
        raise Unreadable("its lists or quotations are nested too deeply")
    body = Body(text)
    xml = body.blocks(SyntaxTreeNode(tokens))
    return Reply(list(body.inlines.remarks), pack(parts.document(xml, body.lists, list(body.inlines.links))))
