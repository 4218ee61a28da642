"""The speed of ranked search, through the real HTTP call, on passages made of sentences from Django's documentation.

That text is all on one subject, so the words of a question are in many more passages than on a real drive.
"""

import random
import re
import statistics
import time

from tests.benchmarks.common import cached, django, percentile, print_table, temporary_site, verdict
from tests.support.askers import ASKERS
from tests.support.asking import search
from tests.support.memory import megabytes
from tests.support.site import ALLOW_ALL, NO_LIMITS

PASSAGES_IN_A_FILE, WORDS_IN_A_PASSAGE, FOLDERS, QUESTIONS = 10, 120, 1000, 500


def sentences():
    text = " ".join(" ".join(path.read_text().split()) for path in sorted(django().glob("docs/**/*.txt")))
    return re.findall(r"(?<=\. )[A-Z][A-Za-z0-9 ,'-]{30,250}\.", text)


def corpus(passages):
    def make(folder):
        generator, pool = random.Random(1), sentences()
        words_in_a_sentence = statistics.mean(len(sentence.split()) for sentence in pool)
        for number in range(passages // PASSAGES_IN_A_FILE):
            sections = []
            for _ in range(PASSAGES_IN_A_FILE):
                heading = " ".join(generator.choice(pool).split()[1:4])
                text = " ".join(generator.choices(pool, k=round(WORDS_IN_A_PASSAGE / words_in_a_sentence)))
                sections.append(f"# {heading}\n\n{text} See case {generator.randrange(passages)}.\n")
            name = " ".join(generator.choice(pool).split()[1:3])
            path = folder / f"team{number % 10}" / f"project{number % FOLDERS}" / f"{name} {number}.md"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("\n".join(sections))

    return cached(f"passages-{passages}", make)


def rules():
    """500 of them, which keep half of the folders from bob."""
    paths = [f"team{number % 10}/project{number}" for number in range(FOLDERS) if number // 10 % 2]
    return "".join(f'[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["{path}"]\n' for path in paths)


def timed(client, question):
    started = time.perf_counter()
    search(client, question)
    return 1000 * (time.perf_counter() - started)


def slowest_during_build(server, questions):
    """Asks every other second until the index is ready. Gives the slowest answer in seconds, and the build's time."""
    client, started, times = server.client(), time.monotonic(), []
    while not server.events("ranked index ready"):
        assert time.monotonic() < started + 3600, "the index was not built within an hour"
        times.append(timed(client, random.choice(questions)) / 1000)
        time.sleep(2)
    return max(times, default=0), time.monotonic() - started


def measure(passages, median_target, p99_target=None):
    questions = [
        " ".join(one.split()[: 4 + n % 9]) for n, one in enumerate(random.Random(2).sample(sentences(), QUESTIONS))
    ]
    with temporary_site(corpus(passages)) as site:
        server = site.configure(NO_LIMITS + ALLOW_ALL + rules()).serve()
        slowest, seconds = slowest_during_build(server, questions)
        count = server.events("ranked index ready")[0]["passages"]
        size = sum(path.stat().st_size for path in site.state.glob("cache/index/*/ranked/segment-*")) / 1e6
        time.sleep(3)  # for the helpers to end
        print(
            f"{count:,} passages: built in {seconds:.0f} s, {size:.0f} MB on disk, {megabytes(server):.0f} MB at rest"
        )
        print(f"The slowest search during the build took {slowest:.2f} s (target 2 s): {verdict(slowest < 2)}\n")
        rows = []
        for name, user in (("May read all", "alice"), ("Under 500 rules", "bob")):
            client, [worker] = server.client(user), server.workers()
            before = sum(worker.cpu_times()[:2])
            times = [timed(client, question) for question in questions]
            processor = 1000 * (sum(worker.cpu_times()[:2]) - before) / len(questions)
            median, p99 = statistics.median(times), percentile(times, 0.99)
            is_met = median < median_target and p99 < (p99_target or float("inf"))
            target = f"{median_target} ms" + (f", {p99_target} ms" if p99_target else "")
            rows.append([name, f"{median:.1f} ms", f"{p99:.1f} ms", f"{processor:.1f} ms", target, verdict(is_met)])
        print_table(["Caller", "Median", "p99", "Mean processor time", "Target", ""], rows)


def main():
    measure(100_000, 20, 100)
    with temporary_site() as site:
        server = site.write({"notes.md": "The heron nests in May.\n"}).serve()
        for ask in ASKERS:
            found, fetched = ask(server, "heron")
            print(f"{ask.__name__} accepts both results: {verdict(found['results'][0]['text'] == fetched['text'])}")
