"""Which files are documents, by their names. Importing this loads no parser."""

FORMATS = {
    ".pdf": "pdf:extract",
    ".ipynb": "notebook:extract",
    ".xls": "office:extract_xls",
    **dict.fromkeys((".docx", ".docm", ".dotx", ".pptx", ".pptm", ".ppsx", ".potx"), "office:extract"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xltx", ".ods"), "office:extract"),
}


def is_document(name: str) -> bool:
    return suffix_of(name) in FORMATS


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()
