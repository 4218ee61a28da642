"""The README and the manual, run and compared with the product."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from foldergate.catalog.tool import all_tools
from foldergate.config.policy import DEFAULT_SECRETS, LimitSettings
from foldergate.config.settings import Settings
from tests.support.site import ALLOW_ALL
from tests.support.tools import PROJECT

PAGES = [PROJECT / "README.md", *sorted(PROJECT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (PROJECT / page).read_text(), re.MULTILINE | re.DOTALL)


def with_folders(site, toml):
    for name in ("code", "docs"):
        (site.root / name).mkdir()
    return site.configure(toml.replace('"/srv/', f'"{site.root}/'))


def test_the_readmes_curl_lines_work(site):
    site.write({"notes.txt": "TODO: write\n"})
    server = site.serve()
    script = "\necho\n".join(block for block in blocks("README.md", "sh") if "curl" in block)
    script = script.replace(".venv/bin", str(Path(sys.executable).parent)).replace(":8000", f":{server.port}")
    script = script.replace("~/project", shlex.quote(str(site.root)))
    env = os.environ | {"FOLDERGATE_STATE_DIR": str(site.state), "no_proxy": "*"}
    output = subprocess.run(["sh", "-ec", script], env=env, capture_output=True, text=True, check=True).stdout
    listing, search = (json.loads(line)["result"]["content"][0]["text"] for line in output.splitlines())
    assert "[FILE] notes.txt" in listing
    assert "1:TODO: write" in search


def test_the_readmes_policy_does_what_it_says(site):
    with_folders(site, blocks("README.md", "toml")[0])
    assert site.cli("explain", "alice", "read", "docs/hr/pay.xlsx").startswith("denied: no rule")
    assert site.cli("explain", "carol", "read", "docs/hr/pay.xlsx").startswith("allowed by rule 2")
    assert site.cli("explain", "alice", "read", "docs/home/alice/notes.md").startswith("allowed by rule 1")


def test_the_policy_page_shows_real_answers_and_the_real_secrets(site):
    policy, secrets = blocks("docs/policy.md", "toml")
    assert tuple(tomllib.loads(secrets)["defaults"]) == DEFAULT_SECRETS
    with_folders(site, policy)
    examples = re.findall(r"\$ foldergate (.*) --config .*\n(.*\n)", blocks("docs/policy.md", "console")[0])
    assert len(examples) == 3
    for command, answer in examples:
        assert site.cli(*command.split()) == answer


def test_the_tools_page_names_every_tool_and_parameter():
    rows = re.findall(r"^\| `(\w+)` \|(.*?)\|(.*?)\|", (PROJECT / "docs/tools.md").read_text(), re.MULTILINE)
    documented = {name: [set(re.findall(r"`(\w+)`", cell)) for cell in cells] for name, *cells in rows}
    schemas = {name: tool.definition.input_schema for name, tool in all_tools().items()}
    assert documented == {
        name: [set(schema["required"]), set(schema["properties"]) - set(schema["required"])]
        for name, schema in schemas.items()
    }


def test_the_configuration_page_names_every_setting():
    named = set(re.findall(r"`(\w+)`", (PROJECT / "docs/configuration.md").read_text()))
    assert {*Settings.model_fields, *LimitSettings.model_fields} - named == {"config_file", "overrides"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    broken = []
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert not broken


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_example_tool_is_served_under_policy_limits_and_audit(site):
    source = site.folder / "source"
    # Other processes may be writing bytecode, under names that then vanish.
    shutil.copytree(PROJECT / "app", source / "app", ignore=shutil.ignore_patterns("__pycache__"))
    tools = source / "app/foldergate/catalog/tools"
    (tools / "count_words.py").write_text(blocks("docs/add-your-own-tool.md", "python")[0])
    site.write({"a.txt": "one two\nthree\n", "long.txt": "seven " * 500_000, "hr/pay.txt": "a lot\n"})
    deny = '[[rules]]\nwho = ["*"]\ndeny = ["read"]\npaths = ["hr"]\n'
    site.configure(ALLOW_ALL + deny + "[limits]\nrequests_per_minute = 4\n")
    client = site.serve(env={"PYTHONPATH": str(source / "app")}).client("alice")

    assert "count_words" in client.tools()
    assert client.ok("count_words", file_path="a.txt") == "a.txt: 3 words"
    assert client.ok("count_words", file_path="long.txt") == "long.txt: 500000 words"
    assert "No such file" in client.error("count_words", file_path="hr/pay.txt")
    assert client.post("tools/call", {"name": "count_words", "arguments": {"file_path": "a.txt"}}).status_code == 429
    assert [(row["paths"], row["outcome"]) for row in site.audit() if row["operation"] == "count_words"] == [
        (["a.txt"], "ok"),
        (["long.txt"], "ok"),
        (["hr/pay.txt"], "denied"),
    ]
