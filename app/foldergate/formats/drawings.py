"""What Word and PowerPoint share: tables, charts, diagrams and the text of shapes."""

from collections.abc import Iterable, Iterator

from foldergate.formats.package import Element, Part, attribute, child, local_name


def table_row(cells: Iterable[Iterable[str]]) -> str:
    """One line for a row, given the lines of each cell."""
    return "| " + " | ".join(" ↵ ".join(lines).replace("\n", " ↵ ").replace("|", "\\|") for lines in cells) + " |"


def styled(text: str, raised: bool, struck: bool) -> str:
    """Formatting that changes the meaning: without it, 10⁶ would read as 106 and a struck clause as in force."""
    if raised and text.strip().lstrip("-−+").isdigit():
        text = f"^{text}"
    return f"~~{text}~~" if struck and text.strip() else text


def paragraphs(element: Element) -> Iterator[str]:
    for paragraph in element.iter("{*}p"):
        text = "".join(map(_run, paragraph.iter("{*}r", "{*}fld", "{*}br")))
        if text.strip():
            properties = child(paragraph, "pPr")
            yield "  " * (0 if properties is None else min(int(properties.get("lvl", 0)), 8)) + text


def picture(properties: Element | None) -> str:
    description = "" if properties is None else " ".join(properties.get("descr", "").split())
    return f"[image: {description}]" if description else "[image]"


def graphic(element: Element, part: Part) -> Iterator[str]:
    """A chart or a SmartArt diagram, whose content is in a part of its own."""
    if (chart := child(element, "chart")) is not None:
        yield from _chart(part.follow(attribute(chart, "id")).root)
    elif (diagram := child(element, "relIds")) is not None:
        yield from paragraphs(part.follow(attribute(diagram, "dm")).root)


def _run(run: Element) -> str:
    if local_name(run) == "br":
        return "\n"
    style = {key: value for properties in run.iterchildren("{*}rPr") for key, value in properties.items()}
    raised = style.get("baseline", "0")[:1] not in ("0", "-")
    return styled(run.findtext("{*}t", ""), raised, style.get("strike", "noStrike") != "noStrike")


def _chart(root: Element) -> Iterator[str]:
    title = child(root, "chart", "title")
    name = "" if title is None else " ".join(paragraphs(title))
    yield f"[chart: {name}]" if name else "[chart]"
    for series in root.iter("{*}ser"):
        labels = _points(series, "cat") or _points(series, "xVal")
        values = _points(series, "val") or _points(series, "yVal")
        points = ", ".join(f"{labels[index]}: {value}" if index in labels else value for index, value in values.items())
        yield f"{series.findtext('{*}tx//{*}v') or 'series'} = {points}"


def _points(series: Element, name: str) -> dict[str | None, str]:
    points: dict[str | None, str] = {}
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        points.setdefault(point.get("idx"), point.findtext("{*}v", ""))
    return points
