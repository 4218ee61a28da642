"""The languages that have outlines, and which nodes of each grammar are definitions."""

import re
from dataclasses import dataclass, replace


@dataclass(frozen=True, eq=False)
class Language:
    grammar: str  # module:function
    kinds: dict[str, str]  # node type: the word for it in an outline
    separator: str = "."
    nests: bool = True  # whether a function can hold definitions
    # A node that lacks the `sign` holds no definition, and is not walked. `data` limits that to some types of node.
    sign: re.Pattern[bytes] | None = None
    data: frozenset[str] | None = None


def _kinds(suffix: str, *names: str) -> dict[str, str]:
    return {f"{name}_{suffix}": name for name in names}


PYTHON = Language(
    "tree_sitter_python:language",
    {"function_definition": "def", "class_definition": "class"},
    sign=re.compile(b"def|class"),
)
RUBY = Language(
    "tree_sitter_ruby:language",
    {"method": "def", "singleton_method": "def", "class": "class", "module": "module"},
    sign=re.compile(b"def|class|module"),
)
JAVASCRIPT = Language(
    "tree_sitter_javascript:language",
    _kinds("declaration", "function", "class", "interface", "enum")
    | dict.fromkeys(("generator_function_declaration", "function_signature", "function_expression"), "function")
    | dict.fromkeys(("method_definition", "method_signature", "abstract_method_signature"), "method")
    | dict.fromkeys(("internal_module", "module"), "module")
    | dict.fromkeys(("variable_declarator", "pair", "assignment_expression", "export_statement"), "binding")
    | dict.fromkeys(("field_definition", "public_field_definition"), "binding")
    | {"abstract_class_declaration": "class", "type_alias_declaration": "type", "call_expression": "test"},
    sign=re.compile(rb"[(=]|class"),
    data=frozenset(("array", "object")),
)
TYPESCRIPT = replace(JAVASCRIPT, grammar="tree_sitter_typescript:language_typescript")
TSX = replace(JAVASCRIPT, grammar="tree_sitter_typescript:language_tsx")
GO = Language(
    "tree_sitter_go:language",
    {"function_declaration": "func", "method_declaration": "func", "type_spec": "type", "type_alias": "type"},
    nests=False,
)
RUST = Language(
    "tree_sitter_rust:language",
    _kinds("item", "struct", "enum", "union", "trait", "impl", "mod", "type")
    | {"function_item": "fn", "function_signature_item": "fn", "macro_definition": "macro"},
    separator="::",
)
JAVA = Language(
    "tree_sitter_java:language",
    _kinds("declaration", "class", "interface", "enum", "record", "method", "constructor")
    | {"annotation_type_declaration": "@interface", "compact_constructor_declaration": "constructor"},
)
C_SHARP = Language(
    "tree_sitter_c_sharp:language",
    _kinds("declaration", "namespace", "class", "struct", "interface", "enum", "record", "delegate", "event")
    | _kinds("declaration", "method", "constructor", "destructor", "property", "operator", "indexer")
    | {"local_function_statement": "function"},
)
C = Language(
    "tree_sitter_c:language",
    _kinds("specifier", "struct", "union", "enum")
    | {"function_definition": "function", "type_definition": "typedef", "declaration": "declaration"}
    | {"compound_statement": "macro block"},
    separator="::",
    nests=False,
)
CPP = replace(
    C,
    grammar="tree_sitter_cpp:language",
    kinds=C.kinds
    | {"class_specifier": "class", "namespace_definition": "namespace", "field_declaration": "declaration"},
)

BY_SUFFIX = {
    suffix: language
    for language, suffixes in {
        PYTHON: "py pyi pyw",
        RUBY: "rb rake gemspec",
        JAVASCRIPT: "js jsx mjs cjs",
        TYPESCRIPT: "ts mts cts",
        TSX: "tsx",
        GO: "go",
        RUST: "rs",
        JAVA: "java",
        C_SHARP: "cs",
        C: "c",
        CPP: "h cc cpp cxx c++ hh hpp hxx",  # a .h file may be either, and this grammar reads both
    }.items()
    for suffix in suffixes.split()
}


def language_of(name: str) -> Language | None:
    _, dot, suffix = name.rpartition(".")
    return BY_SUFFIX.get(suffix.lower()) if dot else None
