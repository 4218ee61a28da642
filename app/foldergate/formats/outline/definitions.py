"""Finds the definitions in a syntax tree.

The tree is walked rather than queried, because compiling a query for a large grammar takes longer than a search.
"""

import pkgutil
import re
from functools import cache, lru_cache

import tree_sitter
from tree_sitter import Node

from foldergate.formats.outline.languages import CPP, C, Language
from foldergate.formats.sections import Outline, Section, innermost, one_line

MAX_DEPTH = 20
# A definition starts where its wrapper, or the run of decorations before it, starts.
WRAPPERS = frozenset(("decorated_definition", "template_declaration", "export_statement"))
DECORATIONS = frozenset(("decorator", "attribute_item"))
FUNCTION_VALUES = frozenset(("arrow_function", "function_expression", "generator_function"))
# Macros that no grammar can read without the preprocessor, and that name nothing. The groups are kept.
DECORATING_MACROS = re.compile(
    rb"(class|struct) [A-Z][A-Z0-9_]+(?= (?!final\b)\w+\s*(?:final\b|[:{]))"  # class MY_EXPORT Widget {
    rb"|^[ \t]*[A-Z0-9]*_[A-Z0-9_]+(?=[ \t]*\r?\n(?![ \t]*[})]|\w+\())"  # Q_OBJECT on its own line, if no return type
    rb"|(\)(?: const)?) [A-Z0-9]*_[A-Z0-9_]+(?=\s*\{)",  # int size() const MY_NOEXCEPT {
    re.MULTILINE,
)
AFTER_CLOSING_BRACE = re.compile(rb"(?<=\n}\n)|(?<=\n}\r\n)")
# Where a statement at the top level seems to start: after a brace at the margin, or at the margin after a blank line.
TOP_LEVEL = re.compile(rb"\n(?:};?\r?\n|\r?\n(?=[A-Za-z_@]|#define)(?!\w+(?: slots)?:))")
LAST_TOP_LEVEL = re.compile(rb"(?s:.*)" + TOP_LEVEL.pattern)
C_BODY = re.compile(rb"(?<=\n\{).*(?=\n}\r?\n\Z)", re.DOTALL)
LONGEST_NAMED_LINE = 4096  # a longer one is minified code, and holds many definitions
TEST_CALLS = ("describe", "it", "test")


@cache
def _grammar(language: Language) -> tree_sitter.Language:
    return tree_sitter.Language(pkgutil.resolve_name(language.grammar)())


def parse(language: Language, text: bytes) -> Node:
    if language is CPP:
        text = DECORATING_MACROS.sub(rb"\1\2", text)
    return tree_sitter.Parser(_grammar(language)).parse(text).root_node


def all_definitions(language: Language, text: bytes) -> Outline:
    root = parse(language, text)
    if not root.has_error or language is not C:
        return Outline(definitions(language, root), root.has_error)
    # One macro can derail the parser for the rest of a file. C is flat, so each piece can be given a fresh start.
    sections: list[Section] = []
    above = 0
    for piece in AFTER_CLOSING_BRACE.split(text):
        found = definitions(language, parse(language, piece))
        sections += (one._replace(first=one.first + above, last=one.last + above) for one in found)
        above += piece.count(b"\n")
    return Outline(sections, may_have_gaps=True)


def definition_at(language: Language, text: bytes, line: int, offset: int) -> Section | None:
    """The definition that holds the line at `offset`. Parsing a whole file takes longer than most searches do."""
    if len(text) - offset > LONGEST_NAMED_LINE and text.find(b"\n", offset, offset + LONGEST_NAMED_LINE) < 0:
        return None
    before, after = LAST_TOP_LEVEL.match(text, 0, offset + len(b"#define")), TOP_LEVEL.search(text, max(0, offset - 1))
    if before and before.end() > offset:
        before = LAST_TOP_LEVEL.match(text, 0, offset)
    start, end = before.end() if before else 0, after.end() if after else len(text)
    statement, above = text[start:end], line - 1 - text.count(b"\n", start, offset)
    if language is C:  # nothing is defined inside a function, so only the number of its lines matters
        statement = C_BODY.sub(lambda body: b"\n" * body[0].count(b"\n"), statement)
    sections, has_error = _parsed(language, statement)
    # The cut may have been inside a string or a block. In C and C++ a macro is the likelier cause.
    if has_error and language not in (C, CPP):
        sections, above = _parsed(language, text).sections, 0
    found = innermost(sections, line - above)
    return found._replace(first=found.first + above, last=found.last + above) if found and found.label else None


@lru_cache(maxsize=4)
def _parsed(language: Language, text: bytes) -> Outline:
    root = parse(language, text)
    return Outline(definitions(language, root), root.has_error)


def definitions(language: Language, root: Node) -> list[Section]:
    """A namespace has no label, and is no part of its members' labels: it says little and would make them long."""
    sections = []
    signs = _Signs(language, root)
    pending: list[tuple[Node, int | None, str, int]] = [(root, None, "", 0)]
    while pending:
        node, first, scope, depth = pending.pop()
        node_type = node.type
        if node_type in language.kinds and (found := _describe(node, language.kinds[node_type], depth)):
            kind, name, shown = found
            if kind != "namespace":
                scope = one_line(f"{scope}{language.separator}{name}" if scope else name)
            if node_type == "compound_statement" and node.prev_named_sibling:
                first = node.prev_named_sibling.start_point[0]
            first = node.start_point[0] if first is None else first
            label = "" if kind == "namespace" else scope
            sections.append(Section(first + 1, _last_row(node) + 1, label, one_line(f"{kind} {shown}"), depth))
            first, depth = None, depth + 1
            if depth > MAX_DEPTH or (not language.nests and kind not in ("namespace", "class", "struct", "union")):
                continue
            if (value := node.child_by_field_name("value") or node.child_by_field_name("right")) is not None:
                node = value  # a function that is bound to a name is not listed again under its own
        elif (node_type == "compound_statement" and not language.nests) or signs.rule_out(node):
            continue
        start = (node.start_point[0] if first is None else first) if node_type in WRAPPERS else None
        children = []
        for child in node.named_children:
            if child.type in DECORATIONS:
                start = child.start_point[0] if start is None else start
            elif child.named_child_count or child.type == "compound_statement":
                children.append((child, start, scope, depth))
                start = start if node_type in WRAPPERS else None
        pending += reversed(children)
    return sections


class _Signs:
    """Most nodes are in function bodies and tables of data, and a look at their text costs less than a walk."""

    def __init__(self, language: Language, root: Node) -> None:
        self._sign, self._data = language.sign, language.data
        self._text, self._start = root.text or b"", root.start_byte
        self._next = -1

    def rule_out(self, node: Node) -> bool:
        """Nodes must come in order of their start, so that no text is searched twice however deeply they nest."""
        if self._sign is None or (self._data is not None and node.type not in self._data):
            return False
        if node.start_byte > self._next:
            found = self._sign.search(self._text, node.start_byte - self._start)
            self._next = self._start + (found.start() if found else len(self._text))
        return self._next >= node.end_byte


def _last_row(node: Node) -> int:
    row, column = node.end_point
    return row - (column == 0)


def _describe(node: Node, kind: str, depth: int) -> tuple[str, str, str] | None:
    """The kind, the name, and the name as an outline shows it; None if this node turns out to define nothing."""
    name = _field(node, "name")
    match kind:
        case "binding":
            kind, name = _binding(node, depth)
        case "test":
            kind, name = _test(node)
        case "declaration":
            kind, name = _declaration(node)
        case "macro block":
            kind, name = "function", _macro_call(node)
        case "function" | "typedef" if not name:
            name = _declared_name(node)
        case "struct" | "union" | "enum" | "class" if node.type.endswith("_specifier"):
            name = name if node.child_by_field_name("body") else ""
        case "namespace":
            name = name or "(anonymous)"
        case "func" if receiver := _field(node, "receiver").partition("[")[0].strip("() "):
            name = f"{receiver.replace('*', ' ').split()[-1]}.{name}"
        case "impl":
            subject, trait = _field(node, "type"), _field(node, "trait")
            return kind, subject.partition("<")[0], f"{trait} for {subject}" if trait else subject
        case "def" if owner := _field(node, "object"):
            return kind, name, f"{owner}.{name}"
        case "def" if node.children[0].type == "async":
            kind = "async def"
        case "operator" | "indexer":
            name = _field(node, "operator") or "this[]"
    return (kind, name, name) if name else None


def _binding(node: Node, depth: int) -> tuple[str, str]:
    """In JavaScript, a function or class that is given a name by assignment, or a long top-level constant."""
    value = node.child_by_field_name("value") or node.child_by_field_name("right")
    if value is None:
        return "", ""
    name = next(filter(None, (_field(node, field) for field in ("name", "key", "left", "property"))), "default")
    if name.startswith(("{", "[")):
        return "", ""
    if value.type in FUNCTION_VALUES or value.type == "class":
        return "class" if value.type == "class" else "function", name
    is_constant = depth == 0 and node.type in ("variable_declarator", "export_statement")
    return "const", name if is_constant and value.end_point[0] > value.start_point[0] else ""


def _test(call: Node) -> tuple[str, str]:
    function, arguments = call.child_by_field_name("function"), call.child_by_field_name("arguments")
    if function and arguments and function.type == "identifier" and _text(function) in TEST_CALLS:
        parts = arguments.named_children
        if len(parts) > 1 and parts[0].type in ("string", "template_string") and parts[1].type in FUNCTION_VALUES:
            return _text(function), _text(parts[0])
    return "", ""


def _declaration(node: Node) -> tuple[str, str]:
    """In C and C++, a function's prototype or a table that is filled in over several lines."""
    declarator = node.child_by_field_name("declarator")
    if declarator and declarator.type == "init_declarator":
        return "variable", _declared_name(node) if node.end_point[0] > node.start_point[0] else ""
    while declarator and declarator.type in ("pointer_declarator", "reference_declarator"):
        declarator = declarator.named_children[-1]
    is_prototype = (
        declarator and declarator.type == "function_declarator" and _field(declarator, "declarator")[:1] != "("
    )
    return "function", _declared_name(node) if is_prototype else ""


def _macro_call(block: Node) -> str:
    """In C, a function whose head is a macro, which the grammar takes for a call and then a block."""
    head = block.prev_named_sibling
    if head is None or head.type != "expression_statement" or head.children[0].type != "call_expression":
        return ""
    return _text(head.children[0]).partition(",")[0].rstrip(")") + ")"


def _declared_name(node: Node) -> str:
    declarator = node.child_by_field_name("declarator")
    if declarator and node.type == "function_definition":
        if declarator.type == "parenthesized_declarator":  # a macro's name, taken for a type
            return _field(node, "type") + _text(declarator)
        if not node.child_by_field_name("type") and _field(declarator, "declarator").isupper():  # TEST(Suite, Case)
            return _text(declarator)
    while declarator and declarator.type.endswith("declarator"):
        inner = declarator.child_by_field_name("declarator")
        declarator = inner or next(iter(declarator.named_children), None)
    if declarator and declarator.type == "operator_cast":
        return _text(declarator).partition("(")[0]
    return _text(declarator)


def _field(node: Node, name: str) -> str:
    return _text(node.child_by_field_name(name))


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
