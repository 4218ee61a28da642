"""Office's equations, written on one line."""

from collections.abc import Callable

from foldergate.formats.package import Element, attribute, child, is_on, local_name

PARTS = {"sup": "^({})", "sub": "_({})", "deg": "[{}]", "num": "({})", "den": "/({})"}


def linear(element: Element, leaf: Callable[[Element], str | None] = lambda _: None) -> str:
    """`leaf` may give the text of an element that the document's own reader knows better, such as a tracked change."""
    if (text := leaf(element)) is not None:
        return text
    name = local_name(element)
    if name == "t":
        return element.text or ""
    if name.endswith("Pr"):
        return ""
    properties = child(element, f"{name}Pr")
    parts = [(local_name(part), linear(part, leaf)) for part in element]
    operands = [text for kind, text in parts if kind in ("e", "mr")]
    text = "".join(text for _, text in parts)
    others = "".join(text for kind, text in parts if kind != "e")

    def sign(key: str, default: str) -> str:
        chosen = child(properties, key)
        return default if chosen is None else attribute(chosen, "val")

    match name:
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(operands) + sign("endChr", ")")
        case "f" if sign("type", "bar") == "noBar":  # a binomial coefficient, which is no division
            return text.replace(")/(", ") choose (", 1)
        case "nary":
            return f"{sign('chr', '∫')}{others} {''.join(operands)}"
        case "rad":
            return f"√{'' if is_on(child(properties, 'degHide')) else others}({''.join(operands)})"
        case "func":
            argument = "".join(operands)
            return others + (argument if _operand_kinds(element) == ["d"] else f"({argument})")
        case "sSup" | "sSub" | "sSubSup" if "f" in _operand_kinds(element):
            return f"({''.join(operands)}){others}"
        case "limLow" | "limUpp":
            return f"{''.join(operands)}{'_' if name == 'limLow' else '^'}({others})"
        case "acc":
            return _over(text, sign("chr", "\u0302"))
        case "bar":
            return _over(text, "\u0305" if sign("pos", "bot") == "top" else "\u0332")
        case "m":
            return f"[{'; '.join(operands)}]"
        case "mr":
            return ", ".join(operands)
        case "eqArr":
            return "; ".join(operands)
    return PARTS[name].format(text) if name in PARTS and text else text


def _operand_kinds(element: Element) -> list[str]:
    return [name for name in map(local_name, element.iterfind("{*}e/*")) if not name.endswith("Pr")]


def _over(text: str, accent: str) -> str:
    return (text if len(text) == 1 else f"({text})") + accent
