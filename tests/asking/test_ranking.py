"""What `search` finds, and how it shows it."""

import json
import os
from datetime import UTC, datetime

import pytest

from tests.support.asking import fetch, paths, search, settled, wait_for_ranked_index
from tests.support.samples import make_docx, make_image, make_pdf, make_xlsx
from tests.support.site import ALLOW_ALL, NO_LIMITS

FILLER = "The committee met as usual and took note of the reports that had been sent round beforehand. "
HANDBOOK = f"""# Staff handbook

## Travel

{FILLER * 12}

Trains are booked through the office. Hotels may cost up to 140 euros a night.

## Parental leave

{FILLER * 12}

Each parent gets sixteen weeks on full pay.

{FILLER * 12}
"""
CODE = """import time


def unrelated():
    return time.time()


class Billing:
    def computeLateFee(self, days_overdue):
        return days_overdue * 2
"""
FILES = {
    "docs/hr/handbook.md": HANDBOOK,
    "docs/policy.md": "Passwords are changed when they leak. This policy applies to all.\n",
    "docs/lease.pdf": make_pdf(["Parties and premises", "Either party may give three months notice.", "Signatures"]),
    "docs/Offer.docx": make_docx(["# Offer", FILLER * 4, "## Warranty", "Pumps are covered for five years."]),
    "docs/stock.xlsx": make_xlsx({"Bolts": [["Item", "Count"], ["Hexagon bolt", 412]]}),
    "docs/locked merger.pdf": make_pdf(["Hidden words"], password="secret"),
    "src/billing.py": CODE,
    "apart.txt": "The red tractor stood by a barn, and far away over many long green hills was a wine cellar.\n",
    "together.txt": "The tractor stood by a barn, and far away over many long green hills was a red wine cellar.\n",
    "de.txt": "Die Verträge werden mit einer Frist von drei Monaten gekündigt.\n",
    "fr.txt": "Les employées ont droit à des congés dans le cadre de la loi.\n",
    "es.txt": "Las facturas se pagan con la información de los proveedores.\n",
    "short-de.txt": "Offene Rechnungen\n",
    "short-it.txt": "Le biciclette nuove\n",
    "shape.txt": "The SeaGullNet model has twelve layers.\n",
    "gull.txt": "A gull took a net out to sea. A net is no toy for a gull.\n",
    "ru.txt": "Мы подписали договоры с поставщиками.\n",
    "zh.txt": "员工每年可以享受十五天带薪年假。\n",
    "zh-other.txt": "假如明年天气很好，工人可以休息。\n",
    "ja.txt": "経費の精算は毎月末までに提出してください。\n",
    "casting.txt": "Die casting uses an e-mail order for each GitHub mould.\n",
    "clients/BLUEHERON_2025.txt": "Turnover rose by a tenth.\n",
    "clients/REDKITE_2025.txt": "Turnover fell. Turnover will recover.\n",
    "photos/lighthouse.png": make_image((8, 8), "PNG"),
    "old/budget.txt": "Stationery allowance draft\n",
    "new/budget.md": "Stationery allowance\n",
    "odd #L3 name?.txt": "quince\n",
    "big/service.log": "starting aardvark\n" + "request served\n" * 60_000 + "zebra\n",
    "big/orders.xlsx": make_xlsx({"All": [[f"order {n} " * 40] for n in range(1500)], "Notes": [["kestrel"]]}),
    "bad\udcffname.txt": "osprey \U0001f426 \u0301 \u0660\u0661 \u0939\u093f\u0902\u0926\u0940\n",
    "empty.txt": "",
    "big/line.txt": "lorem ipsum. " * 20_000 + "The walrus is called Gustav. " + "dolor sit. " * 20_000,
    "big/manual.txt": "".join(f"Step {number}: turn the größte valve a little.\n" for number in range(1, 9001)),
    **{f"many/{number}.txt": ('"长江" gannet ' * 20 + "\n") * 10 for number in range(12)},
    ".gitignore": "build/\n",
    "build/out.txt": "pelican\n",
    ".env": "PELICAN=pelican\n",
}


@pytest.fixture(scope="module")
def server(shared_site):
    shared_site.write(FILES).configure(ALLOW_ALL + NO_LIMITS)
    long_ago = datetime(2020, 5, 1, tzinfo=UTC).timestamp()
    os.utime(shared_site.root / "old/budget.txt", (long_ago, long_ago))
    server = shared_site.serve()
    wait_for_ranked_index(server)
    return server


@pytest.fixture(scope="module")
def client(server):
    return server.client()


def test_a_question_gets_the_section_with_the_answer_and_a_link_to_its_line(server, client):
    first = search(client, "How many weeks of parental leave does the policy give?")["results"][0]
    line = HANDBOOK.split("\n").index("Each parent gets sixteen weeks on full pay.") + 1
    assert first["title"] == "handbook.md, Parental leave"
    assert first["id"] == "docs/hr/handbook.md#L9-15"
    assert "sixteen weeks on full pay" in first["text"]
    assert first["url"] == f"{server.base_url}/files/docs/hr/handbook.md?line={line}"


def test_a_pdf_is_cited_by_page_with_the_line_numbers_of_read_file(client):
    first = search(client, "notice period of the lease")["results"][0]
    assert first["title"] == "lease.pdf, page 2"
    line = int(first["url"].partition("?line=")[2].removesuffix("&page=2"))
    assert "three months notice" in client.ok("read_file", file_path="docs/lease.pdf", start_line=line, max_lines=1)
    assert fetch(client, first["id"])["title"] == first["title"]


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("how long is a pump under warranty", "Offer.docx, Warranty"),
        ("hexagon bolts", "stock.xlsx, sheet Bolts"),
        ("late fee", "billing.py, Billing.computeLateFee"),
        ("computelatefee", "billing.py, Billing.computeLateFee"),
        ("daysOverdue", "billing.py, Billing.computeLateFee"),
        ("red wine", "together.txt"),
        ("Vertrag", "de.txt"),
        ("gekundigt", "de.txt"),
        ("employé", "fr.txt"),
        ("conges", "fr.txt"),
        ("proveedor", "es.txt"),
        ("informacion", "es.txt"),
        ("Rechnung", "short-de.txt"),
        ("bicicletta", "short-it.txt"),
        ("SeaGullNet", "shape.txt"),
        ("договор", "ru.txt"),
        ("年假", "zh.txt"),
        ("経費精算の締め切り", "ja.txt"),
        ("die", "casting.txt"),
        ("email", "casting.txt"),
        ("github", "casting.txt"),
        ("What was Blue Heron's turnover?", "BLUEHERON_2025.txt"),
        ("lighthouse", "lighthouse.png"),
        ("merger", "locked merger.pdf"),
        ("kestrel", "orders.xlsx, sheet Notes"),
        ("हिंदी", "bad\\xffname.txt"),
        ("empty", "empty.txt"),
        ("aardvark", "service.log"),
    ],
)
def test_the_right_place_comes_first(client, query, title):
    assert search(client, query)["results"][0]["title"] == title


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ('"red wine"', ["together.txt"]),
        ("“wine red”", []),
        ("stationery -draft", ["new/budget.md"]),
        ('cellar -"red wine"', ["apart.txt"]),
        ("stationery in:old", ["old/budget.txt"]),
        ('stationery in:"/OLD/"', ["old/budget.txt"]),
        ("stationery -in:old", ["new/budget.md"]),
        ("hotels in:hr", ["docs/hr/handbook.md"]),
        ("stationery in:ol", []),
        ("stationery type:md", ["new/budget.md"]),
        ("stationery after:2020-05-02", ["new/budget.md"]),
        ("stationery before:2021", ["old/budget.txt"]),
        ("type:excel in:docs", ["docs/stock.xlsx"]),
        ("pelican", []),
        ("zebra", []),
    ],
)
def test_filters_phrases_and_what_is_left_out(client, query, found):
    assert paths(search(client, query)) == found


@pytest.mark.parametrize(
    "query", ['quince"', "quince after:soon", "(quince AND [*", "quince in: -", "\\quince\0", "quince " * 5000]
)
def test_any_other_text_is_a_question(client, query):
    assert paths(search(client, query))[0] == "odd #L3 name?.txt"


@pytest.mark.parametrize("query", ["", " ", "?!", "-quince", '""'])
def test_a_query_without_words_finds_nothing(client, query):
    assert search(client, query)["results"] == []


def test_the_note_is_there_only_when_something_was_skipped(client):
    assert "note" not in search(client, "quince type:txt")
    note = search(client, "quince")["note"]
    assert "start of 2 huge files" in note and "1 unreadable file" in note
    assert "filters skip every file" in search(client, "quince in:nowhere")["note"]


def test_a_page_has_ten_results_in_under_8_kb_and_equal_ones_go_by_path(client):
    text = client.ok("search", query="gannet")
    assert len(text.encode()) < 8000
    assert paths(json.loads(text)) == sorted(name for name in FILES if name.startswith("many/"))[:10]


def test_the_files_that_were_shown_are_in_the_audit_trail_and_the_question_is_not(server, client):
    search(client, "hexagon")
    row = server.site.last_success()
    assert (row["operation"], row["paths"]) == ("search", ["docs/stock.xlsx"])
    assert row["access"] == ["shown"]
    assert "hexagon" not in json.dumps(row) + server.log


def test_fetch_gives_a_file_that_fits_whole_by_id_or_by_path(server, client):
    by_id = fetch(client, search(client, "parental leave")["results"][0]["id"])
    assert by_id["text"] == HANDBOOK.removesuffix("\n")
    assert by_id["metadata"]["lines"] == "1-15" and "next" not in by_id["metadata"]
    assert fetch(client, "old/budget.txt") == {
        "id": "old/budget.txt",
        "title": "budget.txt",
        "text": "Stationery allowance draft",
        "url": f"{server.base_url}/files/old/budget.txt",
        "metadata": {
            "path": "old/budget.txt",
            "lines": "1-1",
            "modified": "2020-05-01T00:00:00+00:00",
            "total_lines": 1,
        },
    }
    assert fetch(client, search(client, "quince")["results"][0]["id"])["text"] == "quince"
    assert fetch(client, search(client, "osprey")["results"][0]["id"])["text"].startswith("osprey")
    assert fetch(client, search(client, "empty")["results"][0]["id"])["text"] == ""


def test_fetch_gives_the_part_around_a_passage_of_a_long_file(client):
    part = fetch(client, search(client, "step 5000")["results"][0]["id"])
    first, last = map(int, part["metadata"]["lines"].split("-"))
    assert 4000 < first < 5000 < last
    assert part["text"].split("\n") == FILES["big/manual.txt"].split("\n")[first - 1 : last]
    assert part["metadata"]["next"] == f"big/manual.txt#L{last + 1}"


@pytest.mark.parametrize(("path", "joint"), [("big/manual.txt", "\n"), ("big/line.txt", "")])
def test_following_next_gives_the_whole_file(client, path, joint):
    parts = [fetch(client, path)]
    while "next" in parts[-1]["metadata"]:
        parts.append(fetch(client, parts[-1]["metadata"]["next"]))
    assert len(parts) > 2
    assert joint.join(part["text"] for part in parts) == FILES[path].removesuffix("\n")


def test_a_passage_in_the_middle_of_a_huge_line_is_shown_and_fetched(client):
    first = search(client, "What is the walrus called?")["results"][0]
    assert "called Gustav" in first["text"]
    assert "called Gustav" in fetch(client, first["id"])["text"]


def test_fetch_says_what_to_do_about_what_it_cannot_give(client):
    assert "read_file" in fetch(client, "photos/lighthouse.png#L1-1")["text"]
    assert "is a folder" in client.error("fetch", id="docs")
    assert "encrypted" in client.error("fetch", id="docs/locked merger.pdf#L1-1")
    assert "No such file" in client.error("fetch", id=".env#L1-1")
    assert "has 1 line" in client.error("fetch", id="de.txt#L70")


def test_both_tools_keep_to_a_small_limit_on_results(site):
    site.write({name: text for name, text in FILES.items() if name.startswith("many/")})
    client = site.configure(ALLOW_ALL + NO_LIMITS + "max_result_bytes = 2048\n").serve().client()
    answer = settled(client, "gannet")
    assert answer["results"] and "did not fit" in answer["note"]
    assert len(client.ok("search", query="gannet").encode()) <= 2048
    assert "next" in fetch(client, answer["results"][0]["id"])["metadata"]
    assert len(client.ok("fetch", id=answer["results"][0]["id"]).encode()) <= 2048
