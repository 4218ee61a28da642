"""The home page: the connector URL, and how to give it to each assistant. It names no folder and no user."""

import base64
import json
from urllib.parse import quote, urlencode

from starlette.responses import Response

from foldergate.web.context import RequestContext
from foldergate.web.routing import page


async def _home(context: RequestContext) -> Response:
    url = context.settings.connector_url
    vscode, cursor = {"type": "http", "url": url}, {"url": url}
    cursor_query = urlencode({"name": "foldergate", "config": base64.b64encode(json.dumps(cursor).encode())})
    return context.render(
        "home.html",
        url=url,
        vscode=json.dumps({"servers": {"foldergate": vscode}}, indent=2),
        vscode_link="vscode:mcp/install?" + quote(json.dumps({"name": "foldergate", **vscode}), safe=""),
        cursor=json.dumps({"mcpServers": {"foldergate": cursor}}, indent=2),
        cursor_link=f"cursor://anysphere.cursor-deeplink/mcp/install?{cursor_query}",
    )


ROUTES = [page("GET", "/", _home, "home")]
