"""The quality of ranked search on SciFact, by words and with the embedding model.

The folder holds the set in BEIR's form: corpus.jsonl (or .gz), queries.jsonl, and qrels.tsv or qrels/test.tsv.
"""

import gzip
import json
import math
import statistics
import time
from collections import defaultdict

from tests.benchmarks.common import print_table, temporary_site, verdict
from tests.support.asking import MODEL, paths, search, settled, wait_for_ranked_index
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for


def records(folder, name):
    [path] = folder.glob(f"{name}.jsonl*")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as lines:
        return [json.loads(line) for line in lines]


def judgements(folder):
    relevant = defaultdict(set)
    path = next(path for path in (folder / "qrels.tsv", folder / "qrels/test.tsv") if path.exists())
    for line in path.read_text().splitlines()[1:]:
        query, document, score = line.split("\t")
        if int(score):
            relevant[query].add(f"{document}.md")
    return relevant


def ndcg(found, relevant):
    gain = sum(1 / math.log2(rank + 2) for rank, name in enumerate(dict.fromkeys(found)) if name in relevant)
    return gain / sum(1 / math.log2(rank + 2) for rank in range(min(10, len(relevant))))


def main(folder):
    relevant = judgements(folder)
    claims = [claim for claim in records(folder, "queries") if claim["_id"] in relevant]
    rows = []
    with temporary_site() as site:
        site.write({f"{one['_id']}.md": f"# {one['title']}\n\n{one['text']}\n" for one in records(folder, "corpus")})
        for name, setting, target in (("Words", "", 0.70), (f"With {MODEL}", f'embedding_model = "{MODEL}"', 0.72)):
            started = time.monotonic()
            server = site.configure(f"{NO_LIMITS}{ALLOW_ALL}[search]\n{setting}\n").serve()
            wait_for_ranked_index(server, 600)
            if setting:
                wait_for(lambda server=server: is_embedded(server), 3600, "the passages to be embedded")
            client = server.client()
            settled(client, "cell")
            seconds = time.monotonic() - started
            score = statistics.mean(ndcg(paths(search(client, c["text"])), relevant[c["_id"]]) for c in claims)
            rows.append([name, f"{seconds:.0f} s", f"{score:.3f}", f"{target:.2f}", verdict(score >= target)])
            server.stop()
    print_table([f"{len(claims)} claims", "Ready after", "nDCG@10", "Target", ""], rows)


def is_embedded(server):
    return any(event["done"] == event["passages"] for event in server.events("embedding progress"))
