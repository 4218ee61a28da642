"""A file's signature: bits for its short runs of bytes, short words and chains of words, in a table just large enough.

A text that lacks one bit of a string's runs cannot hold that string. Signatures of one width are stored turned on
their side, a row for each bit, so that a query reads only the few rows that it asks about.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from foldergate.index.prose import Style, letters, lines_with_typography
from foldergate.index.requirements import HAS_TYPOGRAPHY, IS_PROSE, WORD_EDGE, AllOf, Letters, Requirement, Shape, Text

Bits = NDArray[np.uint8]

_HASH_BITS = 21
_MIN_BITS = 8
_MIN_FILL = 0.33  # a table is halved until this share of its bits is set
_PIECE = 32 * 1024  # keeps the arrays in the processor's cache
_MAX_PROBES = 64
_LONGEST_WORD = 5  # bytes; longer ones have runs enough
_IN_WORDS = bytes(chr(byte).isalnum() or byte == ord("_") for byte in range(128)) + bytes(128)
_FIRST_BYTES = np.array([256**length - 1 for length in range(_LONGEST_WORD + 1)], np.uint64)
_OTHER_SPACES = re.compile(r"[^\S\x00-\x7f]")
_AS_SHAPE = bytes(
    ord("a") if byte > 127 or _IN_WORDS[byte] else ord(" ") if byte in b"\t\v\f\r" else byte for byte in range(256)
)
_CHAIN_LENGTHS = np.array([2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64])
_BITS_OF_A_CHAIN = np.arange(6)


def _hashes(text: str, any_case: bool) -> Iterator[NDArray[np.int64]]:
    """Short runs serve short words; long and exact ones tell apart the identifiers that are made of common pieces."""
    folded = text.casefold().encode(errors="replace")
    for hashes in _runs(folded, 3, 0x9E3779B97F4A7C15):
        # Twice, because a short word has too few runs to rule out much with one bit each.
        yield hashes * 0x9E3779B1 >> 19
        yield hashes
    yield from _runs(folded, 6, 0x165667B19E3779F9)
    if not any_case:
        yield from _runs(text.encode(errors="replace"), 4, 0xC2B2AE3D27D4EB4F)


def _letter_runs(run: Letters) -> Iterator[NDArray[np.int64]]:
    data = run.text.encode()
    yield from _runs(data, 6, 0xE7037ED1A0B428DB)
    if not run.near_typography:
        yield from _runs(data, 3, 0xA0761D6478BD642F)
        return
    for hashes in _runs(data, 3, 0x8EBC6AF09C88C6E3):
        mixed = _mixed(hashes.view(np.uint64))
        for shift in range(8, 44, 7):  # several bits each, since a short word has only one run
            yield (mixed >> np.uint64(shift)).view(np.int64)


def _prose(block: str, style: Style) -> Iterator[NDArray[np.int64]]:
    if style is Style.EXACT:
        return
    runs = [IS_PROSE, Letters(letters(block))]
    if lines := lines_with_typography(block, style):
        runs += [HAS_TYPOGRAPHY, Letters(letters(lines), near_typography=True)]
    for run in runs:
        yield from _letter_runs(run)


def _runs(data: bytes, length: int, multiplier: int) -> Iterator[NDArray[np.int64]]:
    words = np.ndarray(max(0, len(data) - length + 1), "<u8", data + bytes(8), strides=(1,))
    for start in range(0, len(words), _PIECE):
        hashes = words[start : start + _PIECE] & np.uint64(256**length - 1)
        hashes *= np.uint64(multiplier)
        hashes >>= np.uint64(64 - _HASH_BITS)
        yield hashes.view(np.int64)


def _short_words(text: str) -> Iterator[NDArray[np.int64]]:
    """Those that `text` shows to be whole. Without them, `\\bzap\\b` would keep one file in five."""
    data = text.casefold().encode(errors="replace")
    starts, ends = _inner_stretches(np.frombuffer(data.translate(_IN_WORDS), np.bool_))
    short = np.flatnonzero(ends - starts <= _LONGEST_WORD)
    starts = starts[short]
    words = np.ndarray(len(data), "<u8", data + bytes(8), strides=(1,))[starts] & _FIRST_BYTES[ends[short] - starts]
    words = _mixed(words)
    for place in range(1, 5):
        yield (words >> np.uint64(53 - 10 * place)).view(np.int64)


def _chains(text: str) -> NDArray[np.int64]:
    """For words in a row that are all parted alike: how the gaps begin and end, and how many there are at least."""
    spaced = text if text.isascii() else _OTHER_SPACES.sub(" ", text)
    shape = np.frombuffer(spaced.encode(errors="surrogatepass").translate(_AS_SHAPE), np.uint8)
    starts, ends = _inner_stretches(shape != ord("a"))
    gaps = shape[starts].astype(np.uint16) << 8 | shape[ends - 1]
    is_like_previous = np.zeros(len(gaps) + 1, np.bool_)
    is_like_previous[1:-1] = gaps[1:] == gaps[:-1]
    starts, ends = _inner_stretches(is_like_previous)
    chains = np.sort(gaps[starts].astype(np.int64) << 32 | ends - starts + 1)
    chains = chains[np.diff(chains, append=-1) != 0, None]  # np.unique's first use takes longer than a search
    reached = (chains >> 32 << 32 | _CHAIN_LENGTHS << 8)[chains & 0xFFFFFFFF >= _CHAIN_LENGTHS]
    return (_mixed((reached[:, None] | _BITS_OF_A_CHAIN).ravel().view(np.uint64)) >> np.uint64(32)).view(np.int64)


def _inner_stretches(mask: NDArray[np.bool_]) -> NDArray[np.intp]:
    """The starts and the ends of the stretches of True that have False on both sides."""
    edges = np.flatnonzero(mask[1:] != mask[:-1])[int(mask[:1].any()) :] + 1
    return edges[: len(edges) // 2 * 2].reshape(-1, 2).T


def _mixed(values: NDArray[np.uint64]) -> NDArray[np.uint64]:
    values *= np.uint64(0xD6E8FEB86659FD93)
    values ^= values >> np.uint64(32)
    values *= np.uint64(0x9E3779B97F4A7C15)
    return values


def signature(blocks: Iterable[str], style: Style = Style.EXACT, *, roomy: bool = False) -> bytes:
    """A `roomy` one is twice the size, and lets a short string through far less often."""
    table = np.zeros(0, np.bool_)
    for block in blocks:
        if not len(table):  # a file of several blocks starts with a full one, and that fills the largest table
            table = np.zeros(1 << min(_HASH_BITS, max(_MIN_BITS, (4 * len(block)).bit_length() + roomy)), np.bool_)
        exact = chain(_hashes(block, any_case=False), _short_words(f"\n{block}\n"), [_chains(block)])
        for hashes in chain(exact, _prose(block, style)):
            hashes &= len(table) - 1
            table[hashes] = True
    if not len(table):
        return bytes(2**_MIN_BITS // 8)
    fill = np.count_nonzero(table) / len(table)
    bits = np.packbits(table)
    while fill < _MIN_FILL / (1 + roomy) and 8 * len(bits) > 2**_MIN_BITS:
        bits = bits[: len(bits) // 2] | bits[len(bits) // 2 :]
        fill = 1 - (1 - fill) ** 2
    return bits.tobytes()


def turned(signatures: Sequence[bytes | memoryview]) -> Bits:
    """Signatures of one width as a matrix with a row for each bit and a byte for each eight files."""
    matrix = np.empty((8 * len(signatures[0]), -(-len(signatures) // 8)), np.uint8)
    for column in range(0, matrix.shape[1], 16):
        group = signatures[8 * column : 8 * column + 128]
        rows = np.frombuffer(b"".join(group) + bytes(-len(group) % 8 * len(group[0])), np.uint8)
        eights = rows.reshape(-1, 8, len(group[0]))
        packed = np.zeros((len(eights), len(matrix)), np.uint8)
        for place in range(8):
            packed += packed
            packed |= np.unpackbits(eights[:, place], axis=1)
        matrix[:, column : column + 16] = packed.T
    return matrix


def may_hold(matrices: Sequence[Bits], requirement: Requirement) -> Bits | None:
    """A packed bit for each file of the matrices in turn: whether it may meet `requirement`. None if all may."""
    if isinstance(requirement, Text | Shape | Letters):
        probes = _probes(requirement)
        if not len(probes) or not matrices:
            return None
        return np.concatenate([np.bitwise_and.reduce(matrix[probes & (len(matrix) - 1)]) for matrix in matrices])
    result = None
    for part in requirement.parts:
        found = may_hold(matrices, part)
        if found is not None:
            result = found if result is None else result & found if isinstance(requirement, AllOf) else result | found
        elif not isinstance(requirement, AllOf):
            return None
    return result


def _probes(requirement: Text | Shape | Letters) -> NDArray[np.int64]:
    if isinstance(requirement, Shape):
        probes = _chains(requirement.text)
    elif isinstance(requirement, Letters):
        probes = np.concatenate([np.zeros(0, np.int64), *_letter_runs(requirement)])
    else:
        probes = np.concatenate(
            [*_hashes(requirement.text.replace(WORD_EDGE, ""), requirement.any_case), *_short_words(requirement.text)]
        )
    return probes[:: 1 + len(probes) // _MAX_PROBES]
