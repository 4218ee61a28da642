"""The optional embedding model. These tests download a real one, of 23 MB, from the hub."""

import random
import shutil

from tests.support.asking import MODEL, paths, search, settled
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import wait_for

FILES = {
    "a.txt": "Parental leave lasts sixteen weeks after a child is born.\n",
    "b.txt": "Invoices are paid within thirty days.\n",
    "c.txt": "The server room is locked at night. Its code is XK42.\n",
}
QUESTION = "time off for a new baby"
DENY = '[[rules]]\nwho = ["bob"]\ndeny = ["read"]\npaths = ["hr"]\n'


def with_model(site, model):
    return site.configure(NO_LIMITS + ALLOW_ALL + DENY + f'[search]\nembedding_model = "{model}"\n')


def test_a_model_by_name_or_in_a_folder_finds_meaning_and_denied_files_change_nothing(site):
    server = with_model(site.write(FILES), MODEL).serve()
    bob, alice = server.client("bob"), server.client("alice")
    queries = [QUESTION, "XK42", "when do we pay bills", "child invoices locked", f"{QUESTION} -sixteen"]
    answers = [settled(bob, query) for query in queries]
    assert [paths(answer)[:1] for answer in answers[:3]] == [["a.txt"], ["c.txt"], ["b.txt"]]
    assert "a.txt" not in paths(answers[4])

    generator, words = random.Random(1), " ".join([QUESTION, *FILES.values()]).split()
    site.write({f"hr/{number}.txt": " ".join(generator.choices(words, k=12)) for number in range(30)})
    assert [search(bob, query) for query in queries] == answers
    assert any(path.startswith("hr/") for path in paths(settled(alice, QUESTION)))
    assert [search(bob, query) for query in queries] == answers

    server.stop()
    [downloaded] = site.state.glob("cache/models/*/snapshots/*")
    shutil.copytree(downloaded, site.folder / "model")
    shutil.rmtree(site.state / "cache/models")
    server = with_model(site, "./model").serve()
    assert settled(server.client("bob"), QUESTION)["results"][0]["id"] == "a.txt#L1-1"
    assert not server.events("embedding progress")
    assert not (site.state / "cache/models").exists()


def test_with_a_model_that_cannot_be_loaded_search_goes_by_words_and_says_so(site):
    server = with_model(site.write(FILES), site.folder / "nothing").serve()
    answer = search(server.client(), "invoices")
    assert paths(answer) == ["b.txt"] and "words only" in answer["note"]
    wait_for(lambda: "has no onnx/model_quantized.onnx" in server.log)
