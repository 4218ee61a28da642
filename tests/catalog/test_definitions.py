"""What clients are told about the tools. Models act on these words, so a change to them is reviewed as a diff."""

import json
import os
from pathlib import Path

SNAPSHOT = Path(__file__).with_name("definitions.json")


def test_the_tools_are_listed_as_in_the_snapshot_with_flat_schemas_in_under_18_kb(site):
    """After an intended change, run this once with UPDATE_SNAPSHOT=1."""
    tools = site.serve("--writable").client().rpc("tools/list")["tools"]
    listed = json.dumps(tools, indent=1, ensure_ascii=False, sort_keys=True) + "\n"
    if os.environ.get("UPDATE_SNAPSHOT"):
        SNAPSHOT.write_text(listed, "utf-8")
    assert listed == SNAPSHOT.read_text("utf-8")
    for tool in tools:
        for parameter in tool["inputSchema"]["properties"].values():
            assert parameter["type"] in ("string", "integer", "number", "boolean")
            assert parameter["description"]
    # Every conversation pays for the list before its first call.
    assert len(json.dumps(tools, ensure_ascii=False, separators=(",", ":")).encode()) < 18 * 1024
