"""Markdown as HTML that can do nothing: tags in the file stay text, and nothing is loaded from another site."""

import itertools
import posixpath
import re
from urllib.parse import unquote

from markdown_it import MarkdownIt
from markdown_it.token import Token

from foldergate.catalog.links import address_of

_parser = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"---\n(\w[^\n]*:.*?\n)---(?=\n|$)", re.DOTALL)
_ELSEWHERE = re.compile(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)
_SHOWN = ("paragraph_open", "heading_open", "list_item_open", "tr_open", "fence", "code_block", "hr")
# One long address can be defined once and used thousands of times, and a short row stands for a row of empty cells.
_MOST_ADDRESS_CHARACTERS = 500_000
_MOST_TOKENS = 100_000


def as_html(text: str, path: str, marked: range) -> str | None:
    """None if the HTML would be out of all proportion to the text."""
    if front := _FRONT_MATTER.match(text):
        text = f"~~~~\n{front[1]}~~~~{text[front.end() :]}"
    tokens = _parser.parse(text)
    links = [child for token in tokens for child in token.children or () if child.type in ("link_open", "image")]
    if len(tokens) > _MOST_TOKENS or sum(len(str(link.attrs)) for link in links) > _MOST_ADDRESS_CHARACTERS:
        return None
    for token, following in itertools.pairwise(tokens):
        if token.type == "heading_open":
            token.attrSet("id", _anchor(re.sub(r"[^\w -]", "", following.content.lower()).replace(" ", "-")))
        # The page's security policy allows no style attribute.
        if alignment := token.attrs.pop("style", None):
            token.attrSet("class", str(alignment).removeprefix("text-align:"))
        if token.children:
            token.children = [part for child in token.children for part in _addressed(child, path)]
    _mark(tokens, marked)
    return str(_parser.renderer.render(tokens, _parser.options, {}))


def _anchor(name: str) -> str:
    """Kept apart from the names of the page's own elements."""
    return f"heading-{name}"


def _addressed(token: Token, path: str) -> list[Token]:
    if token.type == "link_open":
        address = str(token.attrs["href"])
        if not _ELSEWHERE.match(address):
            target, _, anchor = address.partition("#")
            page = address_of(_joined(path, target)) if target else ""
            token.attrSet("href", page + (f"#{_anchor(anchor)}" if anchor else ""))
    elif token.type == "image":
        address = str(token.attrs["src"])
        if _ELSEWHERE.match(address):
            label = Token("text", "", 0, content=f"[image: {token.content or 'on another site'}]")
            return [Token("link_open", "a", 1, attrs={"href": address}), label, Token("link_close", "a", -1)]
        token.attrs |= {"src": address_of(_joined(path, address), picture=1), "loading": "lazy"}
    return [token]


def _joined(path: str, target: str) -> str:
    """The path that a link in the file at `path` names. It never leaves the tree."""
    target = unquote(target.partition("?")[0])
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(path), target)).lstrip("/")


def _mark(tokens: list[Token], marked: range) -> None:
    """Mark the innermost blocks that hold a marked line, or else the block that follows it."""
    blocks = [(token, token.map) for token in tokens if token.map and token.type in _SHOWN and not token.hidden]
    reached = [(token, lines) for token, lines in blocks if lines[1] >= marked.start] if marked else []
    touched = [(token, lines) for token, lines in reached if lines[0] + 1 < marked.stop] or reached[:1]
    chosen = []
    for index, (token, lines) in enumerate(touched):
        holds_the_next = index + 1 < len(touched) and touched[index + 1][1][0] < lines[1]
        if not holds_the_next:
            token.attrJoin("class", "marked")
            chosen.append(token)
    if chosen:
        chosen[0].attrs |= {"tabindex": "-1", "autofocus": ""}
