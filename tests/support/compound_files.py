"""Compound files, and Outlook's messages in them, which no library at hand writes."""

import struct

END, FREE, FAT = 0xFFFFFFFE, 0xFFFFFFFF, 0xFFFFFFFD
STORAGE, STREAM, ROOT = 1, 2, 5


def make_compound_file(tree):
    """From {name: bytes, or another such dict}. It holds up to 60 KB."""
    large, small, entries = Sectors(512), Sectors(64), [None]

    def add_children(folder):
        following = FREE
        for name, content in folder.items():
            if isinstance(content, dict):
                entries.append(entry(name, STORAGE, following, add_children(content), 0, 0))
            else:
                start = (small if len(content) < 4096 else large).add(content)
                entries.append(entry(name, STREAM, following, FREE, start, len(content)))
            following = len(entries) - 1
        return following

    first = add_children(tree)
    entries[0] = entry("Root Entry", ROOT, FREE, first, large.add(small.data), len(small.data))
    small_table = small.table()
    small_start, directory = large.add(small_table), large.add(b"".join(entries))
    large.chains.append(FAT)
    header = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(16) + struct.pack("<5H10x", 0x3E, 3, 0xFFFE, 9, 6)
    header += struct.pack(
        "<9I", 1, directory, 0, 4096, small_start, len(small_table) // 512, END, 0, len(large.chains) - 1
    )
    return header.ljust(512, b"\xff") + large.data + large.table()


class Sectors:
    def __init__(self, size):
        self.size, self.data, self.chains = size, b"", []

    def add(self, content):
        if not content:
            return END
        start, count = len(self.chains), -(-len(content) // self.size)
        self.chains += [*range(start + 1, start + count), END]
        self.data += content.ljust(count * self.size, b"\0")
        return start

    def table(self):
        chains = self.chains + [FREE] * (-len(self.chains) % 128)
        return struct.pack(f"<{len(chains)}I", *chains)


def entry(name, kind, following, child, start, size):
    wide = f"{name}\0".encode("utf-16-le")
    return struct.pack("<64sHBB3I36xIQ", wide, len(wide), kind, 1, FREE, following, child, start, size)


def outlook_storage(properties, header=8):
    """From {property: value}. A str is Unicode text, a bytearray is 8-bit text, and a dict is an attached message."""
    storage, table = {}, bytes(header)
    for key, value in properties.items():
        if isinstance(value, int):
            table += struct.pack("<HH4xQ", 0x0003 if value < 2**32 else 0x0040, key, value)
        else:
            kind = {str: "001F", bytearray: "001E", bytes: "0102", dict: "000D"}[type(value)]
            storage[f"__substg1.0_{key:04X}{kind}"] = value.encode("utf-16-le") if isinstance(value, str) else value
    return storage | {"__properties_version1.0": table}


def outlook_message(properties, recipients=(), attachments=(), header=32):
    storage = outlook_storage({0x001A: "IPM.Note"} | properties, header)
    for prefix, group in (("recip", recipients), ("attach", attachments)):
        storage |= {f"__{prefix}_version1.0_#{number:08X}": outlook_storage(each) for number, each in enumerate(group)}
    return storage
