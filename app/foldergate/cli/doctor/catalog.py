"""The checks that need a token: both protocol eras, and every tool, resource and prompt. None changes a file."""

import re
from functools import partial
from importlib.metadata import version
from typing import Any, TypeVar

import mcp_types as types
from pydantic import BaseModel, ValidationError

from foldergate.cli.doctor.report import Problem, Report, Skipped
from foldergate.cli.doctor.target import LEGACY, MODERN, Target, json_object, unexpected

R = TypeVar("R", bound=BaseModel)

_FILES = "file:///files/"
# Kinds of file that every reading tool can open.
_SAMPLE = re.compile(r"^\[FILE\] (.+\.(?:md|py|js|ts|go|rs|java|c)) \([^()]+\)$", re.MULTILINE)
_NOT_RUN = "refuses an empty call; not run further"
_SEE_TRAIL = "`foldergate audit list --since 10m` and the server's log give the reason."


class _Refused(Problem):
    def __init__(self, message: str, code: object = None) -> None:
        super().__init__(message, _SEE_TRAIL)
        self.code = code


class Catalog:
    def __init__(self, target: Target, token: str) -> None:
        self._target = target
        self._headers = {"Authorization": f"Bearer {token}"}
        self._tools: list[types.Tool] = []
        self._resources: list[str] = []
        self._prompts: list[str] = []
        self._sample: str | None = None

    def run(self, report: Report) -> None:
        if not report.check(f"protocol {LEGACY}", self._legacy):
            return
        report.check(f"protocol {MODERN}", self._modern)
        report.check("resources and prompts", self._lists)
        # The listing comes first, as it finds the file that the others read.
        for tool in sorted(self._tools, key=lambda tool: tool.name != "list_directory"):
            report.check(f"tool {tool.name}", partial(self._tool, tool))
        for uri in self._resources:
            report.check(uri, partial(self._resource, uri))
        for name in self._prompts:
            report.check(f"prompt {name}", partial(self._prompt, name))

    def _ask(self, kind: type[R], method: str, era: str = LEGACY, **params: Any) -> R:
        response = self._target.post(method, params, era=era, headers=self._headers)
        message = json_object(response)
        match message.get("error"):
            case "invalid_token":
                fix = "Make one with `foldergate token create USER`, with the server's own --config or --state-dir."
                raise Problem(f"The token is refused: {message.get('error_description')}", fix)
            case "unauthorized":
                raise Problem("The token did not arrive.", "Make the proxy pass the Authorization header on.")
            case "insufficient_scope":
                raise Problem("The token lacks a scope.", "Use a token with the scope files:read.")
            case {"code": -32020 | -32601} if era == MODERN:
                fix = "Make the proxy pass on MCP-Protocol-Version and every header that starts with Mcp-."
                raise Problem("The protocol's headers did not arrive.", fix)
            case {"code": code, "message": str(text)}:
                raise _Refused(text, code)
        try:
            return kind.model_validate(message.get("result"))
        except ValidationError:
            fix = "Stop the proxy or its firewall from filtering or rewriting requests and answers."
            raise unexpected(response, f"a result of {method}", fix) from None

    def _legacy(self) -> str:
        client = {"name": "foldergate doctor", "version": version("foldergate")}
        server = self._ask(
            types.InitializeResult, "initialize", protocolVersion=LEGACY, capabilities={}, clientInfo=client
        ).server_info
        self._tools = self._ask(types.ListToolsResult, "tools/list").tools
        return f"{server.name} {server.version}, {len(self._tools)} tools"

    def _modern(self) -> str:
        self._ask(types.DiscoverResult, "server/discover", MODERN)
        tools = self._ask(types.ListToolsResult, "tools/list", MODERN).tools
        if any(tool.name == "list_directory" for tool in tools):
            self._ask(types.CallToolResult, "tools/call", MODERN, name="list_directory")  # needs one more header
        return f"{len(tools)} tools"

    def _lists(self) -> str:
        listed = [str(resource.uri) for resource in self._ask(types.ListResourcesResult, "resources/list").resources]
        self._resources = [*(uri for uri in listed if not uri.startswith(_FILES)), _FILES]
        self._prompts = [prompt.name for prompt in self._ask(types.ListPromptsResult, "prompts/list").prompts]
        return f"{len(listed)} resources, {len(self._prompts)} prompts"

    def _harmless_arguments(self, name: str) -> dict[str, Any] | None:
        on_sample = {"file_path": self._sample} if self._sample else None
        arguments: dict[str, dict[str, Any] | None] = {
            "calculate": {"expression": "6 * 7"},
            "list_directory": {"depth": 3},
            "find_files": {"pattern": "*", "max_results": 1},
            "search_files": {"pattern": ".", "directory": self._sample or "", "max_results": 1},
            "read_file": on_sample and on_sample | {"max_lines": 1},
            "outline_file": on_sample,
            "search": {"query": "notes"},
            "fetch": {"id": self._sample} if self._sample else None,
            "list_changes": {"since": "10m"},
        }
        return arguments.get(name)

    def _tool(self, tool: types.Tool) -> str:
        # Any other tool is called without the arguments that it needs, which shows that it answers and runs nothing.
        arguments = self._harmless_arguments(tool.name)
        if arguments is None and not tool.input_schema.get("required"):
            raise Skipped("not called, as even an empty call would run it")
        result = self._ask(types.CallToolResult, "tools/call", name=tool.name, arguments=arguments or {})
        text = "".join(block.text for block in result.content if isinstance(block, types.TextContent))
        if arguments is None:
            if not result.is_error:
                raise _Refused("A call without its required arguments was accepted.")
            return _NOT_RUN
        if result.is_error:
            raise _Refused(text)
        if tool.name == "list_directory" and (sample := _SAMPLE.search(text)):
            self._sample = sample[1]
        return f"ran on {self._sample}" if "file_path" in arguments else "ran"

    def _resource(self, uri: str) -> str:
        self._ask(types.ReadResourceResult, "resources/read", uri=uri)
        return "read"

    def _prompt(self, name: str) -> str:
        arguments = {"file_path": self._sample} if self._sample else {}
        try:
            self._ask(types.GetPromptResult, "prompts/get", name=name, arguments=arguments)
        except _Refused as refused:
            if arguments or refused.code != types.INVALID_PARAMS:
                raise
            return _NOT_RUN
        return f"ran on {self._sample}"
