"""The fuzz's targets in `foldergate.formats`. They call the helpers' jobs directly, so that coverage can guide them."""

import io
import json
import os
import random
import zipfile
from contextlib import suppress

import atheris

from foldergate.errors import Refusal
from foldergate.formats.composing import from_markdown
from foldergate.formats.containers.jobs import content, listing
from foldergate.formats.names import ZIP
from foldergate.formats.reading import extract
from foldergate.formats.revising import job as word_job
from foldergate.formats.sheet_edits import editing
from foldergate.formats.sheet_edits.creating import from_csv
from foldergate.formats.tables.load import load
from foldergate.formats.tables.model import Options
from tests.support.contracts import AGREEMENT
from tests.support.edited_workbooks import made, orders, totalled
from tests.support.samples import make_zip

WORKBOOK = made(orders, totalled)


def mutate_file(data, most_bytes, seed):
    """Mostly changes one member of a ZIP, since a change to the packed bytes only ever fails the checksum."""
    chance = random.Random(seed)
    if data.startswith(ZIP) and chance.random() < 0.8:
        with suppress(Exception), zipfile.ZipFile(io.BytesIO(data)) as archive:
            name = chance.choice(archive.namelist())
            member = archive.read(name)
            return make_zip({name: atheris.Mutate(member, len(member) + 100)}, data)[:most_bytes]
    return atheris.Mutate(data, most_bytes)


def in_helper(job, *arguments):
    """The job's reply, or None where a helper would refuse the file or report damage."""
    try:
        return job(*arguments)
    except (MemoryError, ImportError):
        raise
    except Exception:
        return None


def documents(data):
    suffix = ".ipynb" if data.startswith(b"{\n") else ".eml"  # these two have no signature
    if reply := in_helper(extract, data, suffix):
        json.dumps(reply.details)
        reply.body.decode()


def containers(data):
    """No member's name may lead out of its container, and a member is never longer than it was listed."""
    if reply := in_helper(listing, data):
        for member in reply.details:
            assert not {"", ".", ".."} & set(member.path.split("/")), member.path
            if unpacked := in_helper(content, data, member.path):
                assert len(unpacked.body) <= member.size, member


def tables(text):
    """Text is never damaged, so here and below any exception but a refusal is a fault."""
    suffix = ".json" if text.startswith("[") else ".csv"
    with open(os.memfd_create("table"), "w+b", buffering=0) as file:
        size = file.write(text.encode())
        json.dumps(load(file.fileno(), size, suffix, json.dumps(Options())).details)


def word_edits(text):
    old, _, new = text.partition("|")
    if old:
        for is_tracked in ("yes", ""):
            if edited := word_job.edit(AGREEMENT, old, new, "", "fuzz", is_tracked, "").body:
                must_be_readable(edited)


def cell_edits(text):
    cell, _, values = text.partition("|")
    must_be_readable(editing.edit(WORKBOOK, values, cell, "", "yes").body)


def new_documents(text):
    for make in (from_markdown, from_csv):
        with suppress(Refusal):
            must_be_readable(make(text.encode()).body)


def must_be_readable(written):
    try:
        extract(written)
    except Refusal as refusal:
        raise AssertionError("what was written cannot be read") from refusal
