import csv
from typing import NamedTuple

import pytest

from tests.support.site import ALLOW_ALL, NO_LIMITS, PATIENT


class Answer(NamedTuple):
    header: list
    rows: list
    notes: str

    @property
    def row(self):
        [row] = self.rows
        return row


@pytest.fixture(scope="module")
def client(shared_site):
    return shared_site.configure(NO_LIMITS + PATIENT + ALLOW_ALL).serve().client()


@pytest.fixture
def query(client):
    def query(file_path, sql, **more):
        lines = client.ok("query_table", file_path=file_path, sql=sql, **more).split("\n")
        header, *rows = csv.reader(f"{line}\n" for line in lines if not line.startswith("["))
        return Answer(header, rows, "\n".join(line for line in lines if line.startswith("[")))

    return query


@pytest.fixture
def ask(shared_site, query):
    """Save a table and query it."""

    def ask(content, sql, name="table.csv", **more):
        shared_site.write({name: content})
        return query(name, sql, **more)

    return ask


@pytest.fixture
def refusal(shared_site, client):
    def refusal(content, sql, name="table.csv", **more):
        shared_site.write({name: content})
        return client.error("query_table", file_path=name, sql=sql, **more)

    return refusal
