"""The protocol's official conformance suite, and MCP Inspector."""

import json
import os
import re
import subprocess
from contextlib import closing

import httpx2
import pytest

from foldergate.catalog.tool import all_tools
from tests.support.client import ERAS, LEGACY, MODERN, TIMEOUT
from tests.support.oauth import App, Browser, add_user
from tests.support.site import ALLOW_ALL, NO_LIMITS
from tests.support.tools import NODE_FOLDER, free_port, node, wait_for

CONFORMANCE = "node_modules/@modelcontextprotocol/conformance/dist/index.js"
INSPECTOR = "node_modules/.bin/mcp-inspector"

# How many checks of each scenario succeed.
BOTH = {"completion-complete": 2, "dns-rebinding-protection": 2, "prompts-list": 2, "resources-list": 2}
PASSING = {
    LEGACY: BOTH | {"ping": 2, "server-initialize": 2, "tools-list": 3},
    MODERN: BOTH
    | {
        "caching": 8,
        "http-header-validation": 14,
        "sep-2164-resource-not-found": 4,
        "server-sse-multiple-streams": 1,
        "server-stateless": 21,
        "tools-list": 4,
    },
}
NEEDS_FIXTURES = (
    "elicitation-",
    "http-custom-header-",
    "input-required-result-",  # the few that pass do so for any server that lacks their tools
    "json-schema-2020-12",
    "prompts-get-",
    "resources-read-",
    "resources-templates-read",
    "tools-call-",
)
NEEDS_A_CAPABILITY = ("logging-set-level", "resources-subscribe", "resources-unsubscribe")
CHECKS_THAT_NEED_FIXTURES = {
    "sep-2575-http-server-no-independent-requests-on-stream",
    "sep-2575-missing-capability-http-400",
    "sep-2575-server-no-log-without-loglevel",
    "sep-2575-server-rejects-undeclared-capability",
}


@pytest.fixture(scope="module")
def server(shared_site):
    return shared_site.write({"notes.md": "# Notes\n"}).configure(ALLOW_ALL + NO_LIMITS).serve("--writable")


def results(folder):
    """The checks of each scenario, from the suite's output folder."""
    return {
        re.sub(r"^(authorization-)?server-|-\d{4}-\d\d-\d\dT.*", "", path.parent.name): json.loads(path.read_text())
        for path in folder.rglob("checks.json")
    }


def successes(checks):
    return sum(check["status"] == "SUCCESS" for check in checks)


@pytest.mark.parametrize("era", ERAS)
def test_every_conformance_scenario_that_needs_no_fixtures_passes(server, era, tmp_path):
    runtime, suite = node(CONFORMANCE)
    options = ["--url", server.url, "--suite", "all", "--spec-version", era, "--output-dir", tmp_path]
    env = os.environ | {"MCP_URL": server.url, "MCP_TOKEN": server.site.token()}
    command = [runtime, "--import", NODE_FOLDER / "bearer.js", suite, "server", *options]
    output = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=120)

    everything = results(tmp_path)
    ours = {
        name: checks
        for name, checks in everything.items()
        if not name.startswith(NEEDS_FIXTURES) and name not in NEEDS_A_CAPABILITY
    }
    # Even where a fixture is missing, the refusal must be a valid message.
    judged = [
        check
        for name, checks in everything.items()
        for check in checks
        if (name in ours or check["id"] == "wire-schema-valid") and check["id"] not in CHECKS_THAT_NEED_FIXTURES
    ]
    assert [check for check in judged if check["status"] == "FAILURE"] == []
    # A scenario that checks nothing on a server without sessions does not count as passed.
    passed = {name: successes(checks) for name, checks in ours.items() if successes(checks)}
    assert passed == PASSING[era], output.stderr


def test_the_authorization_server_passes_its_conformance_scenarios(server, tmp_path):
    add_user(server.site, "alice")
    port, log = free_port(), tmp_path / "log"
    with closing(Browser(server.base_url)) as browser, log.open("wb") as output:
        client = App(browser, redirect_uri=f"http://127.0.0.1:{port}/callback")
        options = ["--url", server.base_url, "--client-id", client.id, "--resource", server.url, "--port", str(port)]
        command = [*node(CONFORMANCE), "authorization", *options, "--output-dir", tmp_path]
        suite = subprocess.Popen(command, cwd=tmp_path, stdout=output, stderr=output)

        def is_waiting_or_over():
            printed = log.read_text()
            return ("Callback server started" in printed and "/authorize?" in printed) or suite.poll() is not None

        try:
            wait_for(is_waiting_or_over, 60, "the suite")
            [url] = re.findall(r"http\S+/authorize\?\S+", log.read_text())
            callback = browser.authorize(url, "alice")
            httpx2.get(callback, timeout=TIMEOUT, trust_env=False, verify=False).raise_for_status()
            assert suite.wait(60) == 0, log.read_text()
        finally:
            suite.kill()
            suite.wait()

    statuses = {name: [check["status"] for check in checks] for name, checks in results(tmp_path).items()}
    assert statuses == {
        "authorization-server-metadata-endpoint": ["SUCCESS", "SUCCESS"],
        "authorization-code-grant": ["SUCCESS"],
    }


def test_the_capabilities_whose_scenarios_are_left_out_are_not_declared(server):
    client = {"name": "test", "version": "1"}
    result = server.client(era=LEGACY).rpc("initialize", protocolVersion=LEGACY, capabilities={}, clientInfo=client)
    declared = result["capabilities"]
    assert "logging" not in declared
    assert not declared["resources"].get("subscribe")


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_inspector_finds_every_schema_portable_and_calls_a_tool(server, era, tmp_path):
    connection = [server.url, "--transport", "http", "--protocol-era", era, "--stored-auth-only"]
    connection += ["--header", f"Authorization: Bearer {server.site.token()}"]

    def inspect(*options):
        command = [*node(INSPECTOR), "--cli", *connection, *options]
        env = {"HOME": str(tmp_path), "PATH": os.path.dirname(command[0])}
        result = subprocess.run(command, env=env, cwd=tmp_path, capture_output=True, text=True, timeout=60)
        assert (result.returncode, result.stderr) == (0, "")
        return json.loads(result.stdout)

    before = len(server.site.audit())
    assert [tool["name"] for tool in inspect("--method", "tools/list", "--strict")["tools"]] == list(all_tools())
    read = inspect("--method", "tools/call", "--tool-name", "read_file", "--tool-arg", "file_path=notes.md")
    assert "# Notes" in read["content"][0]["text"]
    assert ("initialize" in {row["operation"] for row in server.site.audit()[before:]}) == (era == "legacy")
