"""The FastMCP peer: stateless, JSON replies, no token, policy, limits or audit. Arguments: FOLDER PORT."""

import sys
from pathlib import Path

from fastmcp import FastMCP

folder = Path(sys.argv[1])
server = FastMCP("peer")


@server.tool
def read_file(file_path: str) -> str:
    return (folder / file_path).read_text()


server.run(
    "http",
    host="127.0.0.1",
    port=int(sys.argv[2]),
    stateless_http=True,
    json_response=True,
    show_banner=False,
    log_level="warning",
    uvicorn_config={"access_log": False},
)
