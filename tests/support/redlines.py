"""Random edits of Word files, and checks of their tracked changes that share no code with the editor."""

import io
import re
import zipfile

from lxml import etree

from foldergate.formats.reading import extract

NEW_WORDS = ("zebra", "Übung", "R&D", "<b>", "契約", "quartz 7x")
NOTE_MARK = r"\[(?:footnote|endnote|comment) \d+\]"


def parts_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def text_of(data):
    return extract(data).body.decode()


def name_of(element):
    return etree.QName(element).localname if isinstance(element.tag, str) else ""


def value(element, name):
    return next((text for key, text in element.items() if key.endswith(f"}}{name}")), None)


def changes(data, author=None):
    """The kind and text of each tracked change that holds text."""
    roots = [etree.fromstring(xml) for name, xml in parts_of(data).items() if re.fullmatch(r"word/\w+\.xml", name)]
    marks = [mark for root in roots for mark in root.iter("{*}ins", "{*}del") if len(mark)]
    return [(name_of(mark), "".join(mark.itertext())) for mark in marks if author in (None, value(mark, "author"))]


def settled(xml, author, *, accept):
    """The part's paragraphs once this author's changes are accepted or rejected.

    Each is its formatting and its content, with the formatting of every character and the changes of others around it.
    """
    root = etree.fromstring(xml)
    gone = "del" if accept else "ins"

    def is_gone(properties):
        return any(value(mark, "author") == author for mark in properties if name_of(mark) == gone)

    def form(element, *left_out):
        found = [] if element is None else [each for each in element if name_of(each) not in left_out]
        return [(name_of(each), sorted(each.items()), form(each)) for each in found]

    paragraphs, content = [], []
    for paragraph in root.iter("{*}p"):
        rows = [row.findall("{*}trPr/*") for row in paragraph.iterancestors("{*}tr")]
        if any(map(is_gone, rows)) or any(True for _ in paragraph.iterancestors("{*}Fallback", "{*}txbxContent")):
            continue
        for run in paragraph.iter("{*}r"):
            around = list(run.iterancestors("{*}ins", "{*}del", "{*}moveTo", "{*}moveFrom"))
            if is_gone(around) or any(True for _ in run.iterancestors("{*}Fallback")):
                continue
            others = [(name_of(mark), value(mark, "author")) for mark in around if value(mark, "author") != author]
            look = form(run.find("{*}rPr"), "rPrChange")
            for node in run:
                if name_of(node) in ("t", "delText"):
                    content += [(character, look, others) for character in node.text or ""]
                elif name_of(node) not in ("rPr", "fldChar", "instrText", "delInstrText", "commentReference"):
                    content.append((name_of(node), look, others))
        marks = paragraph.findall("{*}pPr/{*}rPr/*")
        following = next(paragraph.itersiblings("{*}p", "{*}tbl", "{*}sdt"), None)
        if is_gone(marks) and (following is not None or name_of(paragraph.getparent()) in ("footnote", "endnote")):
            continue
        properties = paragraph.find("{*}pPr")
        change = paragraph.find("{*}pPr/{*}pPrChange")
        if not accept and change is not None and value(change, "author") == author:
            properties = change[0]
        paragraphs.append((form(properties, "rPr", "pPrChange", "sectPr"), content))
        content = []
    return paragraphs


def random_edit(text, generator):
    """old_text and new_text for some lines of the text, or None if those are not fit."""
    lines = text.split("\n")[:-1]
    at = generator.randrange(len(lines))
    line, kind = (
        lines[at],
        generator.choice(["word"] * 3 + ["insert", "delete", "span", "add", "remove", "split", "join"]),
    )
    words = list(
        re.finditer(r"(?<=[ \t])[^\W\d_]{3,}(?=[ .,;])", re.sub(r"\[.*?\]|<.*?>", lambda m: "." * len(m[0]), line))
    )
    new_word, is_row = generator.choice(NEW_WORDS), line.startswith("| ")
    if line.startswith(("--- ", "[this doc")) or (kind in ("add", "split") and re.match(NOTE_MARK, line)):
        return None
    if kind == "add":
        old, new = (
            line,
            f"{line}\n" + (re.sub(r"[^\W\d_]{4,}(?= \|)", new_word, line) if is_row else f"New {new_word}."),
        )
    elif kind == "remove":
        old, new = f"{line}\n", ""
    elif kind == "join":
        if is_row or at + 1 == len(lines) or not (line[:1].isalpha() and lines[at + 1][:1].isalpha()):
            return None
        old, new = f"{line}\n{lines[at + 1]}", f"{line} {lines[at + 1]}"
    elif not words or (kind == "split" and is_row):
        return None
    else:
        index = generator.randrange(len(words))
        start, end = words[index].span()
        if kind == "span":
            end = words[min(index + generator.randrange(1, 8), len(words) - 1)].end()
        replacement = {"insert": f"{new_word} {line[start:end]}", "delete": "", "split": f"\n{line[start:end]}"}
        old, new = line, line[:start] + replacement.get(kind, new_word) + line[end:]
    return (kind, old, new) if text.find(old, text.find(old) + 1) < 0 else None


def wording(text):
    """The text without what follows from its place: numbers, the first line's remark and marks of formatting."""
    text = re.sub(
        rf"^\[this document .*\n|^--- .* ---\n|{NOTE_MARK}|\[hidden: |[\]~^_()#]", "", text, flags=re.MULTILINE
    )
    return [words for line in text.split("\n") if (words := re.sub(r"^ *(-|[\d.]+)( |$)", "", line).split())]


def check_edit(before, after, author):
    """Rejecting the author's changes gives the old document, and only parts that hold such changes differ."""
    old_parts, new_parts = parts_of(before), parts_of(after)
    assert list(new_parts) == list(old_parts)
    changed = [name for name in old_parts if new_parts[name] != old_parts[name]]
    assert changed
    for name in changed:
        assert f'author="{author}"'.encode() in new_parts[name], name
        assert settled(new_parts[name], author, accept=False) == settled(old_parts[name], author, accept=False), name
        marks = etree.fromstring(new_parts[name]).iter("{*}ins", "{*}del", "{*}pPrChange")
        ids = [value(mark, "id") for mark in marks if value(mark, "author") == author]
        assert len(ids) == len(set(ids)), name
    return changed
