"""As much of CSS as tells whether text is hidden, struck or raised: rules for a tag, a class or an id."""

import re

from foldergate.formats.package import Element

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->|@(?:import|charset|namespace)[^;]*+;?", re.DOTALL)
_PIECE = re.compile(r"([^{}]*+)([{}]|\Z)")


class Stylesheet:
    def __init__(self, source: str) -> None:
        self._rules: dict[str, dict[str, str]] = {}
        heads: list[str] = []
        for text, brace in _PIECE.findall(_COMMENT.sub("", source)):
            if brace == "{":
                heads.append(text)
            elif heads:
                selectors = heads.pop()
                if not heads:  # a rule within @media holds only for some screens
                    for selector in selectors.split(","):
                        self._rules.setdefault(selector.strip().lower(), {}).update(_declarations(text))

    def of(self, element: Element) -> dict[str, str]:
        style: dict[str, str] = {}
        if self._rules:
            tag, classes = str(element.tag), [f".{name}" for name in element.get("class", "").lower().split()]
            for selector in (tag, *classes, *(tag + name for name in classes), f"#{element.get('id', '').lower()}"):
                style |= self._rules.get(selector, {})
        return style | _declarations(element.get("style", ""))


def _declarations(text: str) -> dict[str, str]:
    pairs = (declaration.partition(":") for declaration in text.lower().split(";"))
    return {name.strip(): value.replace("!important", "").strip() for name, _, value in pairs if value}
