import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.support.tools import program

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=OFFLINE)


@pytest.fixture
def page(chromium):
    """It fails the test if a page breaks its own security policy, has a script error or loads from elsewhere."""
    with closing(chromium.new_context(permissions=["clipboard-read", "clipboard-write"])) as context:
        page, problems, hosts = context.new_page(), [], set()
        page.on("pageerror", lambda error: problems.append(error.message))
        page.on("console", lambda line: "Security Policy" in line.text and problems.append(line.text))
        page.on("request", lambda sent: hosts.add(urlsplit(sent.url).hostname))
        yield page
    assert not problems
    assert hosts <= {"127.0.0.1", "localhost"}


class Callback(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response_only(200)
        self.end_headers()
        self.wfile.write(b"Back at the client")


@pytest.fixture(scope="module")
def callback():
    """On another origin, and another site, than the server."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Callback) as listener:
        threading.Thread(target=listener.serve_forever).start()
        yield f"http://localhost:{listener.server_port}/callback"
        listener.shutdown()
