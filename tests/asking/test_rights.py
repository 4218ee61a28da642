"""Files that a caller may not read change nothing in their results."""

import random
import shutil

import pytest

from tests.support.asking import paths, search, settled, wait_for_ranked_index
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for

WORDS = [
    *("salary", "bonus", "merger", "audit", "lease", "notice", "budget", "travel"),
    *("the", "of", "und", "die", "Verträge", "payRoll", "年假", "2026"),
]
DENY = '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["hr", "**/*.private.*", "team/secret"]\n'


def random_text(generator, words, longest):
    def sentence():
        return " ".join(generator.choices(words, k=generator.randint(1, longest)))

    return "".join(f"# {sentence()[:30]}\n{sentence()}\n\n" for _ in range(generator.randint(1, 4)))


def random_query(generator):
    words = generator.sample(WORDS, generator.randint(1, 4))
    extras = [f'"{generator.choice(WORDS)} {generator.choice(WORDS)}"', f"-{generator.choice(WORDS)}", "type:md"]
    return " ".join([*words, generator.choice([*extras, "in:hr", "in:team", *[""] * 6])])


def denied_files(generator, count):
    """Much longer or much shorter than the others, and full of a few of the words."""
    files = {"hr/broken.pdf": b"%PDF-1.4 cut", "hr/huge.log": "salary\n" * 90_000}
    words, longest = generator.sample(WORDS, 5), generator.choice([2, 600])
    for number in range(count):
        place = generator.choice(["hr/{}.md", "team/{}.private.md", "team/secret/{}.txt", "a/{}.private.txt"])
        files[place.format(f"{generator.choice(words)} {number}")] = random_text(generator, words, longest)
    return files


@pytest.mark.parametrize(("seed", "count"), [(1, 40), (2, 400)], ids=["walked", "watched"])
def test_results_are_the_same_whether_or_not_denied_files_exist(site, seed, count):
    generator = random.Random(seed)
    texts = [random_text(generator, WORDS, 60) for _ in range(count // 2)]  # so that some are equal, and tie
    folders = ["team", "team/hr", "a", "z"]
    names = [
        f"{generator.choice(folders)}/{generator.choice(WORDS)} {n}.{generator.choice(['md', 'txt'])}"
        for n in range(count)
    ]
    site.write({name: generator.choice(texts) for name in names}).write({"hr/.keep": "", "team/secret/.keep": ""})
    server = site.configure(NO_LIMITS + ALLOW_ALL + DENY).serve()
    bob, alice = server.client("bob"), server.client("alice")
    wait_for_ranked_index(server)
    queries = [random_query(generator) for _ in range(60)]

    def answers(client):
        return [settled(client, query) for query in queries]

    alone, alices = answers(bob), answers(alice)
    assert sum(len(answer["results"]) == 10 for answer in alone) > 30
    for _ in range(2):
        index = manifest(site)
        hidden = denied_files(generator, 100)
        site.write(hidden)
        assert answers(bob) == alone  # before the index has them
        wait_for(lambda index=index: manifest(site) != index, what="the index to change")
        assert answers(alice) != alices
        assert answers(bob) == alone
        for name in hidden:
            (site.root / name).unlink()
        assert answers(bob) == alone


def manifest(site):
    return {path.name for path in site.state.glob("cache/index/*/ranked/segment-*")}


@pytest.mark.parametrize("others", [3, 300], ids=["walked", "watched"])
def test_a_new_rule_and_a_renamed_denied_folder_hide_files_at_once(site, others):
    site.write({f"other/{number}.txt": "nothing\n" for number in range(others)})
    site.write({"hr/pay.md": "salary list\n", "menu.md": "salary day soup\n"}).configure(NO_LIMITS + ALLOW_ALL)
    server = site.serve()
    bob = server.client("bob")
    wait_for_ranked_index(server)
    assert sorted(paths(search(bob, "salary"))) == ["hr/pay.md", "menu.md"]

    site.configure(NO_LIMITS + ALLOW_ALL + DENY)
    wait_for(lambda: bob.call("read_file", file_path="hr/pay.md").is_error)
    answer = search(bob, "salary")
    assert paths(answer) == ["menu.md"]
    assert bob.error("fetch", id="hr/pay.md#L1-1") == bob.error("fetch", id="hr/pay.md")

    index = manifest(site)
    shutil.move(site.root / "hr", site.root / "people")
    assert search(bob, "salary") == answer
    wait_for(lambda: manifest(site) != index, what="the index to change")
    assert search(site.serve().client("bob"), "salary")["results"][0]["id"] == "menu.md#L1-1"
    assert search(bob, "salary") == answer
    assert "people/pay.md" in paths(search(server.client("alice"), "salary"))
