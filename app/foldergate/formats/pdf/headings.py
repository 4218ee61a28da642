"""Headings, told by their size and weight beside the rest of the document."""

from collections import Counter

from foldergate.formats.layout.model import BULLETS, Block

LARGER = 1.15
MAX_LENGTH = 150
MAX_LEVEL = 4


class Headings:
    def __init__(self, blocks: list[Block]) -> None:
        lengths: Counter[tuple[int, bool]] = Counter()
        for block in blocks:
            if block.size:
                lengths[_style(block)] += len(block.text)
        self._body = max(lengths, key=lambda style: lengths[style], default=(0, False))
        styles = sorted({_style(block) for block in blocks if self._stands_out(block)}, reverse=True)
        self._levels = {style: min(level, MAX_LEVEL) for level, style in enumerate(styles, 1)}

    def level(self, block: Block) -> int | None:
        return self._levels[_style(block)] if self._stands_out(block) else None

    def _stands_out(self, block: Block) -> bool:
        size, bold = _style(block)
        body_size, body_is_bold = self._body
        if size < LARGER * body_size and not (bold and not body_is_bold and size >= body_size):
            return False
        text = block.text
        if not size or len(text) > MAX_LENGTH or "\t" in text or text[0] in BULLETS or text[-1] in ".,;":
            return False
        return not text[0].islower() and sum(map(str.isalpha, text)) > max(1, len(text) / 2)


def _style(block: Block) -> tuple[int, bool]:
    return round(block.size), block.bold
