"""Independent clients that check results against the tools' schemas. Each searches, then fetches the first result."""

import asyncio
import json
import os
import subprocess

from mcp import Client
from mcp.client.oauth import BearerAuth

from tests.support.tools import node


async def ask_through(client, query):
    async with client:
        found = (await client.call_tool("search", {"query": query})).structured_content
        return [found, (await client.call_tool("fetch", {"id": found["results"][0]["id"]})).structured_content]


def python_sdk(server, query):
    return asyncio.run(ask_through(Client(server.url, auth=BearerAuth(server.site.token())), query))


def typescript_sdk(server, query):
    return _run(server, *node("ask.mjs"), server.url, server.site.token(), query)


def inspector(server, query):
    command = [*node("node_modules/.bin/mcp-inspector"), "--cli", server.url, "--transport", "http"]
    command += ["--stored-auth-only", "--header", f"Authorization: Bearer {server.site.token()}"]

    def call(tool, argument):
        options = "--method", "tools/call", "--tool-name", tool, "--tool-arg", argument
        return _run(server, *command, *options)["structuredContent"]

    found = call("search", f"query={query}")
    return [found, call("fetch", f"id={found['results'][0]['id']}")]


ASKERS = [python_sdk, typescript_sdk, inspector]


def _run(server, *command):
    env = {"HOME": str(server.site.folder), "PATH": os.path.dirname(command[0])}
    result = subprocess.run(command, env=env, cwd=server.site.folder, capture_output=True, text=True, timeout=90)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)
