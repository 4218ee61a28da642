import codecs
import random
import re

from tests.changes.sandbox import everything_in
from tests.support.site import NO_LIMITS

# Each sample is long enough for its encoding to be recognised, and its words are the only non-ASCII text used.
LATIN = "Le garçon a mangé une crème brûlée à côté de l'hôtel, près de la forêt où il était déjà allé."
RUSSIAN = "Это обычный русский текст, который нужен для того, чтобы определить кодировку файла без ошибок."
JAPANESE = "これは 日本語の 文章です。 表示する 内容を ここに 書きます。 ソフトウェアの 設定について 説明します。"
CHINESE = "這是 一個 繁體中文的 文件， 我們 用它來 測試 許多 功能 是否 可以 正常 運作。"
ANYTHING = f"{LATIN} {JAPANESE} 😀 \u0a0d\u0d0a\u0100\u0a00 e\u0301"
ENCODINGS = [
    (b"", "ascii", "plain words only"),
    (b"", "utf-8", ANYTHING),
    (codecs.BOM_UTF8, "utf-8", ANYTHING),
    (codecs.BOM_UTF16_LE, "utf-16-le", ANYTHING),
    (codecs.BOM_UTF16_BE, "utf-16-be", ANYTHING),
    (codecs.BOM_UTF32_LE, "utf-32-le", ANYTHING),
    (b"", "cp1252", LATIN),
    (b"", "cp1251", RUSSIAN),
    (b"", "cp932", JAPANESE),
    (b"", "euc-jp", JAPANESE),
    (b"", "big5", CHINESE),
]


def test_an_edit_changes_no_other_byte_and_a_restore_returns_the_original(sandbox):
    rng = random.Random(4)
    for case in range(330):
        mark, codec, sample = ENCODINGS[case % len(ENCODINGS)]
        ends = rng.choice([["\n"], ["\r\n"], ["\r"], ["\n", "\r\n"]])

        def text(line_ends, sample=sample):
            words = [*sample.split(), "\\", "$&", "\t", *line_ends * 4]
            return "".join(word + rng.choice(["", " "]) for word in rng.choices(words, k=rng.randrange(12)))

        head = f"{sample}{rng.choice(ends)}" * 4 + text(ends)
        middle, tail, new = f"{text(ends)}<here>{text(ends)}", text(ends), text(["\n"])
        original = mark + (head + middle + tail).encode(codec)
        file = sandbox.put(f"{case}.txt", original)

        sandbox.edit(file.name, re.sub("\r\n?", "\n", middle), new)
        before, after, edited = mark + head.encode(codec), tail.encode(codec), file.read_bytes()
        assert (edited[: len(before)], edited[len(edited) - len(after) :]) == (before, after), case
        line_end = "|".join(ends)
        wanted = f"(?:{line_end})".join(map(re.escape, new.split("\n")))
        assert re.fullmatch(wanted, edited[len(before) : len(edited) - len(after)].decode(codec)), case

        sandbox.ok("restore_file", file_path=file.name)
        assert file.read_bytes() == original, case


def test_an_edit_of_any_bytes_changes_only_its_own_or_is_refused(sandbox):
    rng, landed = random.Random(5), 0
    for case in range(150):
        alphabet = b"abc \n\n\r" * rng.randrange(1, 20) + bytes(rng.choices(range(128, 256), k=8))
        head, tail = (bytes(rng.choices(alphabet, k=rng.randrange(200))) for _ in range(2))
        file = sandbox.put(f"{case}.txt", head + b" <old> " + tail)
        reply = sandbox.call("edit_file", file_path=file.name, old_text="<old>", new_text="<newer>")
        assert file.read_bytes() == head + (b" <old> " if reply.is_error else b" <newer> ") + tail, case
        assert "Internal error" not in reply.text
        landed += not reply.is_error
    assert landed > 100


FILES = ["a/x.md", "a/y.txt", "a/b/x.md", "a/b/y.txt", "c/x.md", "c/.env", "top.md"]
PATTERNS = ["**", "a/**", "a/b", "c/**", "**/*.md", "*/y.txt", "A/B/**", "top.md", "link"]


def test_every_change_agrees_with_explain(site):
    rng = random.Random(6)
    users = [f"user{number}" for number in range(8)]
    rules = [NO_LIMITS]
    for user in users:
        rules.append(f'[[rules]]\nwho = ["{user}"]\nallow = ["read", "write", "delete"]\npaths = ["{user}/out"]')
        for effect, most in [("allow", 3)] * 4 + [("deny", 1)] * 2:
            actions = rng.sample(["read", "write", "delete"], rng.randint(most // 2 + 1, most))
            rules.append(
                f'[[rules]]\nwho = ["{user}"]\n{effect} = {actions}\npaths = ["{user}/{rng.choice(PATTERNS)}"]'
            )
    server = site.configure("\n".join(rules)).serve("--writable")
    verdicts = []

    for user in users:
        client, home = server.client(user), site.root / user
        site.write({f"{user}/{name}": "one" for name in [*FILES, "out/spare"]})
        (home / "link").symlink_to("a/b/x.md")

        def agrees(allowed, tool, home=home, client=client, **arguments):
            before = everything_in(home)
            reply = client.call(tool, **arguments)
            assert (not reply.is_error, everything_in(home) != before) == (allowed, allowed), (arguments, reply.text)
            verdicts.append(allowed)

        def may(action, path, user=user):
            return site.cli("explain", user, action, path, "--writable").startswith("allowed")

        for name in rng.sample([*FILES, "link"], 4):
            path, spare = f"{user}/{name}", f"{user}/out/spare"
            new = f"{path.rpartition('/')[0]}/{rng.choice(['new.md', 'new.txt'])}"
            may_write, may_delete, may_create = may("write", path), may("delete", path), may("write", new)
            agrees(may_write, "edit_file", file_path=path, old_text="one", new_text="two")
            agrees(may_write, "restore_file", file_path=path)
            agrees(may_create, "write_file", file_path=new, content="one")
            (site.root / new).unlink(missing_ok=True)
            for allowed, source, destination in ((may_create, spare, new), (may_delete, path, f"{user}/out/moved")):
                agrees(allowed, "move_file", source_path=source, destination_path=destination)
                if allowed:
                    (site.root / destination).rename(site.root / source)
            agrees(may_delete, "delete_file", file_path=path)
            site.write({f"{user}/{name}": "one" for name in FILES})
    assert 0.2 < sum(verdicts) / len(verdicts) < 0.8


def test_the_lines_in_a_reply_are_those_of_the_file_and_hold_every_replacement(sandbox):
    rng = random.Random(7)
    for case in range(100):
        head, middle, tail, new = ("".join(rng.choices(["a", "b ", "\n"], k=rng.randrange(6))) for _ in range(4))
        old, new = rng.choice(["X", "X\n", "\nX"]), rng.choice(["", f"{new}Y", f"Y{new}"])
        file = sandbox.put(str(case), head + old + rng.choice(["", middle + old]) + tail)
        rows = sandbox.edit(file.name, old, new, replace_all=True).split("\n")[1:]
        lines = [f"{number}\t{line}" for number, line in enumerate(file.read_text().splitlines(), 1)]
        assert {line for line in lines if "Y" in line} <= set(rows) <= set(lines), case
