"""The data of a chart, from the copy of it that the chart keeps."""

from collections.abc import Iterator
from contextlib import suppress

from foldergate.formats import drawings
from foldergate.formats.numbers.number_formats import number_format
from foldergate.formats.package import Element, Part, attribute, child, is_on


def linked(graphic: Element | None, part: Part) -> Part | None:
    """The chart that this graphicData element shows, if it shows one."""
    return part.linked(attribute(child(graphic, "chart"), "id"))


def lines(chart: Part) -> list[str]:
    name = title(chart)
    return [f"[chart: {name}]" if name else "[chart]", *series(chart)]


def title(chart: Part) -> str:
    return _title(child(chart.root, "chart"))


def forget_values(chart: Part) -> None:
    """So that each series names the cells that it shows, in the place of its copy of their values."""
    for reference in chart.root.iter("{*}numRef"):
        for copy in reference.findall("{*}numCache"):
            reference.remove(copy)


def series(chart: Part) -> Iterator[str]:
    root = chart.root
    from_1904 = is_on(child(root, "date1904"))
    for axis in root.iter("{*}catAx", "{*}dateAx", "{*}valAx"):
        if name := _title(axis):  # often the only place that gives the unit
            yield f"[axis: {name}]"
    # Some programs give the dates' format only on their axis.
    date_axis = next(root.iter("{*}dateAx"), None)
    label_code = "" if date_axis is None else "yyyy-mm-dd"
    for each in root.iter("{*}ser"):
        labels = _points(_first(each, "cat", "xVal"), label_code, from_1904)
        source = _first(each, "val", "yVal")
        yield _line(each, labels, _points(source, "", from_1904), source)
    # Newer kinds, such as the waterfall, keep the data apart from the series.
    data = {each.get("id"): each for each in root.iterfind("{*}chartData/{*}data")}
    for each in root.iter("{*}series"):
        if (own := data.get(next((link.get("val") for link in each.iter("{*}dataId")), None))) is not None:
            source = child(own, "numDim")
            yield _line(each, _points(child(own, "strDim"), "", from_1904), _points(source, "", from_1904), source)


def _line(each: Element, labels: dict[str, str], values: dict[str, str], source: Element | None) -> str:
    points = [f"{labels[index]}: {value}" if index in labels else value for index, value in values.items()]
    if not points and source is not None and (cells := source.findtext(".//{*}f")):
        points = [f"the cells {cells}"]
    separator = "; " if any("," in point for point in points) else ", "
    return f"{each.findtext('{*}tx//{*}v') or 'series'} = {separator.join(points)}"


def _title(owner: Element | None) -> str:
    element = child(owner, "title")
    return "" if element is None else " ".join(drawings.paragraphs(element)) or element.findtext(".//{*}v", "")


def _first(parent: Element, *names: str) -> Element | None:
    return next(parent.iterchildren(*(f"{{*}}{name}" for name in names)), None)


def _points(source: Element | None, default_code: str, from_1904: bool) -> dict[str, str]:
    """By their index. Of labels on several levels, the outer ones, such as the year, are stored where they change."""
    if source is None:
        return {}
    are_numbers = any(True for _ in source.iter("{*}numCache", "{*}numLit", "{*}numDim"))
    code = source.findtext(".//{*}formatCode", "")
    code = default_code if code in ("", "General") else code
    points: dict[str, str] = {}
    for point in source.iter("{*}pt"):
        text = point.findtext("{*}v") or point.text or ""
        if are_numbers:
            with suppress(ValueError):
                shown = number_format(point.get("formatCode") or code, from_1904)
                text = shown.show(shown.typed(float(text)))
        index = point.get("idx", "")
        points[index] = f"{text} {points[index]}" if index in points else text
    return points
